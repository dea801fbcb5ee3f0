"""From an estimator's parameters to the learners of the C4.5 family, which differ only in their settings."""

from dataclasses import replace

from c45_polars.data.examples import TableOptions
from c45_polars.learn.c45 import BoostedLearner, TreeLearner
from c45_polars.learn.learner import Parameters, by_name, require_given
from c45_polars.learn.tree.specification import C50_GROUPS, TreeSpec

_LONE_TREE_CONFIDENCE = 0.5  # times `confidence`: a tree that stands alone gains from being smaller


def c45(parameters: Parameters) -> TreeLearner:
    require_given(parameters, "min_cases")
    options, spec = by_name(TableOptions, parameters), by_name(TreeSpec, parameters)
    if not spec.attribute_costs:
        spec = replace(spec, attribute_costs=None)
    elif spec.attribute_cost_weight > 0 and any(spec.attribute_costs.values()):
        # A raised subtree would make cases pay for tests that growing had spared them.
        spec = replace(spec, subtree_raising=False)
    if spec.for_probabilities:
        spec = replace(spec, collapse=False, prior="one_case")
        options = replace(options, class_weights_last=True)
    if parameters.get("laplace"):
        spec = replace(spec, prior="laplace")
    return by_name(TreeLearner, parameters, options=options, spec=spec)


def c45_rules(parameters: Parameters) -> TreeLearner:
    return replace(c45({**parameters, "pruning": None}), kind="ordered rules")


def id3(parameters: Parameters) -> TreeLearner:
    learner = c45({**parameters, "criterion": "gain", "min_cases": 1, "pruning": None})
    return replace(
        learner,
        options=replace(learner.options, numbers_as_categories=True, warn_of_weight_scale=False),
        spec=replace(learner.spec, collapse=False, average_all_gains=True, always_multiway=True),
    )


def _check_constraints(parameters: Parameters) -> None:
    """Refuse those that mean nothing for the kind of model."""
    rules, boosted = parameters["rules"], parameters["trials"] > 1
    for name, used in (
        ("max_leaves", parameters["max_leaves"] is not None),
        ("monotonic", bool(parameters["monotonic"])),
    ):
        if used and (rules or boosted):
            other = "rules" if rules else "boosting (trials)"
            raise ValueError(f"{name} is for a single tree, not for {other}")
    if parameters["max_rules"] is not None and not rules:
        raise ValueError("max_rules needs rules=True. To limit a tree, use max_leaves")
    if parameters["max_rules"] is not None and boosted:
        raise ValueError("max_rules is for a single set of rules, not for boosting (trials)")


def c50(parameters: Parameters) -> TreeLearner:
    _check_constraints(parameters)
    learner, rules, trials = c45(parameters), parameters["rules"], parameters["trials"]
    spec = replace(
        learner.spec,
        most_groups=C50_GROUPS,
        charge_groupings=True,
        naming_cost_qualifies=True,
        prefer_fewer_branches=True,
    )
    if spec.prior == "none":
        spec = replace(spec, prior="one_case")
    if rules or spec.pruning is None or spec.for_probabilities:
        spec = replace(spec, global_pruning=False)
    if not rules and trials == 1:
        spec = replace(spec, confidence=_LONE_TREE_CONFIDENCE * spec.confidence)
    learner = replace(learner, spec=spec, kind="voting rules" if rules else "tree")
    return learner if trials == 1 else BoostedLearner(**vars(learner), trials=trials)
