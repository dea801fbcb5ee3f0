"""Every choice that shapes a tree."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

C50_GROUPS = (
    12  # as `most_groups`: pooling this soon costs no accuracy, and makes grouping as quick as counting
)


@dataclass(frozen=True, kw_only=True)
class TreeSpec:
    """The defaults are C4.5's. A variation is a copy made with `replace`."""

    # The tests that attributes offer.
    min_cases: float = 2
    max_depth: int | None = None
    categorical_split: Literal["multiway", "subset", "binary"] = "multiway"
    most_groups: int = 256  # at a node with more categories, similar ones are pooled before grouping
    charge_groupings: bool = False  # a grouping's gain pays for the bits that state it
    threshold: Literal["observed", "midpoint"] = "observed"
    threshold_penalty: bool = True
    missing: Literal["distribute", "branch"] = "distribute"
    skipped_share: float = 0.0  # of the attributes, drawn afresh at each node, that offer nothing
    drawn: int = 0  # attributes that each node of a forest draws; see `grow_counted`
    persistent_weight: float = 100  # a node this heavy goes on drawing until it has an offer

    # The choice among the offers.
    criterion: Literal["gain_ratio", "gain"] = "gain_ratio"
    average_all_gains: bool = False  # else attributes with very many categories stay out of the average
    naming_cost_qualifies: bool = False  # on a large table, the cost of naming one replaces the average
    prefer_fewer_branches: bool = False  # among offers that nearly tie
    attribute_costs: Mapping[str, float] | None = None
    attribute_cost_weight: float = 1.0

    # Pruning.
    collapse: bool = True
    pruning: Literal["error", "pessimistic", "reduced_error", "probability"] | None = "error"
    confidence: float = 0.25
    subtree_raising: bool = True
    global_pruning: bool = False  # cut the weakest subtrees while the errors stay within one standard error
    cut_to_leaves: float | None = None  # and until at most this many leaves are left

    # Constraints on a lone tree or its rules.
    max_leaves: int | None = None
    max_rules: int | None = None
    directions: tuple[int, ...] = ()  # by attribute: +1 if class 1 may only gain as it rises, -1 if class 0
    always_multiway: bool = False  # even where two-way tests would spend `max_leaves` better

    # What a leaf holds before any case arrives: nothing, one case of each class, or one case in all.
    prior: Literal["none", "laplace", "one_case"] = "none"

    @property
    def for_probabilities(self) -> bool:
        """Whether the tree is to give true probabilities, and not just to make few errors."""
        return self.pruning == "probability"
