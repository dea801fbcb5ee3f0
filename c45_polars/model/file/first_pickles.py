"""Opening the pickles of the first release, which hold the model's own objects.

They name `Model`, `Tree`, `RuleSet`, `Condition`, `Op`, `Attribute` and `Matcher`, so those classes must
stay importable from their modules. The objects arrive with that release's fields, and are built afresh.
"""

import sys
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from c45_polars.data.schema import Attribute
from c45_polars.model.combination import Combination
from c45_polars.model.condition import Condition
from c45_polars.model.file.migrations import rarest
from c45_polars.model.model import Member, Model, Training
from c45_polars.model.rules import RuleSet, outputs_for_labels
from c45_polars.model.task import Classification
from c45_polars.model.tree import Tree
from c45_polars.model.weights import ClassWeights, Shares

# What `predict` had cached in them.
_CACHES = {
    "c45_kernels.firing": "Checklist",
    "c45_kernels.routing": "Router",
    "c45_polars.model.rules": "_RuleVisitor",
    "c45_polars.model.tree": "_visits",
}


class _Discarded:
    """Takes the place of a cached object, whatever that was made of."""

    def __new__(cls, *_: Any) -> "_Discarded":
        return super().__new__(cls)


def _provide_cache_names() -> None:
    for module_name, name in _CACHES.items():
        if find_spec(module_name) is None:
            sys.modules[module_name] = ModuleType(module_name)
        vars(import_module(module_name)).setdefault(name, _Discarded)


_provide_cache_names()


def _member(old: dict[str, Any], is_later_trial: bool) -> Member:
    counts, smoothing = ClassWeights.from_dense(old["counts"]), old["smoothing"]
    if "conditions" not in old:
        structure = {name: old[name] for name in ("kind", "attribute", "threshold", "parent", "outcome")}
        return Tree(**structure, groups=old["members"], seen=counts, outputs=Shares(counts, smoothing))
    return RuleSet(
        conditions=[
            tuple(Condition(own.attribute, own.op, own.threshold, own.codes) for own in rule)
            for rule in old["conditions"]
        ],
        ordered=old["ordered"],
        confidence=old["confidence"],
        seen=counts,
        outputs=outputs_for_labels(counts, smoothing, old["labels"]),
        reweighted=is_later_trial,
    )


def model_from_first_pickle(pickled: object) -> Model:
    old = vars(pickled)
    return Model(
        inputs=old["inputs"],
        named=old["named"],
        attributes=[
            Attribute(a.name, a.dtype, a.categories, a.ordered, a.spelling) for a in old["attributes"]
        ],
        task=Classification(
            target=old["target"],
            values=old["classes"],
            weights=old["class_weights"],
            of_interest=rarest(old["class_weights"]),
            costs=old["costs"],
        ),
        members=[_member(vars(member), trial > 0) for trial, member in enumerate(old["members"])],
        combination=Combination.mean(len(old["members"]), len(old["classes"])),
        training=Training(winnowed=old["winnowed"], stopped=old["stopped"]),
    )
