"""Notes below a table. To drop a case is worse than to refuse a note, so a note must be plainly one."""

import re
from collections.abc import Sequence

from c45_polars.data.formats.grid import Row, filled

TAIL = 200  # rows at the end of a file, among which notes are looked for
_LABEL = re.compile(r"(?i)(sources?|notes?|footnotes?)\s*:|[#*%©†]+ |\*+[^\W\d]|\([0-9]+ rows?\b")
_LETTER = re.compile(r"[^\W\d_]")
_SENTENCE = 4  # words; a name or a place may well have fewer


def _may_be_note(cells: Sequence[str], width: int) -> bool:
    return len(cells) != width or 2 * filled(cells) <= width or bool(_LABEL.match(cells[0].strip()))


def _rejoined(words: Sequence[str], width: int) -> Sequence[str]:
    """Where spaces separate, they have cut a note into words. A row of mostly numbers is no note."""
    text = " ".join(words)
    is_prose = 3 * sum(bool(_LETTER.search(word)) for word in words) >= 2 * len(words)
    return [text] if _LABEL.match(text) or (len(words) != width and is_prose) else words


def _opens_notes(row: Row, above: Sequence[Row], width: int, spaced: bool) -> bool:
    """Whether this row is unlike the cases above it."""
    line, cells = row
    place, text = next((place, cell.strip()) for place, cell in enumerate(cells) if cell.strip())
    column = [own[place].strip() for _, own in above if place < len(own) and own[place].strip()]
    if not _LETTER.search(text) or text in column:
        return False
    if _LABEL.match(text):
        return not any(map(_LABEL.match, column))
    is_set_apart = line > above[-1][0] + 1 and above[-1][0] - above[0][0] <= 1.2 * (len(above) - 1)
    if is_set_apart and len(cells) != width and (2 * len(cells) <= width or " " in text):
        return True
    words = len(text.split())
    if spaced or not (is_set_apart or filled(cells) == 1) or words < 2:
        return False
    if column[1:] and not any(map(_LETTER.search, column[1:])):  # the first may be the header
        return True
    is_sentence = is_set_apart or words >= _SENTENCE or ": " in text
    return is_sentence and all(len(cell.split()) < words for cell in column[1:])


def first_note(tail: Sequence[Row], width: int, spaced: bool = False) -> int | None:
    """The line on which the notes start, if any. `tail` has the last rows that are not blank."""
    if spaced:
        tail = [(line, _rejoined(cells, width)) for line, cells in tail]
    start = len(tail)
    while width > 1 and start > 2 and _may_be_note(tail[start - 1][1], width):
        start -= 1
    found = (
        index for index in range(start, len(tail)) if _opens_notes(tail[index], tail[:index], width, spaced)
    )
    return next((tail[index][0] for index in found), None)
