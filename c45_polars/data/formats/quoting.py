"""Where a CSV file's quoted cells begin and end.

Arrow's parser is lenient: it lets an unclosed quote swallow the rows below, and it takes a quote after a
space for a plain character. So the quotes are checked, and padding is removed, before it sees them.
"""

import io
import re
from collections.abc import Iterator

from c45_polars.data.formats.decoding import line_at

QUOTED = rb'"[^"]*+(?:""[^"]*+)*+"'
_QUOTED_OR_TAB = re.compile(rb"(?<![^ \t\n])(%b)|\t" % QUOTED)


class Quoting:
    """For text that ends in a line feed. A record is a row's text, which may run over several lines."""

    def __init__(self, where: str, separator: str) -> None:
        self.where, self.separator = where, separator
        boundary = re.escape(separator.encode()) + rb"\n"
        inner_quote = rb'(?<=[^%b])"' % boundary  # as in 5" disk
        quoted_cell = rb"%b(?= *[%b])" % (QUOTED, boundary)
        # Rows of simple quoted cells are common, and matching a run of them at once is quicker.
        simple_cells = rb'(?:"[^"]*+"[%b])++' % boundary
        self._well_quoted = re.compile(rb'(?:[^"]++|%b|%b|%b)*+' % (inner_quote, simple_cells, quoted_cell))
        self._record = re.compile(rb'(?:[^"\n]++|%b|%b)*+\n?' % (inner_quote, quoted_cell))
        # A quote after a space that itself follows a space or begins a cell. It leads, for a quick search.
        self._padded_quote = re.compile(rb'"(?<= ")(?<![^ %b] ")' % boundary)
        self._cell_start = re.compile(rb'(?=[ "])(?<![^%b]) *(%b)?' % (boundary, QUOTED))

    def without_padding(self, data: bytes) -> bytes:
        """Drop the spaces that begin a cell, if they could hide a quote or be taken for separators."""
        if self.separator == " " and b"\t" in data:  # among spaces, a tab is one too
            data = _QUOTED_OR_TAB.sub(lambda found: found[1] or b" ", data)
        if self.separator != " " and not (b'"' in data and self._padded_quote.search(data)):
            return data
        kept, position = io.BytesIO(), 0
        for found in self._cell_start.finditer(data):
            kept.write(data[position : found.start()] + (found[1] or b""))
            position = found.end()
        kept.write(data[position:])
        return kept.getvalue()

    def _end_of_record(self, data: bytes, position: int) -> int:
        found = self._record.match(data, position)
        assert found is not None
        if not found[0].endswith(b"\n"):
            line = line_at(data, found.end())
            raise ValueError(f"{self.where}, line {line}: a quoted cell is not closed as it should be")
        return found.end()

    def are_whole_records(self, data: bytes, start: int, end: int) -> bool:
        return self._well_quoted.fullmatch(data, start, end) is not None

    def split(self, line: bytes) -> list[str]:
        """The cells of one line, roughly: it may be only a part of a record, or no record at all."""
        separator = re.escape(self.separator.encode())
        cells = re.findall(
            rb"(%b *|[^%b]*)%b" % (QUOTED, separator, separator), line + self.separator.encode()
        )
        return [cell.decode().strip().strip('"') for cell in cells]

    def records(self, data: bytes) -> Iterator[bytes]:
        start = 0
        while start < len(data):
            end = self._end_of_record(data, start)
            yield data[start:end]
            start = end

    def blocks(self, data: bytes, start: int, size: int) -> Iterator[bytes]:
        """Runs of whole records, each of about `size` bytes."""
        while start < len(data):
            found = self._well_quoted.match(data, start, min(start + size, len(data) - 1))
            assert found is not None
            end = self._end_of_record(data, found.end())
            yield data[start:end]
            start = end
