"""What a PMML model gives: the prediction, and any probabilities."""

from collections.abc import Iterator
from typing import Any

from c45_kernels.layout import TIE
from c45_polars.export.pmml.fields import applying, label_type, literal, tag
from c45_polars.model.model import Model

CHOSEN = "c45_class"  # a working field: the class's number


def _probability_fields(model: Model) -> Iterator[str]:
    for name, c in zip(model.classes.probability_names, model.classes.sorted_order, strict=True):
        yield tag(
            "OutputField", name=name, dataType="double", feature="probability", value=model.classes.labels[c]
        )


def _worked_out(name: str, expression: str, **fields: Any) -> str:
    return (
        tag("OutputField", False, name=name, feature="transformedValue", **fields)
        + f"{expression}</OutputField>"
    )


def _label_of(model: Model, field: str) -> str:
    """From a class's number. Labels stay in attributes, because pypmml misreads escapes in a Constant."""
    bins = (
        tag("DiscretizeBin", False, binValue=label)
        + tag("Interval", closure="closedClosed", leftMargin=number, rightMargin=number)
        + "</DiscretizeBin>"
        for number, label in enumerate(model.classes.labels)
    )
    return tag("Discretize", False, field=field, dataType=label_type(model)) + "".join(bins) + "</Discretize>"


def spelled_output(model: Model) -> Iterator[str]:
    """The prediction is spelled out: whole points often tie, and consumers know no costs or cutoffs."""
    names = dict(zip(model.classes.sorted_order.tolist(), model.classes.probability_names, strict=True))
    scores = [tag("FieldRef", field=names[c]) for c in range(len(names))]
    if model.classes.cutoff is not None:
        scores[1 - model.classes.cutoff.label] = literal(model.classes.cutoff.rival_score)
    elif model.classes.costs is not None:
        terms = (
            [applying("*", scores[actual], literal(own[actual])) for actual in own.nonzero()[0]]
            for own in model.classes.savings.T
        )
        scores = [applying("sum", literal(0.0), *own) for own in terms]
    chosen = literal(len(scores) - 1)
    for c in reversed(range(len(scores) - 1)):
        bar = applying("-", applying("max", *scores[c:]), literal(TIE))
        chosen = applying("if", applying("greaterOrEqual", scores[c], bar), literal(c), chosen)
    yield from ("<Output>", *_probability_fields(model))
    yield _worked_out(CHOSEN, chosen, optype="continuous", dataType="double", isFinalResult=False)
    yield _worked_out(
        "prediction", _label_of(model, CHOSEN), optype="categorical", dataType=label_type(model)
    )
    yield "</Output>"


def usual_output(model: Model) -> Iterator[str]:
    if model.classes.cutoff is not None:
        yield from spelled_output(model)
        return
    yield "<Output>" + tag(
        "OutputField", name="prediction", dataType=label_type(model), feature="predictedValue"
    )
    yield from (*_probability_fields(model), "</Output>")
