"""A scorecard's reasons as reason codes, from a second Scorecard whose partial scores are contributions."""

from collections.abc import Iterator
from itertools import chain, compress, product
from typing import Any

from c45_polars.export.pmml.fields import applying, joined, mining_schema, predicate_of, tag
from c45_polars.model.card_shares import LEAST_REASON, SharedRule, reason_rules
from c45_polars.model.model import Model
from c45_polars.model.task import Regression

NAMES = ["reason_1", "reason_2", "reason_3", "reason_4"]
_TEXT: dict[str, Any] = {"optype": "categorical", "dataType": "string"}
_MOST_COLUMNS = 4  # in a rule: each has a score for every way of meeting some of them


def _characteristic(model: Model, rule: SharedRule, place: int) -> Iterator[str]:
    """The first Attribute that holds counts, so those that ask for more come first."""
    yield tag("Characteristic", False, reasonCode=rule.columns[place], baselineScore=0.0)
    for met in product((1, 0), repeat=len(rule.columns)):
        tests = [predicate_of(model, own) for own in chain.from_iterable(compress(rule.conditions, met))]
        score = tag("Attribute", False, partialScore=float(rule.credit(place, met)))
        yield score + (joined("and", tests) if tests else "<True/>") + "</Attribute>"
    yield "</Characteristic>"


def reason_segment(model: Model) -> Iterator[str]:
    """Nothing for a model whose reasons PMML cannot state."""
    has_one_total = isinstance(model.task, Regression) or len(model.classes) == 2
    if model.card is None or not has_one_total or set(NAMES) & {model.task.target, *model.tested_columns}:
        return
    rules = reason_rules(model, model.card)
    if not rules or max(len(rule.columns) for rule in rules) > _MOST_COLUMNS:
        return
    yield "<Segment><True/>"
    yield tag(
        "Scorecard", False, functionName="regression", useReasonCodes=True, reasonCodeAlgorithm="pointsAbove"
    )
    yield from (*mining_schema(model, with_target=False), "<Output>")
    for rank, name in enumerate(NAMES, 1):
        yield tag("OutputField", name=f"c45_{name}", feature="reasonCode", rank=rank, **_TEXT)
    yield "</Output><Characteristics>"
    for order, name in enumerate(model.tested_columns, 1):
        # A trifle off for each earlier column settles ties, and keeps what is only rounding below 0.
        yield tag("Characteristic", False, reasonCode=name, baselineScore=order * LEAST_REASON * model.unit)
        yield '<Attribute partialScore="0"><True/></Attribute></Characteristic>'
    for rule in rules:
        for place in range(len(rule.columns)):
            yield from _characteristic(model, rule, place)
    yield "</Characteristics></Scorecard></Segment>"


def reason_fields() -> Iterator[str]:
    """For the model's own Output. Consumers show no other segment's."""
    codes = [tag("FieldRef", field=f"c45_{name}") for name in NAMES]
    for place, (name, code) in enumerate(zip(NAMES, codes, strict=True)):
        own = code
        if place:
            # Where a row has too few, pypmml repeats the last, and JPMML has none to compare.
            new = applying("if", applying("notEqual", code, codes[place - 1]), code)
            own = applying("if", applying("isNotMissing", code), new)
        yield (
            tag("OutputField", False, name=name, feature="transformedValue", **_TEXT) + f"{own}</OutputField>"
        )
