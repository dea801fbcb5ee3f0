"""The model as PMML 4.4."""

from collections.abc import Iterator
from typing import assert_never

from c45_polars.data.quantities import LARGEST
from c45_polars.data.schema import Attribute
from c45_polars.export.pmml.fields import (
    applying,
    data_field,
    derived_fields,
    input_field,
    label_type,
    literal,
    mining_schema,
    tag,
)
from c45_polars.export.pmml.members import points_model, sum_model, tree_model
from c45_polars.export.pmml.outputs import CHOSEN, spelled_output, usual_output
from c45_polars.export.pmml.reasons import NAMES, reason_fields, reason_segment
from c45_polars.model.combination import Link
from c45_polars.model.model import Model
from c45_polars.model.rules import RuleSet
from c45_polars.model.scorecard import Scorecard
from c45_polars.model.task import Classification, Regression
from c45_polars.model.tree import Tree

MOST_ENSEMBLE_LEAVES = 200_000  # a consumer holds the whole document in memory

_HIGHEST = "c45_highest"  # a working field: the highest total
_OFFSET = "c45_offset"  # and the log of the exposure


def _exposure(model: Model) -> list[Attribute]:
    return [] if model.exposure is None else [model.exposure]


def _sum_names(model: Model) -> dict[int, str]:
    """The field of each output that has members to add up."""
    if model.card is None:
        outputs = [] if model.averages else sorted({tree.amounts.output for tree in model.trees})
        return {output: f"c45_sum{output + 1}" for output in outputs}
    if isinstance(model.task, Regression):
        return {0: "c45_sum1"} if model.card.size else {}
    pairs = zip(model.classes.scored, model.classes.point_names, strict=True)
    return {label: f"c45_{name}" for label, name in pairs if model.card.size}


def _constants(model: Model) -> list[float]:
    """For each output, its base and whatever no field adds up."""
    combination, card = model.combination, model.card
    unsummed = 0 if card is None or card.size else card.points[-1]
    return list(map(float, combination.base + combination.scale * unsummed))


def _table(model: Model, field: str | None, constant: float, **category: object) -> Iterator[str]:
    yield tag("RegressionTable", False, intercept=constant, **category)
    if field is not None:
        yield tag("NumericPredictor", name=field, coefficient=model.combination.scale)


def _class_tables(model: Model, sums: dict[int, str]) -> Iterator[str]:
    """Each class's total, less the highest so that nothing overflows."""
    combination, constants = model.combination, dict(enumerate(_constants(model)))
    if combination.link is Link.LOGIT:  # the other class's log odds are 0
        sums, constants = {combination.event: sums[0]}, {combination.event: constants[0]}
    totals = []
    for label in range(len(model.classes)):
        totals.append(literal(constants.get(label, 0.0)))
        if label in sums:
            scaled = applying("*", tag("FieldRef", field=sums[label]), literal(combination.scale))
            totals[-1] = applying("+", totals[-1], scaled)
    yield "<LocalTransformations>" + tag(
        "DerivedField", False, name=_HIGHEST, optype="continuous", dataType="double"
    )
    yield applying("max", *totals) + "</DerivedField></LocalTransformations>"
    for label, name in enumerate(model.classes.labels):
        yield from _table(model, sums.get(label), constants.get(label, 0.0), targetCategory=name)
        yield tag("NumericPredictor", name=_HIGHEST, coefficient=-1.0) + "</RegressionTable>"


def _number_table(model: Model, field: str | None) -> Iterator[str]:
    if model.exposure is not None:
        given = tag("FieldRef", field=model.exposure.name)
        is_fine = applying(
            "and",
            applying("greaterThan", given, literal(1 / LARGEST)),
            applying("lessThan", given, literal(LARGEST)),
        )
        yield "<LocalTransformations>" + tag(
            "DerivedField", False, name=_OFFSET, optype="continuous", dataType="double"
        )
        yield applying("if", is_fine, applying("ln", given)) + "</DerivedField></LocalTransformations>"
    yield from _table(model, field, _constants(model)[0])
    if model.exposure is not None:
        yield tag("NumericPredictor", name=_OFFSET, coefficient=1.0)
    yield "</RegressionTable>"


