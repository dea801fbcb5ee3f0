"""Trees as nested CASEs, with a line for each branch."""

from c45_polars.export.sql.answers import Answer, Shares, looked_up, write_shares
from c45_polars.export.sql.blending import blended
from c45_polars.export.sql.branches import NumberedTree, offsets
from c45_polars.export.sql.layout import Line, Lines
from c45_polars.export.sql.steps import Steps
from c45_polars.model.model import Member
from c45_polars.model.tree import Tree
from c45_polars.model.words import cases_text, value_text


class _Writer:
    """Writes one tree in parts, none of which nests deeper than the engine allows."""

    def __init__(self, steps: Steps, numbered: NumberedTree, described: Member) -> None:
        self.steps, self.numbered = steps, numbered
        self.waiting: list[int] = []  # the tests at which the next part goes on
        self.column = ""  # that holds the latest part's result
        self._weight, self._shares = described.weight, numbered.tree.outputs.dense()
        self._labels = steps.model.labels_of(numbered.tree)
        self._right = described.counts.of_class(self._labels)

    def _verdict(self, leaf: int) -> str:
        node = self.numbered.leaves[leaf]
        label, weight = value_text(self.steps.model.classes.labels[self._labels[node]]), self._weight[node]
        if leaf > self.numbered.last_leaf:
            return f"{label} (no cases: as all those at this test){self._chance(node)}"
        return f"{label} {cases_text(weight, weight - self._right[node])}{self._chance(node)}"

    def _chance(self, node: int) -> str:
        """With two classes, the probability that the leaf gives the rarer."""
        model = self.steps.model
        if len(model.classes) != 2:
            return ""
        chance = self._shares[node, model.classes.of_interest]
        return f", p_{value_text(model.classes.labels[model.classes.of_interest])} {chance:.3g}"

    def _branches(self, test: int, depth: int) -> Lines:
        found, indent = [], "  " * depth
        for branch in self.numbered.tests[test]:
            region = {branch.attribute: branch.span}
            when = f"{indent}WHEN {self.steps.holds(region)} THEN"
            if branch.to > 0:
                found.append(Line(f"{when} {branch.to}", self.steps.remark(region, self._verdict(branch.to))))
            elif depth < self.steps.dialect.nesting:
                found.append(Line(f"{when} CASE", self.steps.remark(region)))
                found += [*self._branches(branch.to, depth + 1), Line(f"{indent}END")]
            else:
                found.append(
                    Line(f"{when} {branch.to}", self.steps.remark(region, "goes on in the next part"))
                )
                self.waiting.append(branch.to)
        return found

    def first_part(self) -> Lines:
        root = self.numbered.root
        if root > 0:
            return [Line(str(root), self._verdict(root))]
        return [Line("CASE"), *self._branches(root, 1), Line("END")]

    def next_part(self) -> Lines:
        tests, self.waiting = self.waiting, []
        found = [Line(f"CASE {self.column}")]
        for test in tests:
            found += [Line(f"  WHEN {test} THEN CASE"), *self._branches(test, 2), Line("  END")]
        return [*found, Line(f"  ELSE {self.column}"), Line("END")]


def _leaf_columns(steps: Steps, trees: list[NumberedTree]) -> list[str]:
    alone = len(trees) == 1
    shown = steps.model.unweighted().members
    writers = {
        "c45_leaf" if alone else f"c45_leaf{trial + 1}": _Writer(steps, tree, shown[trial])
        for trial, tree in enumerate(trees)
    }
    place = "number" if steps.model.training.ensemble else steps.model.training.member_word
    comment = (
        "The tree gives" if alone else f"Each tree gives, counting from {trees[0].offset} times its {place},"
    )
    comment += (
        " the number of a row's leaf. Beside each leaf are its class and its training cases, as (all/errors)."
    )
    if any(tree.blends for tree in trees):
        comment += " A row that meets no branch, because its value is unknown, gets null."
    steps.add("c45_tree", comment, {name: writer.first_part() for name, writer in writers.items()})
    for name, writer in writers.items():
        writer.column = name
    part = 1
    while unfinished := {f"{name}_part{part + 1}": own for name, own in writers.items() if own.waiting}:
        part += 1
        comment = (
            f"Part {part}: the branches that were too deep for part {part - 1}, by their negative numbers."
        )
        steps.add(
            f"c45_tree_part{part}", comment, {name: own.next_part() for name, own in unfinished.items()}
        )
        for name, writer in unfinished.items():
            writer.column = name
    return [writer.column for writer in writers.values()]


def tree_answer(steps: Steps, members: list[Tree], blend: bool, rule: bool) -> Answer:
    model = steps.model
    trees = [NumberedTree(model, tree, offset) for tree, offset in zip(members, offsets(model), strict=True)]
    columns = _leaf_columns(steps, trees)
    shares: list[Shares] = []
    for tree in trees:
        dense = tree.tree.outputs.dense()
        shares.append({number: dense[node] for number, node in tree.leaves.items()})
    probabilities = looked_up(steps, "leaf", columns, shares)
    number = f"s.{columns[0]}"
    if max(trees[0].leaves) > trees[0].last_leaf:
        number = f"CASE WHEN {number} > {trees[0].last_leaf} THEN 0 ELSE {number} END"
    blends = any(tree.blends for tree in trees)
    answer = Answer(probabilities, number if rule else None, may_be_null=blends)
    if not (blend and blends):
        return answer
    write_shares(steps, "leaf", shares)
    return blended(steps, trees, answer)
