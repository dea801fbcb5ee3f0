"""Blending: a row whose value is unknown goes down every branch of the test, in part.

Only such rows are joined to a table of the branches. They are told apart by their tested values, so the
user's table needs no key.
"""

from c45_kernels.layout import TIE
from c45_polars.export.sql.answers import SHARES, Answer, class_columns
from c45_polars.export.sql.branches import Branch, NumberedTree
from c45_polars.export.sql.columns import Column
from c45_polars.export.sql.layout import Line, Lines, chained, enclosed, filled, indented, lines, stacked
from c45_polars.export.sql.steps import VALUES, Steps, selected


class _BranchTable:
    """A line for each branch, and the expression that says how much of a row takes it."""

    def __init__(self, steps: Steps, trees: list[NumberedTree]) -> None:
        self.steps, self.trees = steps, trees
        self.places = {index: place for place, index in enumerate(steps.columns, 1)}
        # Each type of constant has a column of its own, so that none is rounded.
        types = dict.fromkeys(own.constant_type for own in steps.columns.values() if not own.has_categories)
        self.cuts = {name: f"cut{place}" if place > 1 else "cut" for place, name in enumerate(types, 1)}
        self.has_codes = any(own.has_categories for own in steps.columns.values())

    def _cells(self, branch: Branch) -> list[str]:
        column, span = self.steps.columns[branch.attribute], branch.span
        cuts, codes = dict.fromkeys(self.cuts, "NULL"), "''"
        if column.has_categories:
            own, inside = column.codes(span)
            codes = f"',{','.join(map(str, own))},'"
        elif (edge := span.above if span.at_most is None else span.at_most) is not None:
            cuts[column.constant_type], inside = column.threshold(edge), span.at_most is not None
        else:
            inside = not span.admits_known
        return [
            str(self.places[branch.attribute]),
            *cuts.values(),
            *([codes] if self.has_codes else []),
            str(int(inside)),
            self.steps.dialect.double(span.if_unknown),
        ]

    def write(self) -> None:
        rows = [
            [str(test), str(branch.to), *self._cells(branch)]
            for tree in self.trees
            for test, branches in tree.tests.items()
            for branch in branches
        ]
        # A type that is only ever tested for being known would leave a column of nulls, which has no type.
        names = [
            "parent",
            "child",
            "tested",
            *self.cuts.values(),
            *(["codes"] if self.has_codes else []),
            "yes",
            "share",
        ]
        used = [place for place in range(len(names)) if any(row[place] != "NULL" for row in rows)]
        self.cuts = {kind: name for kind, name in self.cuts.items() if names.index(name) in used}
        comment = (
            "The same branches as a table, with leaves positive and tests negative. A known value that is "
            "at most the cut, or among the codes, takes the branches with `yes` = 1, and any other those "
            "with 0. Of a row whose value is unknown, `share` takes the branch."
        )
        kept = [[row[place] for place in used] for row in rows]
        self.steps.constants("c45_branches", comment, [names[place] for place in used], kept)

    def _taken_on(self, place: int, column: Column) -> str:
        when = f"WHEN {place} THEN CASE WHEN u.{column.name} IS NULL THEN b.share"
        if column.has_categories:
            when += f" WHEN {self.steps.dialect.contains('b.codes', f'u.c45_code{place}')} THEN b.yes"
        elif column.constant_type in self.cuts:
            when += f" WHEN u.{column.name} <= b.{self.cuts[column.constant_type]} THEN b.yes"
        return f"{when} ELSE 1 - b.yes END"

    def taken(self) -> Lines:
        """How much of the row `u` takes the branch `b`."""
        whens = [self._taken_on(self.places[index], column) for index, column in self.steps.columns.items()]
        return [Line("CASE b.tested"), *indented(lines(*whens)), Line("END")]


def _code(column: Column) -> Lines:
    whens = [f"WHEN {form} THEN ',{code},'" for code, forms in column.categories.items() for form in forms]
    rows = [" ".join(whens[start : start + 4]) for start in range(0, len(whens), 4)]
    return [Line(f"CASE {column.name}"), *indented(lines(*rows)), Line("END")]