def _chain(model: Model) -> Iterator[str]:
    """Each output's sum, and then the link."""
    sums, reasons = _sum_names(model), list(reason_segment(model))
    match link := model.combination.link:
        case Link.LOGIT | Link.SOFTMAX:
            function, method, output = "classification", "softmax", list(spelled_output(model))
            tables = list(_class_tables(model, sums))
        case Link.IDENTITY | Link.LOG:
            function, method = "regression", "exp" if link is Link.LOG else "none"
            field = tag("OutputField", name="prediction", dataType="double", feature="predictedValue")
            output, tables = ["<Output>", field, "</Output>"], list(_number_table(model, sums.get(0)))
        case _:
            assert_never(link)
    output[-1:-1] = reason_fields() if reasons else []

    # The Output is the last segment's. Outside it, JPMML finds a probability only if its label is text.
    yield from (f'<MiningModel functionName="{function}">', *mining_schema(model))
    yield from ('<Segmentation multipleModelMethod="modelChain">', *reasons)
    for place, name in sums.items():
        yield "<Segment><True/>"
        if model.card is not None:
            yield from points_model(model, model.card, place, name)
        else:
            yield from sum_model(model, [tree for tree in model.trees if tree.amounts.output == place], name)
        yield "</Segment>"
    yield f'<Segment><True/><RegressionModel functionName="{function}" normalizationMethod="{method}">'
    yield "<MiningSchema>" + tag("MiningField", name=model.task.target, usageType="target")
    used = [
        *sums.values(),
        *(f"c45_{name}" for name in NAMES if reasons),
        *(own.name for own in _exposure(model)),
    ]
    yield from (*(tag("MiningField", name=name) for name in used), "</MiningSchema>", *output, *tables)
    yield "</RegressionModel></Segment></Segmentation></MiningModel>"


def _mean(model: Model) -> Iterator[str]:
    members = [member for member in model.members if not isinstance(member, Scorecard)]
    if len(members) == 1:
        yield from tree_model(model, members[0], alone=True)
        return
    if model.classes.costs is not None and model.classes.cutoff is None:
        raise ValueError("PMML cannot express misclassification costs on a boosted model or a forest")
    yield from ('<MiningModel functionName="classification">', *mining_schema(model), *usual_output(model))
    yield '<Segmentation multipleModelMethod="average">'
    for member in members:
        yield from ("<Segment><True/>", *tree_model(model, member, alone=False), "</Segment>")
    yield "</Segmentation></MiningModel>"


def _body(model: Model) -> Iterator[str]:
    match first := model.members[0]:
        case RuleSet() if not first.ordered:
            raise ValueError("PMML cannot express voting rules: its rule sets count labels, not class shares")
        case RuleSet() | Tree() | Scorecard():
            return _mean(model) if model.averages else _chain(model)
        case _:
            assert_never(first)


def _target(model: Model) -> tuple[Iterator[str], list[str]]:
    """Its field, and the names of the outputs besides `prediction`."""
    match task := model.task:
        case Regression():
            return data_field(task.target, "continuous", "double", [], []), [_OFFSET]
        case Classification():
            field = data_field(task.target, "categorical", label_type(model), task.labels, [])
            return field, [*task.probability_names, CHOSEN, _HIGHEST]
        case _:
            assert_never(task)


def pmml(model: Model) -> str:
    if model.training.ensemble and model.size > MOST_ENSEMBLE_LEAVES:
        raise ValueError(
            f"the {model.training.ensemble} has {model.size:,} leaves, "
            f"and the limit for PMML is {MOST_ENSEMBLE_LEAVES:,}"
        )
    body, (target, outputs) = list(_body(model)), _target(model)
    read = [*model.tested_columns.values(), *_exposure(model)]
    names = {model.task.target, *(attribute.name for attribute in read)}
    if clashes := names & {"prediction", *outputs, *_sum_names(model).values()}:
        raise ValueError(f"PMML cannot express the column {min(clashes)!r}: an output has that name")
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<PMML xmlns="http://www.dmg.org/PMML-4_4" version="4.4">',
        '<Header><Application name="c45-polars"/></Header>',
        "<DataDictionary>",
        *(line for attribute in read for line in input_field(attribute)),
        *target,
        "</DataDictionary>",
    ]
    if derived := list(derived_fields(model)):
        lines += ["<TransformationDictionary>", *derived, "</TransformationDictionary>"]
    return "\n".join([*lines, *body, "</PMML>\n"])
