"""A whole model as JSON."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import polars as pl

from c45_kernels.layout import Array
from c45_polars.data.schema import Attribute, from_stored, is_dated, stored
from c45_polars.data.target import MOST_CLASSES
from c45_polars.model.cutoff import Cutoff
from c45_polars.model.file.fields import (
    DamagedError,
    check_thresholds,
    expect,
    from_json_number,
    integers,
    of_type,
    to_json_number,
    weights,
)
from c45_polars.model.file.migrations import migrated
from c45_polars.model.file.rule_sets import read_rules, read_scorecard, write_rules, write_scorecard
from c45_polars.model.file.trees import read_tree, write_tree
from c45_polars.model.model import Member, Model
from c45_polars.model.scorecard import Scorecard
from c45_polars.model.tree import Tree

FORMAT, VERSION = "c45-polars", 2

_READERS: dict[str, Callable[[Any, list[Attribute], int], Member]] = {
    "tree": read_tree,
    "ordered rules": read_rules,
    "voting rules": read_rules,
    "scorecard": read_scorecard,
}
_WIDTHS = (8, 16, 32, 64, 128)
_DTYPE_FIELDS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("String", "Boolean", "Date", "Time", "Float16", "Float32", "Float64"), ()),
    **{f"{sign}Int{bits}": () for sign in ("", "U") for bits in _WIDTHS},
    "Datetime": ("time_unit", "time_zone"),
    "Duration": ("time_unit",),
    "Decimal": ("precision", "scale"),
}


def _write_column(name: str, dtype: pl.DataType, values: pl.Series | None) -> dict[str, Any]:
    kind = type(dtype).__name__
    column = {"name": name, "type": kind} | {field: getattr(dtype, field) for field in _DTYPE_FIELDS[kind]}
    if values is not None:
        column["categories"] = (
            [to_json_number(v) for v in stored(values)] if dtype.is_float() else stored(values)
        )
    return column


def _write_attribute(attribute: Attribute) -> dict[str, Any]:
    optional: dict[str, Any] = {
        "ordered": attribute.ordered,
        "spelling": attribute.spelling,
        "extent": attribute.extent,
    }
    optional["null_values"] = [to_json_number(value) for value in attribute.null_values]
    optional["markers"] = attribute.markers
    column = _write_column(attribute.name, attribute.dtype, attribute.categories)
    return column | {key: value for key, value in optional.items() if value}


def _read_extent(data: Any, dtype: pl.DataType) -> tuple[int, int] | None:
    if "extent" not in data:
        return None
    first, last = integers(data, "extent", -(2**63), 2**63, 2).tolist()
    expect(is_dated(dtype) and first <= last, f"the extent does not suit {data['name']!r}")
    from_stored([first, last], dtype)  # Polars checks that the type can hold them
    return first, last


def _read_column(data: Any) -> Attribute:
    name, kind = of_type(data["name"], str, "a column's name"), data["type"]
    expect(kind in _DTYPE_FIELDS, f"column {name!r} has the unknown type {kind!r}")
    dtype = getattr(pl, kind)(*(data[field] for field in _DTYPE_FIELDS[kind]))
    pl.Series(dtype=dtype)  # Polars checks the time zone and the scale
    ordered = of_type(data.get("ordered", False), bool, "ordered")
    spelling = of_type(data.get("spelling", ""), str, "spelling") or None
    null_values = tuple(
        of_type(value, str, "null_values") if kind == "String" else from_json_number(value)
        for value in of_type(data.get("null_values", []), list, "null_values")
    )
    markers = tuple(of_type(text, str, "markers") for text in data.get("markers", []))
    if "categories" not in data:
        expect(kind not in ("String", "Boolean") and not ordered, f"column {name!r} has no categories")
        return Attribute(
            name,
            dtype,
            spelling=spelling,
            extent=_read_extent(data, dtype),
            null_values=null_values,
            markers=markers,
        )
    values = of_type(data["categories"], list, "categories")
    values = [float(from_json_number(value)) for value in values] if dtype.is_float() else values
    plain = {"String": str, "Boolean": bool}.get(kind, float if dtype.is_float() else int)
    expect(
        all(type(value) is plain for value in values), f"column {name!r} has a category that is not {kind}"
    )
    categories = from_stored(values, dtype)
    expect(categories.drop_nulls().n_unique() == len(values), f"column {name!r} repeats a category")
    return Attribute(name, dtype, categories, ordered, spelling, null_values=null_values, markers=markers)


def _write_member(member: Member) -> dict[str, Any]:
    if isinstance(member, Tree):
        return write_tree(member)
    return write_scorecard(member) if isinstance(member, Scorecard) else write_rules(member)


def model_text(model: Model, learner: str, parameters: dict[str, Any]) -> str:
    """The contents of a model file."""
    content = {
        "format": FORMAT,
        "version": VERSION,
        "learner": learner,
        "parameters": parameters,
        "inputs": model.inputs,
        "named": model.named,
        "target": _write_column(model.target, model.classes.dtype, model.classes),
        "attributes": [_write_attribute(attribute) for attribute in model.attributes],
        "class_weights": model.class_weights.tolist(),
        "given_weights": None if model.given_weights is None else model.given_weights.tolist(),
        "class_of_interest": model.class_of_interest,
        "costs": None if model.costs is None else model.costs.ravel().tolist(),
        "winnowed": model.winnowed,
        "stopped": model.stopped,
        "identifiers": model.identifiers,
        "class_rows": None if model.class_rows is None else model.class_rows.tolist(),
        "weight_name": model.weight_name,
        "combination": model.combination.value,
        "members": [_write_member(member) for member in model.members],
    }
    if model.cutoff is not None:
        content["cutoff"] = {"class": model.cutoff.label, "probability": model.cutoff.probability}
    if model.forest:
        content["forest"] = {"oob_score": model.oob_score}
        if model.oob_importances is not None:
            content["forest"]["importances"] = model.oob_importances.tolist()
    lines = (
        f"{json.dumps(key)}:{json.dumps(value, separators=(',', ':'), allow_nan=False)}"
        for key, value in content.items()
    )
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _read_member(data: Any, attributes: list[Attribute], classes: int) -> Member:
    expect(data["kind"] in _READERS, f"{data['kind']!r} is no kind of member")
    member = _READERS[data["kind"]](data, attributes, classes)
    for index, thresholds in member.tests().items():
        check_thresholds(attributes[index], thresholds.tolist())
    return member


def _read_cutoff(data: Any, classes: int) -> Cutoff | None:
    if data is None:
        return None
    label, probability = (
        of_type(data["class"], int, "the cutoff's class"),
        from_json_number(data["probability"]),
    )
    expect(classes == 2, "a cutoff needs two classes")
    expect(label in (0, 1) and 0 <= probability <= 1, "the cutoff is out of range")
    return Cutoff(label, float(probability))


def _read_oob_score(forest: Any) -> float | None:
    if forest is None or forest["oob_score"] is None:
        return None
    score = from_json_number(forest["oob_score"])
    expect(0 <= score <= 1, "oob_score is out of range")
    return float(score)


def _read_oob_importances(forest: Any, attributes: int) -> Array | None:
    if forest is None or "importances" not in forest:
        return None
    return weights(forest, "importances", attributes)


def _model(content: dict[str, Any]) -> Model:
    inputs = [of_type(name, str, "an input's name") for name in of_type(content["inputs"], list, "inputs")]
    attributes = [_read_column(data) for data in of_type(content["attributes"], list, "attributes")]
    names = {attribute.name for attribute in attributes}
    expect(len(set(inputs)) == len(inputs) and len(names) == len(attributes), "a column appears twice")
    expect(names <= set(inputs), "an attribute is not among the inputs")
    target = _read_column(content["target"])
    classes = target.categories
    if classes is None or not 0 < len(classes) <= MOST_CLASSES:
        raise DamagedError("the target has no classes, or too many")
    listed = of_type(content["members"], list, "members")
    expect(len({data["kind"] for data in listed}) == 1, "there must be members, all of one kind")
    members = [_read_member(data, attributes, len(classes)) for data in listed]
    class_weights, costs = weights(content, "class_weights", len(classes)), None
    expect(class_weights.all(), "a class has no weight")
    given_weights = None
    if content.get("given_weights") is not None:
        given_weights = weights(content, "given_weights", len(classes))
        expect(given_weights.all(), "a class has no weight")
    if content["costs"] is not None:
        costs = weights(content, "costs", len(classes) ** 2).reshape(len(classes), -1)
    winnowed = tuple(of_type(content["winnowed"], list, "winnowed"))
    expect(set(winnowed) <= names, "a winnowed attribute is not among the attributes")
    stopped = None if content["stopped"] is None else of_type(content["stopped"], str, "stopped")
    named = of_type(content["named"], bool, "named")
    interest = of_type(content["class_of_interest"], int, "class_of_interest")
    expect(0 <= interest < len(classes), "class_of_interest is out of range")
    model = Model(
        inputs=inputs,
        named=named,
        attributes=attributes,
        target=target.name,
        classes=classes,
        class_weights=class_weights,
        members=members,
        class_of_interest=interest,
        costs=costs,
        winnowed=winnowed,
        stopped=stopped,
        given_weights=given_weights,
        identifiers=tuple(of_type(name, str, "identifiers") for name in content.get("identifiers", [])),
        class_rows=None
        if content.get("class_rows") is None
        else weights(content, "class_rows", len(classes)),
        weight_name=content.get("weight_name") and of_type(content["weight_name"], str, "weight_name"),
        cutoff=_read_cutoff(content.get("cutoff"), len(classes)),
        forest=content.get("forest") is not None,
        oob_score=_read_oob_score(content.get("forest")),
        oob_importances=_read_oob_importances(content.get("forest"), len(attributes)),
    )
    expect(not model.forest or isinstance(members[0], Tree), "a forest's members must be trees")
    expect(content["combination"] == model.combination, "combination does not suit the members")
    if model.card is not None:
        expect(len(members) == 1, "a scorecard must be the only member")
        expect(
            len(classes) != 2 or not model.card.points[:, 1 - interest].any(),
            "of two classes, only class_of_interest may have points",
        )
    return model


def read_model(path: str | os.PathLike[str]) -> tuple[Model, str, dict[str, Any]]:
    try:
        return parse_model(Path(path).expanduser().read_bytes(), os.fspath(path))
    except IsADirectoryError as error:
        raise ValueError(f"{path} is damaged or is not a model file: it is a folder") from error


def parse_model(text: str | bytes, path: str) -> tuple[Model, str, dict[str, Any]]:
    """The model, its learner's name and its parameters. Nothing unchecked can reach a kernel."""
    try:
        content = json.loads(text)
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is damaged or is not a model file: it is not JSON text") from error
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is damaged or is not a model file: {error}") from error
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise ValueError(f"{path} is not a {FORMAT} model file")
    version = content.get("version")
    if type(version) is int and version > VERSION:
        raise ValueError(
            f"{path} has format version {version}, and this release reads up to {VERSION}: upgrade {FORMAT}"
        )
    try:
        expect(type(version) is int and version > 0, f"{version!r} is no format version")
        learner = of_type(content["learner"], str, "learner")
        return _model(migrated(content)), learner, of_type(content["parameters"], dict, "parameters")
    except KeyError as error:
        raise ValueError(f"{path} is damaged: {error} is missing") from error
    except (ValueError, TypeError, OverflowError, pl.exceptions.PolarsError) as error:
        raise ValueError(f"{path} is damaged: {str(error).splitlines()[0]}") from error
