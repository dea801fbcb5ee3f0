"""A query as a chain of named steps, each of which adds columns to the one before."""

import math
import re
import textwrap
from collections.abc import Sequence

from c45_polars.export.sql.columns import Column, holds
from c45_polars.export.sql.dialects.base import Dialect
from c45_polars.export.sql.layout import Line, Lines, enclosed, indented, lines, stacked, with_commas
from c45_polars.model.model import Model
from c45_polars.model.regions import Region, Wording

VALUES = "c45_values"  # the first step
EXPOSURE = -1  # its key among the columns
_TABLE = "c45_table"  # the alias of the user's table
_COMMENT_WIDTH = 96
# A name or a constant in SQL Server. Keywords and functions are in upper case, and our names are not.
_TERM = re.compile(r"'(?:[^']|'')*'|\[(?:[^\]]|\]\])*\]|\b[a-z\d][\w.]*")

Items = dict[str, Lines]  # expressions, by the name of their column


def selected(items: Items, *others: str) -> Lines:
    """A select list: the `others` as they are, then the items."""
    named = [enclosed("", block, f" AS {name}") for name, block in items.items()]
    return indented(with_commas([*map(lines, others), *named]))


class Steps:
    def __init__(self, model: Model, dialect: Dialect, table: str) -> None:
        self.model, self.dialect = model, dialect
        self.columns = {i: Column(model.attributes[i], own, dialect) for i, own in model.tested.items()}
        if model.exposure is not None:
            self.columns[EXPOSURE] = Column(model.exposure, [], dialect, is_factor=True)
        self.last = VALUES
        self._table = f"{'.'.join(map(dialect.identifier, table.split('.')))} AS {_TABLE}"
        self._row = dialect.packed(_TABLE)
        self._wording = Wording(model)
        self._names = {
            dialect.folded(own.attribute.name): own.attribute.name for own in self.columns.values()
        }
        self._claim(["c45_row", "c45_place"])
        self._blocks: dict[str, Lines] = {}
        self._comments: dict[str, str] = {}
        self._read_twice: set[str] = set()
        self._chain: list[str] = []
        self._tables: set[str] = set()
        self._recursive: dict[str, list[str]] = {}  # the columns of each such step
        self._has_joins = False

    @property
    def room(self) -> int:
        """How many more columns a step can have."""
        return self.dialect.most_columns - len(self._names)

    def _claim(self, names: Sequence[str]) -> None:
        for name in names:
            if (taken := self._names.get(self.dialect.folded(name))) is not None:
                raise ValueError(f"the query needs the name of the column {taken!r} for itself: rename it")
            self._names[self.dialect.folded(name)] = name
        if self.room < 0:
            count, limit = len(self._names), self.dialect.most_columns
            raise ValueError(
                f"the query needs {count:,} columns, and the limit for {self.dialect.name} is {limit:,}"
            )

    def holds(self, region: Region) -> str:
        return holds(self.columns, region)

    def remark(self, region: Region, text: str = "") -> str:
        """The text, after those conditions in words whose constants people cannot read."""
        obscure = {index: span for index, span in region.items() if self.columns[index].needs_words}
        words = self._wording(obscure) if obscure else ""
        return ": ".join(part for part in (words, text) if part)

    def add(self, name: str, comment: str, items: Items, joins: Sequence[Line] = ()) -> list[str]:
        """The next step of the chain, in which `s` is the one before. Gives the new columns' names."""
        self._claim(list(items))
        self._has_joins |= bool(joins)
        every, source = ("s.*", f"{self.last} AS s") if joins else ("*", self.last)
        body = [Line(f"SELECT {every},"), *selected(items), Line(f"FROM {source}"), *joins]
        self.aside(name, comment, body + (lines(self.dialect.fence) if self.dialect.fence else []))
        self._chain.append(name)
        self.last = name
        return list(items)

    def add_united(self, name: str, comment: str, columns: list[str], parts: Lines) -> None:
        """As `add`, for a step that is written out as a UNION ALL, and so loses the rows' order."""
        self._claim(columns)
        self._has_joins = True
        self.aside(name, comment, parts)
        self.last = name

    def aside(self, name: str, comment: str, body: Lines) -> None:
        """A step outside the chain."""
        self._blocks[name], self._comments[name] = body, comment

    def constants(self, name: str, comment: str, columns: list[str], rows: list[list[str]]) -> None:
        self._tables.add(name)
        self.aside(name, comment, lines(*self.dialect.constants(name, columns, rows)))

    def recursion(self, name: str, comment: str, columns: list[str], body: Lines) -> None:
        self._recursive[name] = columns
        self.aside(name, comment, body)

    def has(self, name: str) -> bool:
        return name in self._blocks

    def keep(self, name: str) -> None:
        """Have a step worked out once, though it is read more often."""
        self._read_twice.add(name)

    def comment(self, text: str) -> Lines:
        return [Line("", part) for part in textwrap.wrap(text, _COMMENT_WIDTH, break_on_hyphens=False)]

    def _step(self, name: str, comment: str, body: Lines) -> Lines:
        if name not in self._tables:
            how = self.dialect.materialized if name in self._read_twice else ""
            if name in self._recursive and self.dialect.lists_recursive_columns:
                name += f" ({', '.join(self._recursive[name])})"
            body = [Line(f"{name} AS {how}("), *indented(body), Line(")")]
        return [Line(""), *self.comment(comment), *body]

    @property
    def _is_numbered(self) -> bool:
        longest = max((own.attribute.category_count for own in self.columns.values()), default=0)
        has_joins = self._has_joins or longest >= self.dialect.joined_list
        return self._row is not None and has_joins and self.dialect.keeps_order

    def _first(self) -> Lines:
        # SQLite would take a missing column's bare name for text.
        alias = _TABLE if self._row is None else None
        items = {column.name: column.read(alias) for column in self.columns.values()}
        if self._row is not None:
            items["c45_row"] = [Line(self._row, "the whole row, for the result")]
        if self._is_numbered:
            items["c45_place"] = [Line("ROW_NUMBER() OVER ()", "to keep the rows in order")]
        body = [
            Line("SELECT DISTINCT" if self._row is None else "SELECT"),
            *selected(items or {"c45_row": lines("0")}),
            Line(f"FROM {self._table}"),
            *(lines(self.dialect.fence) if self.dialect.fence else []),
        ]
        comment = "The columns that the model tests. NaN, and a category not seen in training, become null."
        return self._step(VALUES, comment, body)

    def _result(self, outputs: Items) -> Lines:
        if self._row is not None:
            order = lines("ORDER BY s.c45_place") if self._is_numbered else []
            head = Line(f"SELECT {self.dialect.unpacked('c45_row')},")
            return [head, *selected(outputs), Line(f"FROM {self.last} AS s"), *order]
        matches = [self._matches(column) for column in self.columns.values()] or [lines("1 = 1")]
        return [
            Line(f"SELECT {_TABLE}.*,"),
            *selected(outputs),
            Line(f"FROM {self._table}"),
            Line(f"LEFT JOIN {self.last} AS s ON", "the tested values, read just as in the first step"),
            *indented(stacked(matches, "AND")),
        ]

    def _matches(self, column: Column) -> Lines:
        value = " ".join(line.code.strip() for line in column.read(_TABLE))
        return lines(self.dialect.same(f"s.{column.name}", f"({value})"))

    def _check_names(self) -> None:
        """A step's name is also an alias, which would hide a column in BigQuery."""
        own = {self.dialect.folded(name) for name in (_TABLE, VALUES, "c45_distinct", *self._blocks)}
        for column in self.columns.values():
            if self.dialect.folded(name := column.attribute.name) in own:
                raise ValueError(f"the query needs the name of the column {name!r} for itself: rename it")

    def _check_terms(self, first: Lines) -> None:
        """A select list is one expression, and is counted after what it refers to has been expanded."""
        if math.isinf(limit := self.dialect.most_terms):
            return
        chain = [first, *(self._blocks[name] for name in self._chain)]
        count = sum(len(_TERM.findall(line.code)) for body in chain for line in body)
        if count > limit:
            raise ValueError(
                f"the query has {count:,} names and constants in one expression, "
                f"and the limit for {self.dialect.name} is {limit:,}"
            )

    def query(self, header: Lines, comment: str, outputs: Items) -> str:
        """The whole text. The `outputs` follow the table's columns, and call the last step `s`."""
        first = self._first()
        self._check_names()
        self._check_terms(first)
        if self._row is None:
            self.keep(self.last)
        steps = [self._step(name, self._comments[name], body) for name, body in self._blocks.items()]
        whole = [
            *header,
            Line(self.dialect.recursive if self._recursive and self.dialect.recursive else "WITH"),
            *with_commas([first, *steps]),
            Line(""),
            *self.comment(comment),
            *self._result(outputs),
        ]
        return "\n".join(map(self._written, whole))

    def _written(self, line: Line) -> str:
        if not line.remark:
            return line.code
        gap = "  " if line.code.strip() else ""
        return line.code + gap + self.dialect.comment(line.remark)
