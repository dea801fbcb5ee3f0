"""What stands between the cells of a text file."""

import re
from collections import Counter

from c45_polars.data.formats.options import Reading, option
from c45_polars.data.formats.quoting import QUOTED

_SNIFFED_BYTES = 8192  # the separator is found from about this much
_LONG_CELL = 1000  # bytes; the prose in a longer one would drown the separators
_WIDEST_LINE = 30_000  # bytes
_PIECE = re.compile(rb'(?<![^,;\t|\n ])%b|[^,;\t|"\n]+|.' % QUOTED, re.DOTALL)
_WORD = re.compile(rf"{QUOTED.decode()}(?![^ \t])|[^ \t]+")
_NUMBER = re.compile(r"[+-]?([0-9]+[.,]?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
_THOUSANDS = re.compile(r"[+-]?[0-9]{1,3}( [0-9]{3})*([.,][0-9]+)?")
_ALIGNED_NUMBERS = re.compile(r"[0-9.]  +[+-]?[0-9]")
_MOSTLY = 0.6  # of the lines, or of a column; the others may be a title, notes or mistakes


def _sample(data: bytes) -> str:
    sample = bytearray()
    for found in _PIECE.finditer(data):
        piece = found[0]
        is_line = sample[-1:] in b"\n" and data.startswith(
            b"\n", found.end()
        )  # perhaps a wide row, with spaces
        sample += piece if len(piece) <= _LONG_CELL or (is_line and len(piece) < _WIDEST_LINE) else b"long"
        if (piece == b"\n" and len(sample) > _SNIFFED_BYTES) or len(sample) > 8 * _SNIFFED_BYTES:
            break
    return sample.decode(errors="ignore")


def _separates(rival: str, rows: list[list[str]], lines: list[str]) -> bool:
    """Whether `rival` is more than a decimal comma, a character in quotes, or a tab among aligned columns."""
    if rival == "\t":
        return sum(bool(_ALIGNED_NUMBERS.search(line)) for line in lines) < _MOSTLY * len(lines)
    bare = [word for row in rows for word in row if rival in word and not re.fullmatch('"[^"]*"', word)]
    return any(word in rows[0] or not _NUMBER.fullmatch(word) for word in bare)


def _spaces_separate(where: str, sample: str, rival: str, reading: Reading) -> bool:
    """Spaces also stand inside cells, so they separate only where they line the words up in columns."""
    lines = [line.strip() for line in sample.split("\n") if line.strip()]
    if not lines or lines[0] in reading.types:
        return False
    words = [_WORD.findall(line) for line in lines]
    width = Counter(map(len, reversed(words))).most_common(1)[0][0]
    rows = [row for row in words if len(row) == width]
    if width < 2 or len(rows) < _MOSTLY * len(lines) or _separates(rival, rows, lines):
        return False
    numeric = [
        column
        for column in zip(*rows, strict=True)
        if sum(bool(_NUMBER.fullmatch(word)) for word in column[1:]) > _MOSTLY * (len(rows) - 1)
    ]
    if len(words[0]) != width:  # a title, or else the name of the only column
        if all(map(_THOUSANDS.fullmatch, lines[1:])):
            return False
        return len(numeric) > 1 or (width > 2 and any(not _NUMBER.fullmatch(column[0]) for column in numeric))
    if numeric or all(word in reading.types for word in rows[0]):
        return True
    if width == 2 and len(rows) == len(lines):
        raise ValueError(
            f"{where}: every line has two words, which could be one column or two. "
            f"Set {option('separator')} to ' ' for two, or to ',' for one"
        )
    return width > 2


def find_separator(where: str, data: bytes, reading: Reading) -> str:
    from clevercsv import Detector

    sample = _sample(data)
    dialect = Detector().detect(sample, delimiters=[",", ";", "\t", "|"])
    found = (dialect and dialect.delimiter) or ""
    return " " if _spaces_separate(where, sample, found or ",", reading) else found or ","