def _unknown_rows(steps: Steps, answer: Answer) -> None:
    columns = list(steps.columns.values())
    source, lacks, which = steps.last, f"{answer.values[0]} IS NULL", "reached no leaf"
    if steps.dialect.rereads_steps and len(steps.model.members) > 1:
        # So the trees are parsed once, not four times. Some tree nearly always needs the missing value.
        source, which = VALUES, "lack a value"
        lacks = chained([f"{column.name} IS NULL" for column in columns], "OR")
    names = filled(column.name for column in columns)
    items = {f"c45_code{place}": _code(own) for place, own in enumerate(columns, 1) if own.has_categories}
    # The order makes the numbers the same, however often an engine works the step out.
    items["c45_id"] = [Line("ROW_NUMBER() OVER (ORDER BY"), *indented(enclosed("", names, ")"))]
    # In BigQuery, an alias hides a column of its name. Under the query's other aliases, no name is bare.
    alias = "c45_distinct" if any(own.attribute.name.lower() == "d" for own in columns) else "d"
    body = [
        Line(f"SELECT {alias}.*,"),
        *selected(items),
        Line("FROM (SELECT DISTINCT"),
        *indented([*names, Line(f"FROM {source} WHERE {lacks}) AS {alias}")]),
    ]
    comment = (
        f"BLENDING, from here to the result, is only for the rows that {which}. Such a row goes down "
        "every branch of the test whose value it lacks, in the shares that the training cases did. "
        "These are those rows, with their categories as codes."
    )
    steps.keep(source)
    steps.aside("c45_unknown", comment, body)
    steps.keep("c45_unknown")


def _walk(steps: Steps, table: _BranchTable) -> None:
    """One level at a time."""
    dialect = steps.dialect
    one = dialect.as_double("1")
    starts = [
        f"SELECT c45_id AS id, {tree.root} AS node, {one} AS weight FROM c45_unknown"
        for tree in table.trees[:1]
    ]
    if len(table.trees) > 1:
        steps.constants(
            "c45_roots", "Where each tree starts.", ["node"], [[str(t.root)] for t in table.trees]
        )
        starts = [f"SELECT c45_id AS id, r.node, {one} AS weight FROM c45_unknown CROSS JOIN c45_roots AS r"]
    body = [
        *lines(*starts, "UNION ALL"),
        *enclosed("SELECT w.id, b.child, w.weight * ", table.taken()),
        *lines(
            "FROM c45_walk AS w",
            "JOIN c45_unknown AS u ON u.c45_id = w.id",
            "JOIN c45_branches AS b ON b.parent = w.node",
        ),
        # Without `w` in the condition, PostgreSQL may first pair every row with every branch.
        *enclosed("WHERE w.weight * ", table.taken(), " > 0"),
    ]
    comment = "How much of each row reaches each test and leaf."
    steps.recursion("c45_walk", comment, ["id", "node", "weight"], body)


def _paths(tree: NumberedTree) -> list[list[str]]:
    """Each node's number, its depth, and the places in reading order of itself and its last descendant."""
    order, waiting = [], [(tree.root, 0)]
    while waiting:
        node, depth = waiting.pop()
        order.append((node, depth))
        waiting += [(branch.to, depth + 1) for branch in reversed(tree.tests.get(node, []))]
    rows = []
    last: dict[int, int] = {}
    for place, (node, depth) in reversed(list(enumerate(order, 2 * tree.offset))):
        last[node] = last[tree.tests[node][-1].to] if node < 0 else place
        rows.append([str(number) for number in (node, depth, place, last[node])])
    return rows[::-1]


def _multiply(steps: Steps, table: _BranchTable) -> None:
    """With no recursion: a leaf's weight is the product over the branches above it, if it takes them all."""
    rows = [row for tree in table.trees for row in _paths(tree)]
    comment = "A node is below those whose places, from `place` to `last_place`, include its own."
    steps.constants("c45_nodes", comment, ["node", "depth", "place", "last_place"], rows)
    taken = [
        *enclosed("SELECT u.c45_id AS id, b.child, ", table.taken(), " AS part"),
        Line("FROM c45_unknown AS u CROSS JOIN c45_branches AS b"),
    ]
    steps.aside("c45_taken", "How much of each row would take each branch.", taken)
    body = lines(
        f"SELECT t.id, leaf.node, EXP(SUM({steps.dialect.logarithm('t.part')})) AS weight",
        "FROM c45_taken AS t",
        "JOIN (SELECT above.node AS child, below.node, below.depth",
        "  FROM c45_nodes AS above",
        "  JOIN c45_nodes AS below ON below.place BETWEEN above.place AND above.last_place",
        "  WHERE below.node > 0) AS leaf ON leaf.child = t.child",
        "WHERE t.part > 0",
        "GROUP BY t.id, leaf.node, leaf.depth",
        "HAVING COUNT(*) = leaf.depth",
    )
    for tree in table.trees:
        if tree.root > 0:
            body.append(Line(f"UNION ALL SELECT c45_id, {tree.root}, 1 FROM c45_unknown"))
    steps.aside("c45_walk", "How much of each row reaches each leaf.", body)


