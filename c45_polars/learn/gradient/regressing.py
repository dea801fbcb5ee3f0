"""The learner of gradient-boosted trees for a number."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import polars as pl

from c45_kernels.layout import Array
from c45_polars.data.exact import Exact, times
from c45_polars.data.examples import TableOptions
from c45_polars.data.number_examples import NumberExamples
from c45_polars.data.quantities import checked_exposures
from c45_polars.data.schema import Attribute
from c45_polars.data.trends import check_slopes, slopes_of
from c45_polars.learn.gradient.binning import binned
from c45_polars.learn.gradient.blocks import SIZES, TARGETS, WEIGHTS, Block
from c45_polars.learn.gradient.boosting import CASES_PER_EVENT, BoostingSpec, Problem, boosted, spec_from
from c45_polars.learn.gradient.number_losses import engine_loss
from c45_polars.learn.gradient.table import Aimed, Judging, Wanted
from c45_polars.learn.gradient.trees import gains_of, nodes_of, trees_of
from c45_polars.learn.gradient.validation import Validation
from c45_polars.learn.gradient.weighing import Weighed, weighed
from c45_polars.learn.holdout import drawn_seed
from c45_polars.learn.learner import Parameters, by_name, model_of
from c45_polars.learn.numbers import (
    Evidence,
    NumberLearner,
    Standard,
    common_fields,
    engine_arrays,
    evidence_of,
    regression_of,
    weighted_sum,
    with_actual_total,
)
from c45_polars.learn.rows import Part, Rows
from c45_polars.learn.workers import Workers
from c45_polars.model.combination import Combination
from c45_polars.model.model import Model, Training
from c45_polars.model.weights import TargetSums

_MOST_LEAVES = 64  # more than for classes, since each case tells more
_EXPOSED = "exposed"

MoreArrays = Callable[[NumberExamples], dict[str, Array]]  # that a learner needs in the blocks


def _aimed(standard: Standard, evidence: Evidence, more: MoreArrays, part: Part[NumberExamples]) -> Aimed:
    targets, weights, sizes = engine_arrays(standard, evidence.case_weight, part.examples)
    guide = evidence.guiding.guide(part.first, targets, weights)
    if (
        evidence.dispersion != 1
    ):  # a rate of rare events varies more, and the hessians are to count the events
        weights = weights / np.float32(evidence.dispersion)
    return Aimed(part, guide, {TARGETS: targets, WEIGHTS: weights, SIZES: sizes, **more(part.examples)})


def number_problem(
    given: Weighed[NumberExamples],
    standard: Standard,
    evidence: Evidence,
    options: TableOptions,
    more: MoreArrays,
    judging: Judging | None = None,
) -> Problem:
    directions, cases = slopes_of(options, given.rows.examples), evidence.cases

    def check(some: NumberExamples, bins: Array, _: Array) -> None:
        if directions.any():
            targets, weights, _ = engine_arrays(standard, evidence.case_weight, some)
            check_slopes(some, targets, weights, bins, directions)

    rows = given.rows.mapped(partial(_aimed, standard, evidence, more))
    table, ground = binned(rows, Wanted(directions=directions, check=check, judging=judging))
    return Problem(
        table=table,
        ground=ground,
        rows=rows,
        loss=engine_loss(standard.task.loss),
        base=np.zeros(1),
        evidence=cases * min(1, CASES_PER_EVENT / evidence.dispersion),
        counted=given.counted,
        is_validated=judging is not None,
        most_leaves=_MOST_LEAVES,
        noise=cases / evidence.squares if given.counted else 1.0,  # k cases vary k times as much
    )


def _exposed(is_needed: bool, examples: NumberExamples) -> dict[str, Array]:
    return {_EXPOSED: times(examples.exposures, examples.weights)} if is_needed else {}


def _relative_total(scores: str, block: Block) -> Exact:
    return weighted_sum(np.exp(block[scores][0]), block[_EXPOSED])


@dataclass(frozen=True, kw_only=True)
class GradientNumberLearner(NumberLearner):
    product = "boosted model"

    spec: BoostingSpec
    validation: Validation | None = None

    @classmethod
    def from_parameters(cls, parameters: Parameters) -> Self:
        return by_name(cls, parameters, spec=spec_from(parameters), **common_fields(parameters))

    @property
    def trees(self) -> int:
        return 0

    def _judging(
        self, examples: NumberExamples, standard: Standard, attributes: Sequence[Attribute], rows: int | None
    ) -> Iterator[tuple[Sequence[pl.Series], Array, Array]]:
        assert self.validation is not None
        for columns, actual, weights in self.validation.read(examples, attributes, standard.task, rows):
            exposures = np.ones(len(actual))
            if self.options.exposure is not None:
                exposures = checked_exposures(columns.pop(), self.options.exposure)
            yield (
                columns,
                standard.targets(actual.to_numpy(), exposures),
                weights * standard.precisions(exposures),
            )

    def learn_from(self, rows: Rows[Part[NumberExamples]], workers: Workers) -> Model:
        task, seed = regression_of(rows, self.loss), drawn_seed(self.random_state)
        given, standard = weighed(rows, seed, workers.team), Standard(task)
        evidence = evidence_of(given, standard, given.counted, seed)
        judging = None if self.validation is None else partial(self._judging, rows.examples, standard)
        spec = self.spec if task.spread else BoostingSpec(n_estimators=1, max_leaves=1)
        more = partial(_exposed, bool(self.loss.power) and spec.n_estimators is not None)
        problem = number_problem(given, standard, evidence, self.options, more, judging)
        found = boosted(problem, spec, seed, workers)
        total = None
        if self.loss.power and found.scores is not None and not problem.table.has_pools:
            total = task.baseline * float(problem.ground.summed(partial(_relative_total, found.scores)))
        problem.release()
        nodes, sets = nodes_of(found.trees)
        nodes["value"] *= standard.unit
        seen = TargetSums(evidence.case_weight * nodes["weight"])
        trees = trees_of(problem.table, nodes, sets, found.trees.sizes, 1, seen)
        combination = Combination(self.loss.link, standard.origin + standard.unit * found.base)
        training = Training(
            ensemble="boosted sum", member_word="tree", importances=gains_of(problem.table, nodes)
        )
        model = model_of(rows, problem.table.attributes, task, trees, combination, training)
        return with_actual_total(model, rows, self.n_jobs, total)
