"""Trees, ordered rules and points as PMML models."""

from collections.abc import Iterator

from c45_polars.export.pmml.fields import joined, mining_schema, predicate_of, tag
from c45_polars.export.pmml.outputs import usual_output
from c45_polars.model.model import Model
from c45_polars.model.rules import RuleSet
from c45_polars.model.scorecard import Scorecard
from c45_polars.model.tree import Tree


def _unknown_first(tree: Tree) -> Iterator[tuple[int, int]]:
    """Every node with its depth. A consumer would start to blend before it reached a later unknown branch."""
    waiting = [(0, 0)]
    while waiting:
        node, depth = waiting.pop()
        yield node, depth
        children = sorted(tree.children(node), key=lambda child: tree.outcome[child] != 0)
        waiting += [(child, depth + 1) for child in reversed(children)]


def _nodes(model: Model, member: Tree | RuleSet) -> Iterator[str]:
    labels = model.labels_of(member)

    def opened(row: int, predicate: str) -> str:
        shares = (
            tag(
                "ScoreDistribution",
                value=label,
                recordCount=float(count),
                confidence=float(p),
                probability=float(p),
            )
            for label, count, p in zip(
                model.classes.labels,
                member.counts.dense(row, row + 1)[0],
                member.outputs.dense(row, row + 1)[0],
                strict=True,
            )
        )
        head = tag(
            "Node",
            False,
            id=row,
            score=model.classes.labels[labels[row]],
            recordCount=float(member.weight[row]),
        )
        return head + predicate + "".join(shares)

    if isinstance(
        member, RuleSet
    ):  # a tree of one level takes the first child that holds, as ordered rules do
        yield opened(member.size, "<True/>")
        for row, rule in enumerate(member.conditions):
            yield (
                opened(row, joined("and", [predicate_of(model, condition) for condition in rule])) + "</Node>"
            )
        yield "</Node>"
        return
    last = -1
    for node, depth in _unknown_first(member):
        yield "</Node>" * (last - depth + 1) + opened(
            node, predicate_of(model, member.condition(node)) if node else "<True/>"
        )
        last = depth
    yield "</Node>" * (last + 1)


def _blends(tree: Tree) -> bool:
    """Whether an unknown value can reach a test that has no branch for it."""
    known: dict[int, frozenset[int]] = {0: frozenset()}  # the attributes that a node's rows must have
    for node, _ in tree.depth_first():
        own, tested = known.pop(node), int(tree.attribute[node])
        outcomes = {child: int(tree.outcome[child]) for child in tree.children(node)}
        if outcomes and tested not in own and 0 not in outcomes.values():
            return True
        known |= {child: own | {tested} if outcome else own for child, outcome in outcomes.items()}
    return False


def tree_model(model: Model, member: Tree | RuleSet, alone: bool) -> Iterator[str]:
    strategy = "weightedConfidence" if isinstance(member, Tree) and _blends(member) else "none"
    yield tag(
        "TreeModel",
        False,
        functionName="classification",
        missingValueStrategy=strategy,
        noTrueChildStrategy="returnLastPrediction",
    )
    yield from (
        *mining_schema(model),
        *(usual_output(model) if alone else ()),
        *_nodes(model, member),
        "</TreeModel>",
    )


def points_model(model: Model, card: Scorecard, label: int, total: str) -> Iterator[str]:
    """It adds up one output's points, as the field `total`."""
    base = card.points[-1, label].item()
    yield tag("Scorecard", False, functionName="regression", initialScore=base, useReasonCodes=False)
    yield from mining_schema(model, with_target=False)
    yield f"{_sum_field(total)}<Characteristics>"
    for number, (rule, points) in enumerate(zip(card.conditions, card.points[:, label], strict=False), 1):
        yield tag("Characteristic", False, name=f"rule {number}") + tag(
            "Attribute", False, partialScore=points
        )
        yield joined("and", [predicate_of(model, condition) for condition in rule])
        yield '</Attribute><Attribute partialScore="0"><True/></Attribute></Characteristic>'
    yield "</Characteristics></Scorecard>"


def _sum_field(total: str) -> str:
    field = tag("OutputField", name=total, optype="continuous", dataType="double", feature="predictedValue")
    return f"<Output>{field}</Output>"


def _numeric_nodes(model: Model, tree: Tree) -> Iterator[str]:
    last = -1
    for node, depth in tree.depth_first():
        predicate = predicate_of(model, tree.condition(node)) if node else "<True/>"
        figures = {"score": float(tree.amounts.values[node]), "recordCount": float(tree.weight[node])}
        yield "</Node>" * (last - depth + 1) + tag("Node", False, id=node, **figures) + predicate
        last = depth
    yield "</Node>" * (last + 1)


def sum_model(model: Model, trees: list[Tree], total: str) -> Iterator[str]:
    """It adds up numeric trees, as the field `total`."""
    yield from ('<MiningModel functionName="regression">', *mining_schema(model, with_target=False))
    yield _sum_field(total) + '<Segmentation multipleModelMethod="sum">'
    for tree in trees:
        yield '<Segment><True/><TreeModel functionName="regression" missingValueStrategy="none">'
        yield from mining_schema(model, with_target=False, tested=tree.nodes_testing)
        yield from (*_numeric_nodes(model, tree), "</TreeModel></Segment>")
    yield "</Segmentation></MiningModel>"
