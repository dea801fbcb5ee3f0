"""Weka's ARFF, dense and sparse."""

import re
from pathlib import Path

import polars as pl

from c45_polars.data.formats.declared import Declared, declared_frame
from c45_polars.data.formats.options import Reading
from c45_polars.data.formats.text import read_text

MOST_CELLS = 200_000_000  # a small sparse file can stand for a vast table

_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|%.*|[{},'"]|[^\s{},%]+""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_JAVA_DATES = {
    "yyyy": "%Y",
    "yy": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "M": "%m",
    "dd": "%d",
    "d": "%d",
}
_JAVA_DATES |= {
    "HH": "%H",
    "H": "%H",
    "hh": "%I",
    "h": "%I",
    "mm": "%M",
    "ss": "%S",
    "SSS": "%3f",
    "a": "%p",
    "Z": "%z",
    "XXX": "%:z",
}


def _tokens(line: str) -> list[str]:
    tokens = [token for token in _TOKEN.findall(line) if token[0] != "%"]
    if "'" in tokens or '"' in tokens:
        raise ValueError("a quote is not closed")
    return tokens


def _text(token: str) -> str:
    return (
        re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), token[1:-1])
        if token[0] in "'\""
        else token
    )


def _date_format(java: str) -> str:
    def part(found: re.Match[str]) -> str:
        if found[0][0] != "'" and found[0] not in _JAVA_DATES:
            raise ValueError(f"{found[0]!r} in the date format {java!r} is not supported")
        return _JAVA_DATES.get(found[0], found[0].strip("'"))

    return re.sub(r"'[^']*'|([A-Za-z])\1*", part, java.replace("%", "%%"))


def _attribute(tokens: list[str]) -> Declared:
    if len(tokens) < 2:
        raise ValueError("an attribute needs a name and a type")
    name, kind = _text(tokens[0]), tokens[1].lower()
    if kind == "{" and tokens[-1] == "}":
        return Declared(name, "categories", tuple(_text(token) for token in tokens[2:-1] if token != ","))
    if kind.partition("[")[0] in ("numeric", "real", "integer"):
        return Declared(name, "number")
    if kind == "date":
        return Declared(
            name,
            "date",
            date_formats=(_date_format(_text(tokens[2]) if tokens[2:] else "yyyy-MM-dd'T'HH:mm:ss"),),
        )
    if kind != "string":
        raise ValueError(f"the attribute {name!r} has the type {tokens[1]!r}, which is not supported")
    return Declared(name, "text")


def _row(tokens: list[str], zeros: list[str | None]) -> list[str | None]:
    if "{" in tokens[1:]:
        raise ValueError("row weights in braces are not supported: put them in a column, for sample_weight")
    if tokens[0] != "{" and any(
        token == after == "," for token, after in zip([",", *tokens], tokens, strict=False)
    ):
        raise ValueError("a value is empty; an unknown one is written ?")
    values = [None if token == "?" else _text(token) for token in tokens if token != ","]
    if tokens[0] != "{":
        return values
    if tokens[-1] != "}" or len(values) % 2:
        raise ValueError("a sparse row must be pairs of an index and a value, in braces")
    row = zeros.copy()
    for index, value in zip(values[1:-1:2], values[2:-1:2], strict=True):
        if not (index and index.isdecimal() and len(index) < 10 and int(index) < len(row)):
            raise ValueError(f"{index!r} is not the index of an attribute")
        row[int(index)] = value
    return row


def read_arff(path: Path, reading: Reading, notes: list[str]) -> pl.DataFrame:
    columns: list[Declared] = []
    rows, lines, zeros = [], [], None
    text = read_text(path, reading.encoding, notes).split("\n")
    for line, content in enumerate(text, 1):
        try:
            tokens = _tokens(content)
            if not tokens or (zeros is None and tokens[0].lower() == "@relation"):
                continue
            if zeros is not None:
                rows.append(_row(tokens, zeros))
                lines.append(line)
            elif tokens[0].lower() == "@attribute":
                columns.append(_attribute(tokens[1:]))
            elif tokens[0].lower() == "@data" and columns:
                if (len(text) - line) * len(columns) > MOST_CELLS:
                    raise ValueError(f"the table has over {MOST_CELLS:,} cells, which is the limit")
                zeros = ["0" if c.kind == "number" else next(iter(c.categories), None) for c in columns]
            else:
                raise ValueError(f"expected @attribute{' or @data' * bool(columns)}, not {tokens[0][:60]!r}")
        except ValueError as error:
            raise ValueError(f"{path}, line {line}: {error}") from None
    if zeros is None:
        raise ValueError(f"{path} has no @data line")
    return declared_frame(path, columns, rows, lines)