def _heaviest(steps: Steps, tree: NumberedTree) -> str:
    """As `apply`: by weight, then by lowest number, in one integer. An empty branch is last, as 0."""
    span, dialect = tree.last_leaf + 1, steps.dialect
    priority = f"CASE WHEN w.node < {span} THEN {span} - w.node ELSE 0 END"
    best = f"MAX({dialect.rounded(f'w.weight / {dialect.double(TIE)}')} * {span} + {priority})"
    return dialect.remainder(f"({span} - {dialect.remainder(best, span)})", span)


def blended(steps: Steps, trees: list[NumberedTree], answer: Answer) -> Answer:
    """The answer, with its nulls filled in."""
    table = _BranchTable(steps, trees)
    _unknown_rows(steps, answer)
    table.write()
    if steps.dialect.recursive is None or max(tree.depth for tree in trees) > steps.dialect.most_levels:
        _multiply(steps, table)
    else:
        _walk(steps, table)
    mean = f" / {len(trees)}" if len(trees) > 1 else ""
    names = class_columns(steps, "c45_blend")
    sums = {
        name: lines(f"SUM(w.weight * m.{share}){mean}")
        for name, share in zip(names, class_columns(steps, "p"), strict=True)
    }
    if answer.rule is not None:
        sums["c45_heaviest"] = lines(_heaviest(steps, trees[0]))
    body = [
        *lines("SELECT u.*, sums.*", "FROM c45_unknown AS u", "JOIN (SELECT w.id AS c45_key,"),
        *selected(sums),
        *lines(
            f"  FROM c45_walk AS w JOIN {SHARES} AS m ON m.id = w.node",
            "  GROUP BY w.id) AS sums ON sums.c45_key = u.c45_id",
        ),
    ]
    steps.aside("c45_blends", "The leaves' probabilities, by those weights.", body)
    steps.keep("c45_blends")
    return _filled_in(steps, answer, names)


def _filled_in(steps: Steps, answer: Answer, blends: list[str]) -> Answer:
    finals = class_columns(steps, "c45_final")
    pairs = {
        final: (f"s.{own}", f"b.{blend}")
        for final, own, blend in zip(finals, answer.values, blends, strict=True)
    }
    if answer.rule is not None:
        pairs["c45_rule"] = answer.rule, "b.c45_heaviest"
    same = [lines(steps.dialect.same(f"b.{own.name}", f"s.{own.name}")) for own in steps.columns.values()]
    matches, comment = indented(stacked(same, "AND")), "A row that reached no leaf gets its blend."
    if steps.dialect.keeps_order:  # the rows are sorted again anyway, so the others can pass the join by
        found = f"s.{answer.values[0]}"
        parts = [
            Line("SELECT s.*,"),
            *selected({name: lines(own) for name, (own, _) in pairs.items()}),
            *lines(f"FROM {steps.last} AS s WHERE {found} IS NOT NULL", "UNION ALL"),
            Line(f"SELECT s.*, {', '.join(blend for _, blend in pairs.values())}"),
            Line(f"FROM {steps.last} AS s JOIN c45_blends AS b ON"),
            *matches,
            Line(f"WHERE {found} IS NULL"),
        ]
        steps.add_united("c45_blended", comment, list(pairs), parts)
    else:
        items = {name: lines(f"COALESCE({own}, {blend})") for name, (own, blend) in pairs.items()}
        steps.add("c45_blended", comment, items, [Line("LEFT JOIN c45_blends AS b ON"), *matches])
    return Answer(finals, None if answer.rule is None else "s.c45_rule")
