"""How much memory a learner on the gradient engine needs, in bytes. The figures were measured."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from c45_kernels.gradient.layout import MOST_BINS
from c45_polars.data.schema import Attribute
from c45_polars.learn.gradient.boosting import MOST_LEAVES
from c45_polars.learn.gradient.coders import LEVEL_ROWS
from c45_polars.learn.gradient.edges import FINE_BINS
from c45_polars.learn.gradient.guide import MOST_LABELS
from c45_polars.learn.gradient.quantiles import QUANTILE_ROWS
from c45_polars.learn.gradient.weighing import FOLD_COUNT
from c45_polars.learn.learner import RowsLearner
from c45_polars.learn.number_tree.learner import NumberTreeLearner
from c45_polars.learn.scorecard.basis import BASIS_ROWS
from c45_polars.learn.scorecard.learner import NumberCardLearner, ScorecardLearner
from c45_polars.scale.budget import Limit

_HELD_PER_CELL = 24  # as read, while the pieces are joined, and as bins
_BOOSTED_PER_ROW, _BOOSTED_PER_OUTPUT = 250, 50  # with a booster for each fold
_CARD_PER_CELL, _CARD_PER_ROW, _CARD_PER_RULE, _CARD_PER_OUTPUT = 16, 300, 4, 100
_QUANTILE_PER_ROW = 80
_POOLS_PER_CATEGORY, _POOLS_PER_OUTPUT = 400, 600
_PER_LEAF = 4000  # of the tree that is growing
_TALLY_COPIES = 3
_USUAL_LEAVES = 64
_FOR_BATCHES = 0.5  # of the limit


@dataclass(frozen=True)
class Needs:
    learner: RowsLearner[Any]
    examples: Any
    attributes: Sequence[Attribute]
    rows: int

    @property
    def _outputs(self) -> int:
        classes = len(getattr(self.examples, "classes", ()))
        return classes if classes > 2 else 1

    @property
    def _is_card(self) -> bool:
        return isinstance(self.learner, ScorecardLearner | NumberCardLearner)

    @property
    def _pools(self) -> dict[str, int]:
        each = _POOLS_PER_CATEGORY + _POOLS_PER_OUTPUT * min(MOST_LABELS, self._outputs)
        return {
            own.name: each * own.category_count for own in self.attributes if own.category_count > MOST_BINS
        }

    @property
    def _leaves(self) -> int:
        """The most that a tree is grown to."""
        learner: Any = self.learner
        if isinstance(learner, NumberTreeLearner):
            return int(min(self.rows, MOST_LEAVES, 2 * (learner.max_leaves or MOST_LEAVES) + _USUAL_LEAVES))
        return int(min(self.rows, learner.spec.max_leaves or _USUAL_LEAVES))

    def _sorted(self) -> int:
        is_quantile = getattr(getattr(self.learner, "loss", None), "quantile", None) is not None
        return is_quantile * _QUANTILE_PER_ROW * min(self.rows, QUANTILE_ROWS)

    def _card(self, rows: int) -> int:
        rules = self.learner.spec.max_rules  # type: ignore[attr-defined]
        each = (_HELD_PER_CELL + _CARD_PER_CELL) * len(self.attributes) + _CARD_PER_ROW
        return int(rows * (each + _CARD_PER_RULE * rules + _CARD_PER_OUTPUT * self._outputs))

    def in_memory(self, threads: int) -> int:
        """For the whole table at once."""
        if self._is_card:
            return self._card(self.rows) + sum(self._pools.values())
        columns = len(self.attributes)
        counts = FOLD_COUNT * self._leaves * columns * 8 * min(MOST_BINS, self.rows)
        each = (
            _HELD_PER_CELL * columns + _BOOSTED_PER_ROW + _BOOSTED_PER_OUTPUT * self._outputs + 20 * threads
        )
        return self.rows * each + counts + self._sorted() + sum(self._pools.values())

    def in_passes(self) -> int:
        if self._is_card:
            return self._card(min(self.rows, BASIS_ROWS)) + sum(self._pools.values())
        numbers, labels = sum(own.is_cut for own in self.attributes), min(MOST_LABELS, self._outputs + 5)
        sample = min(self.rows, LEVEL_ROWS) * _HELD_PER_CELL * len(self.attributes)
        tallies = _TALLY_COPIES * numbers * min(self.rows, 2 * FINE_BINS) * labels * 8
        return int(
            (sample + tallies + _PER_LEAF * self._leaves + sum(self._pools.values()) + self._sorted())
            / (1 - _FOR_BATCHES)
        )

    def check(self, limit: Limit, threads: int) -> None:
        """Refuse a limit that is too small, with one that would do."""
        needed, pools = min(self.in_passes(), self.in_memory(threads)), self._pools
        widest = max(self.attributes, key=lambda own: own.category_count)
        purpose = f"a {self.learner.product} of {len(self.attributes):,} columns"
        limit.require(
            max(needed, limit.reading / 2),
            purpose,
            widest if 4 * pools.get(widest.name, 0) > needed else None,
        )
