"""The weights of a given set of rules: a generalised linear model with a ridge penalty.

They are called log odds here, though for a number they are amounts or the logs of factors.
"""

import math
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from c45_kernels.layout import TIE, Array
from c45_kernels.scorecard.likelihood import CaseScratch, add_derivatives
from c45_polars.learn.rows import added
from c45_polars.learn.scorecard.binning import BinnedCases
from c45_polars.team import Team

_PARTS = 8  # of the cases, whatever the number of threads, so that sums come out the same
_LEAST_PART = 4000  # cases times outputs
_MOST_STEPS = 40
_HALVINGS = 8  # of a step that does not help,
_SHORT_STEP = 0.25  # and more until it is within these log odds
_WILDEST_START = 1000.0  # log odds, past which a probability is exactly 0 or 1
_LEAST_RIDGE = 1e-11  # of a rule's curvature: rounding would lose a smaller one, and the Hessian its inverse
_LEAST_GAIN = 1e-10  # of the loss; with very large weights, a smaller one may be only rounding
_STRONG = 1.0  # log odds
_BASE_RIDGE = 1e-3  # only keeps the base finite, and with several outputs, unique


def scratch_for(log_odds: Array) -> CaseScratch:
    outputs, rules = log_odds.shape
    return CaseScratch(np.empty(rules + 1, np.uint32), np.empty(outputs), np.empty(outputs))


def base_log_odds(cases: BinnedCases, classes: int) -> Array:
    """[outputs]: those of the classes' shares. A number is stated relative to its mean."""
    if cases.are_numbers:
        return np.zeros(1)
    logs = np.log(np.bincount(cases.labels, cases.weights, classes))
    return np.array([logs[1] - logs[0]]) if classes == 2 else np.asarray(logs - logs.mean())


@dataclass(frozen=True)
class Fit:
    """Weights, and the penalised log likelihood's derivatives there."""

    log_odds: Array  # [outputs, rules]; rule 0 is the base
    loss: float  # with the penalty
    gradient: Array  # [outputs, rules]
    hessian: Array  # [outputs, rules, rules]: each output's own
    residuals: Array  # [cases, outputs, 2]: each case's slope and curvature; empty unless asked for

    @cached_property
    def covariance(self) -> Array:
        return np.linalg.inv(self.hessian)

    @property
    def coupling(self) -> float:
        """The outputs share one degree of freedom, which their own Hessians do not know of."""
        outputs = len(self.log_odds)
        return 1.0 if outputs == 1 else 1 - 1 / outputs

    def losses_without(self) -> Array:
        """How much the loss would rise without each rule, if the others were fitted again."""
        variances = np.diagonal(self.covariance, axis1=1, axis2=2)
        return np.asarray((self.log_odds**2 / (2 * variances)).sum(axis=0) / self.coupling)

    def log_odds_without(self, rule: int) -> Array:
        """About what the other rules' weights would then be."""
        column = self.covariance[:, :, rule]
        shifted = self.log_odds - column * (self.log_odds[:, rule] / column[:, rule])[:, None]
        return np.delete(shifted, rule, axis=1)


@dataclass(frozen=True)
class Regression:
    cases: BinnedCases
    met: Array  # uint8 [cases, rules]
    signs: Array  # [rules]: +1 or -1 for a weight that must have that sign, else 0
    ridge: float
    team: Team
    with_residuals: bool = True

    def _penalty(self, log_odds: Array) -> tuple[Array, float]:
        """Each rule's ridge, and the whole penalty.

        It grows with the square of a rule's weights, but past _STRONG only with their logarithm. Otherwise
        it would pay to state a strong effect as several rules that are nearly the same.
        """
        squares, knee = (log_odds**2).sum(axis=0), _STRONG**2 * len(log_odds)
        beyond = np.maximum(1, squares / knee)
        ridges, penalties = self.ridge / beyond, self.ridge * (squares / beyond + knee * np.log(beyond)) / 2
        ridges[0], penalties[0] = _BASE_RIDGE, _BASE_RIDGE * squares[0] / 2
        return ridges, float(penalties.sum())

    def derivatives(
        self, log_odds: Array, residuals: Array, large: float = 0.0
    ) -> tuple[float, Array, Array]:
        """The loss, the gradient and the Hessians' lower triangles, as `add_derivatives` gives them."""
        (outputs, rules), size = log_odds.shape, len(self.met)
        step = max(-(-size // _PARTS), _LEAST_PART // outputs)

        def of_part(start: int) -> tuple[float, Array, Array]:
            part = slice(start, start + step)
            gradient, hessian = np.zeros((outputs, rules)), np.zeros((outputs, rules, rules))
            loss = add_derivatives(
                self.met[part], self.cases.targets_of(part), self.cases.weights[part], log_odds, large,
                scratch_for(log_odds), gradient, hessian, residuals[part],
            )  # fmt: skip
            return loss, gradient, hessian

        return reduce(added, self.team.map(of_part, range(0, size, step)))

    def at(self, log_odds: Array) -> Fit:
        (outputs, rules), log_odds = log_odds.shape, np.ascontiguousarray(log_odds)
        residuals = np.empty((len(self.met) if self.with_residuals else 0, outputs, 2))
        loss, gradient, lower = self.derivatives(log_odds, residuals)
        ridges, penalty = self._penalty(log_odds)
        damping = np.maximum(ridges, _LEAST_RIDGE * np.diagonal(lower, axis1=1, axis2=2))
        return Fit(
            log_odds=log_odds,
            loss=loss + penalty,
            gradient=gradient - ridges * log_odds,
            hessian=lower + np.tril(lower, -1).transpose(0, 2, 1) + damping[:, None] * np.eye(rules),
            residuals=residuals,
        )

    def _newton_step(self, fit: Fit) -> Array:
        """A weight that is 0, and is drawn towards the sign that it must not have, stays."""
        held = (self.signs * fit.log_odds[0] <= 0) & (self.signs * fit.gradient[0] < 0)
        free, step = np.flatnonzero(~held), np.zeros_like(fit.log_odds)
        hessian = fit.hessian[:, free[:, None], free]
        step[:, free] = np.linalg.solve(hessian, fit.gradient[:, free, None])[..., 0] * fit.coupling
        return step if len(step) == 1 else step - step.mean(axis=0)

    def allowed(self, log_odds: Array) -> Array:
        return np.where(self.signs * log_odds < 0, 0.0, log_odds)

    def fitted(self, start: Array, tolerance: float) -> Fit:
        """Take Newton steps until the next would gain less than `tolerance`."""
        fit = self.at(self.allowed(start.clip(-_WILDEST_START, _WILDEST_START)))
        for _ in range(_MOST_STEPS):
            self.team.check()
            step = self._newton_step(fit)
            if (step * fit.gradient).sum() / 2 < max(tolerance, _LEAST_GAIN * abs(fit.loss)):
                break
            for halvings in range(max(_HALVINGS, math.ceil(math.log2(np.abs(step).max() / _SHORT_STEP)))):
                tried = self.at(self.allowed(fit.log_odds + step / 2**halvings))
                if tried.loss < fit.loss - TIE:
                    fit = tried
                    break
            else:
                break
        return fit
