"""A whole model as JSON."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, assert_never

import msgspec
import numpy as np
import polars as pl

from c45_polars.data.schema import Attribute
from c45_polars.model.banding import profile_of
from c45_polars.model.combination import Combination, Link
from c45_polars.model.effects import training_effects
from c45_polars.model.file import rule_sets, trees
from c45_polars.model.file.columns import SavedColumn, read_attributes, write_attributes
from c45_polars.model.file.fields import Amount, Part, Share, Weight, check_thresholds, expect, floats
from c45_polars.model.file.migrations import migrated
from c45_polars.model.file.profiles import SavedProfile, read_profile, write_profile
from c45_polars.model.file.tasks import SavedTask, read_task, write_task
from c45_polars.model.model import Member, Model, Training
from c45_polars.model.rules import RuleSet
from c45_polars.model.scorecard import Scorecard
from c45_polars.model.task import Classification
from c45_polars.model.tree import Tree

FORMAT, VERSION = "c45-polars", 3

_SavedMember = (
    trees.SavedTree
    | trees.SavedNumericTree
    | rule_sets.SavedRules
    | rule_sets.SavedScorecard
    | rule_sets.SavedNumericCard
)


class _Combination(Part):
    link: Link
    base: list[Amount]
    scale: Amount
    event: Literal[0, 1] = 1


class _Training(Part):
    ensemble: str | None = None
    member_word: str = "trial"
    weight_name: str | None = None
    identifiers: tuple[str, ...] = ()
    winnowed: tuple[str, ...] = ()
    stopped: str | None = None
    oob_score: Share | None = None
    oob_auc: Share | None = None
    oob_log_loss: Weight | None = None
    anchor: Amount | None = None
    profile: SavedProfile | None = None
    importances: list[Weight] | None = None


class _Document(Part):
    format: str
    version: int
    learner: str
    parameters: dict[str, Any]
    inputs: list[str]
    named: bool
    attributes: list[SavedColumn]
    task: SavedTask
    combination: _Combination
    training: _Training
    members: Annotated[list[_SavedMember], msgspec.Meta(min_length=1)]


class Saved(NamedTuple):
    model: Model
    learner: str
    parameters: dict[str, Any]


def _write_member(member: Member) -> _SavedMember:
    match member:
        case Tree():
            return trees.write_tree(member)
        case RuleSet():
            return rule_sets.write_rules(member)
        case Scorecard():
            return rule_sets.write_scorecard(member)
        case _:
            assert_never(member)


def _read_member(saved: _SavedMember, attributes: list[Attribute], outputs: int) -> Member:
    match saved:
        case trees.SavedTree():
            return trees.read_tree(saved, attributes, outputs)
        case trees.SavedNumericTree():
            return trees.read_numeric_tree(saved, attributes, outputs)
        case rule_sets.SavedRules():
            return rule_sets.read_rules(saved, attributes, outputs)
        case rule_sets.SavedScorecard():
            return rule_sets.read_scorecard(saved, attributes, outputs)
        case rule_sets.SavedNumericCard():
            return rule_sets.read_numeric_card(saved, attributes)
        case _:
            assert_never(saved)


def _write_training(model: Model) -> _Training:
    training, profile = model.training, profile_of(model)
    told = dict(vars(training))
    told["profile"] = (
        None
        if profile is None
        else write_profile(profile, training_effects(model, model.task.interest(None)))
    )
    if training.importances is not None:
        told["importances"] = training.importances.tolist()
    return _Training(**told)


def _read_training(saved: _Training, attributes: list[Attribute]) -> Training:
    expect(set(saved.winnowed) <= {a.name for a in attributes}, "a winnowed column is not an attribute")
    told = msgspec.structs.asdict(saved)
    if saved.importances is not None:
        told["importances"] = floats(saved.importances, "importances", len(attributes))
    told["profile"] = None if saved.profile is None else read_profile(saved.profile)
    return Training(**told)


def model_text(model: Model, learner: str, parameters: dict[str, Any]) -> str:
    """The contents of a model file, with a line for each key."""
    own = model.combination
    document = _Document(
        format=FORMAT,
        version=VERSION,
        learner=learner,
        parameters=parameters,
        inputs=model.inputs,
        named=model.named,
        attributes=write_attributes(model.attributes),
        task=write_task(model.task),
        combination=_Combination(own.link, own.base.tolist(), own.scale, 1 if own.event else 0),
        training=_write_training(model),
        members=list(map(_write_member, model.members)),
    )
    parts = msgspec.structs.asdict(document).items()
    lines = (f'"{key}":{msgspec.json.encode(value).decode()}' for key, value in parts)
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _check_combination(model: Model, member: _SavedMember) -> None:
    """It must suit the task and the kind of member."""
    own, width = model.combination, model.answer_width
    if not isinstance(model.task, Classification):
        is_numeric = isinstance(member, trees.SavedNumericTree | rule_sets.SavedNumericCard)
        expect(is_numeric and own.link is model.task.loss.link, "the link and members do not suit the loss")
        is_alone = len(model.members) == 1 and own.scale == 1 and not own.base.any()
        expect(model.card is None or is_alone, "a scorecard must be all that there is")
        expect(model.exposure is None or model.exposure.name in model.inputs, "the exposure is no input")
        return
    expect(not isinstance(member, rule_sets.SavedNumericCard), "a numeric scorecard cannot give classes")
    links = {Link.SOFTMAX, Link.LOGIT} if width == 2 else {Link.SOFTMAX}
    if isinstance(member, trees.SavedTree | rule_sets.SavedRules):
        is_mean = model.averages and own.divisor == len(model.members) and not own.base.any()
        expect(is_mean, "members that give probabilities must be averaged")
    else:
        expect(own.link in links, "the link does not suit the task and the members")
    if model.card is not None:
        expect(len(model.members) == 1 and own.link is Link.SOFTMAX, "a scorecard must be the only member")
        if width == 2:
            rival = 1 - model.classes.of_interest
            expect(not model.card.points[:, rival].any(), "only class_of_interest may have points")


def _model(document: _Document) -> Model:
    inputs, attributes = document.inputs, read_attributes(document.attributes)
    names = {attribute.name for attribute in attributes}
    expect(len(set(inputs)) == len(inputs) and len(names) == len(attributes), "a column appears twice")
    expect({a.source.name for a in attributes} <= set(inputs), "an attribute is not among the inputs")
    expect(len(set(map(type, document.members))) == 1, "the members must be of one kind")

    task, own = read_task(document.task), document.combination
    outputs = len(task) if isinstance(task, Classification) and own.link is not Link.LOGIT else 1
    expect(own.scale and np.isfinite(1 / own.scale), "scale must not be 0")
    model = Model(
        inputs=inputs,
        named=document.named,
        attributes=attributes,
        task=task,
        members=[_read_member(saved, attributes, outputs) for saved in document.members],
        combination=Combination(own.link, floats(own.base, "base", outputs), own.scale, own.event),
        training=_read_training(document.training, attributes),
    )
    _check_combination(model, document.members[0])
    if (profile := document.training.profile) is not None:
        outputs_known = all(0 <= output < model.answer_width for output, _ in profile.scores)
        same = profile.columns.keys() == profile.null_shares.keys() == model.tested_columns.keys()
        expect(outputs_known and same, "the profile does not suit the model")
    for index, thresholds in model.tested.items():
        check_thresholds(attributes[index], thresholds)
    return model


def read_model(path: str | os.PathLike[str]) -> Saved:
    try:
        return parse_model(Path(path).expanduser().read_bytes(), os.fspath(path))
    except IsADirectoryError as error:
        raise ValueError(f"{path} is damaged or is not a model file: it is a folder") from error


def parse_model(text: str | bytes, path: str) -> Saved:
    """Nothing unchecked can reach a kernel."""
    try:
        content = msgspec.json.decode(text)
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise ValueError(
            f"{path} is damaged or is not a model file: it is not JSON text ({error})"
        ) from error
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise ValueError(f"{path} is not a {FORMAT} model file")
    version = content.get("version")
    if type(version) is int and version > VERSION:
        raise ValueError(
            f"{path} has format version {version}, and this release reads up to {VERSION}: upgrade {FORMAT}"
        )
    try:
        expect(type(version) is int and version > 0, f"{version!r} is no format version")
        document = msgspec.convert(migrated(content), _Document)
        return Saved(_model(document), document.learner, document.parameters)
    except (
        ValueError,
        TypeError,
        OverflowError,
        msgspec.ValidationError,
        pl.exceptions.PolarsError,
    ) as error:
        raise ValueError(f"{path} is damaged: {str(error).splitlines()[0]}") from error
