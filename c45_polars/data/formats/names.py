"""The .names, .data and .test files of C4.5 and C5.0."""

import re
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from c45_polars.data.formats.declared import Declared, declared_frame
from c45_polars.data.formats.options import Reading
from c45_polars.data.formats.text import read_text

_COMMENT = re.compile(r"(\\.)|\|.*")
_DATES = ("%Y/%m/%d", "%Y-%m-%d")
_KINDS = {
    "continuous": "number",
    "ignore": "ignored",
    "label": "ignored",
    "date": "date",
    "timestamp": "date",
    "time": "date",
}


def _split(text: str, mark: str) -> list[str]:
    """At each `mark`, a pattern, that is not escaped."""
    parts, start = [], 0
    for found in re.finditer(rf"\\.|({mark})", text):
        if found[1] is not None:
            parts.append(text[start : found.start()])
            start = found.end()
    return [*parts, text[start:]]


def _name(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", " ".join(text.split()))


def _lines(path: Path, reading: Reading, notes: list[str]) -> Iterator[tuple[int, str]]:
    for line, content in enumerate(read_text(path, reading.encoding, notes).split("\n"), 1):
        if content := _COMMENT.sub(r"\1", content).strip():
            yield line, content


def _entries(path: Path, reading: Reading, notes: list[str]) -> Iterator[tuple[int, str]]:
    """Each ends at a full stop before white space, or at the end of a line that leaves nothing open."""
    start, entry = 0, ""
    for line, content in _lines(path, reading, notes):
        *ended, rest = _split(content, r"\.(?=\s|$)")
        for part in ended:
            yield start or line, f"{entry} {part}".strip()
            start, entry = 0, ""
        if rest.strip():
            start, entry = start or line, f"{entry} {rest}"
            if not rest.endswith((",", ":")):
                yield start, entry.strip()
                start, entry = 0, ""
    if entry:
        yield start, entry.strip()


def _attribute(entry: str) -> Declared:
    name, *rest = _split(entry, ":")
    name, kind = _name(name), ":".join(rest).strip()
    if kind.startswith("="):
        raise ValueError(f"{name!r} is defined by a formula, which is not supported")
    if name.lower() in ("attributes included", "attributes excluded"):
        raise ValueError(f"{name!r} is not supported: use ignore")
    if not kind:
        raise ValueError(f"expected 'name: type', not {entry[:60]!r}")
    if kind.lower() in _KINDS:
        return Declared(name, _KINDS[kind.lower()], date_formats=("",) if kind.lower() == "time" else _DATES)
    if re.fullmatch("discrete +[0-9]+", kind.lower()):
        return Declared(name, "text")
    values = tuple(map(_name, _split(kind.removeprefix("[ordered]"), ",")))
    return Declared(name, "categories", values, ordered=kind.startswith("[ordered]"))


def read_names(
    names: Path, cases: Path, reading: Reading, notes: list[str]
) -> tuple[pl.DataFrame, list[str]]:
    """The cases, with the target last, and the attributes that are declared ordered."""
    entries, columns = [entry for entry in _entries(names, reading, notes) if entry[1]], []
    for line, entry in entries[1:]:
        try:
            columns.append(_attribute(entry))
        except ValueError as error:
            raise ValueError(f"{names}, line {line}: {error}") from None
    if not columns:
        raise ValueError(f"{names} must list the classes, then the attributes")
    classes = tuple(map(_name, _split(entries[0][1], ",")))
    if len(_split(entries[0][1], ":")) > 1:
        raise ValueError(
            f"{names}, line {entries[0][0]}: expected the classes; a target with thresholds is not supported"
        )
    target = next((c.name for c in columns if (c.name,) == classes and c.kind != "ignored"), None)
    if target is None:
        target = "class"
        columns.append(Declared(target, "categories", classes))

    rows, lines = [], []
    for line, content in _lines(cases, reading, notes):
        values = map(_name, _split(_split(content, r"\.$")[0], ","))
        rows.append([None if value in ("?", "N/A") else value for value in values])
        lines.append(line)
    frame = declared_frame(cases, columns, rows, lines)
    order = sorted(range(frame.width), key=lambda place: frame.columns[place] == target)
    return frame.select(pl.nth(order)), [c.name for c in columns if c.ordered and c.name != target]
