"""From each earlier version of the model file to the next. What a step only moves is checked at the end."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, convert, to_builtins

from c45_kernels.layout import Array
from c45_polars.model.combination import Combination
from c45_polars.model.file import fields
from c45_polars.model.rules import outputs_for_labels

Content = dict[str, Any]


class _Whole(Struct):
    """What the steps rely on, in versions 1 and 2."""

    class_weights: Annotated[list[fields.Positive], Meta(min_length=1)]
    members: Annotated[list[Content], Meta(min_length=1)]
    combination: Literal["mean", "points"] = "mean"
    forest: Content | None = None


class _FirstRules(Struct):
    conditions: list[Any]
    counts: fields.SavedClassWeights
    labels: list[fields.Index]
    smoothing: list[fields.Weight]


def _member_from_1(member: Content, classes: int) -> Content:
    """Its outputs were its smoothed counts, with a rule's label raised to the top."""
    if member.get("kind") == "tree":
        return {**member, "outputs": {"weights": None, "smoothing": member.get("smoothing")}}
    rules = convert(member, _FirstRules)
    rows = len(rules.conditions) + 1
    counts = fields.read_class_weights(rules.counts, rows, classes)
    labels = fields.integers(rules.labels, "labels", 0, classes, rows)
    outputs = outputs_for_labels(counts, fields.floats(rules.smoothing, "smoothing", classes), labels)
    return {**member, "outputs": to_builtins(fields.write_shares(outputs, counts))}


def rarest(class_weights: Array) -> int:
    """The last among equals."""
    return len(class_weights) - 1 - int(class_weights[::-1].argmin())


def _from_1(content: Content) -> Content:
    old = convert(content, _Whole)
    classes = len(old.class_weights)
    members = [_member_from_1(member, classes) for member in old.members]
    members[1:] = [member | {"reweighted": member.get("kind") != "tree"} for member in members[1:]]
    interest = rarest(fields.floats(old.class_weights, "class_weights", classes))
    return {**content, "version": 2, "class_of_interest": interest, "combination": "mean", "members": members}


def _member_from_2(member: Content) -> Content:
    if member.get("kind") in ("ordered rules", "voting rules"):
        return {**member, "kind": "rules", "ordered": member["kind"] == "ordered rules"}
    return member


def _from_2(content: Content) -> Content:
    """The task and the training were keys of the whole, and the combination was a word."""
    old = convert(content, _Whole)
    classes = len(old.class_weights)
    own = Combination.mean(len(old.members), classes)
    if old.combination == "points":
        own = Combination.of_points(classes)
    of_task = ("target", "class_weights", "given_weights", "class_of_interest", "costs", "cutoff")
    training = {key: content.get(key) for key in ("winnowed", "stopped")}
    if old.forest is not None:
        training |= {"ensemble": "forest", "member_word": "tree", "oob_score": old.forest.get("oob_score")}
    return content | {
        "version": 3,
        "task": {"kind": "classification"} | {key: content.get(key) for key in of_task},
        "combination": {"link": own.link.value, "base": own.base.tolist(), "scale": own.scale},
        "training": training,
        "members": list(map(_member_from_2, old.members)),
    }


_STEPS: dict[int, Callable[[Content], Content]] = {1: _from_1, 2: _from_2}


def migrated(content: Content) -> Content:
    while content["version"] in _STEPS:
        content = _STEPS[content["version"]](content)
    return content
