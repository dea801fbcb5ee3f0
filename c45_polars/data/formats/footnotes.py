"""Notes below a table. To drop a case is worse than to refuse a note, so a note must be plainly one."""

import re
from collections.abc import Sequence

from c45_polars.data.formats.grid import Row, filled

TAIL = 200  # rows at the end of a file, among which notes are looked for
_LABEL = re.compile(r"(?i)(sources?|notes?|footnotes?)\s*:|[#*%©†]+ |\*+[^\W\d]|\([0-9]+ rows?\b|[-=_*]{4}")
_LETTER = re.compile(r"[^\W\d_]")
_CLOSE = 1.2  # lines for each row, up to which an empty line in a table is unusual
_SENTENCE = 3  # words; a name or a place seldom has more


def _is_sparse(cells: Sequence[str], width: int) -> bool:
    return len(cells) != width or 2 * filled(cells) <= width


def _may_be_note(cells: Sequence[str], width: int) -> bool:
    first = cells[0].strip()
    return _is_sparse(cells, width) or bool(_LABEL.match(first)) or len(first.split()) >= _SENTENCE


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
    if _LABEL.match(text):
        return not any(map(_LABEL.match, column))
    if not _LETTER.search(text) or text in column:
        return False
    words, is_alone = len(text.split()), filled(cells) == 1
    is_over_figures = len(column) > 1 and not any(map(_LETTER.search, column[1:]))  # the first may be a name
    is_wordier = all(len(cell.split()) < words for cell in column[1:])
    if line > above[-1][0] + 1 and above[-1][0] - above[0][0] <= _CLOSE * (len(above) - 1):  # set apart
        if len(cells) != width:
            return 2 * len(cells) <= width or words > 1
        if is_alone and place == 0 and width > 2:
            return True
        return words > 1 and (is_over_figures or (is_wordier and _is_sparse(cells, width)))
    if spaced or not is_alone or words < 2:
        return False
    is_sentence = ": " in text or words > _SENTENCE or (words == _SENTENCE and len(cells) != width)
    return is_over_figures or (is_wordier and is_sentence)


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
