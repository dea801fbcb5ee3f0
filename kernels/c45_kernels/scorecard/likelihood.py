"""The loss of a scorecard, and its derivatives."""

import math
from typing import NamedTuple

from c45_kernels.compiler import inner, kernel
from c45_kernels.layout import Array, int64, uint64

CLASSES = -1.0  # in place of a power

_WIDEST_LOG = 100.0


class Targets(NamedTuple):
    """What the cases are fitted to: numbers, or their classes drawn part of the way to smoothed ones."""

    labels: Array  # uint16 [cases]: the class, or a range of the numbers
    trust: float  # from 0 to 1: how far
    smoothed: Array  # float64 [., outputs]
    rows: Array  # uint32 [cases]: each case's row of `smoothed`; empty if `trust` is 0
    power: float  # of the mean, that a number's variance follows; or CLASSES
    numbers: Array  # float64 [cases, 2]: the number, and 1 / its dispersion; empty for classes


class CaseScratch(NamedTuple):
    listed: Array  # uint32 [rules + 1]: the rules that a case meets
    slopes: Array  # float64 [outputs]
    curvatures: Array  # float64 [outputs]


@inner
def _list_met(met: Array, listed: Array) -> int:
    """Write the rules that one case meets to `listed`. Returns their count."""
    count = uint64(0)
    for rule in range(len(met)):
        listed[count] = rule
        count += uint64(met[rule])
    return int64(count)


@inner
def _add_up(rules: Array, log_odds: Array, totals: Array) -> None:
    for output in range(len(totals)):
        total = 0.0
        for rule in rules:
            total += log_odds[output, rule]
        totals[output] = total


@inner
def _write_target(targets: Targets, case: int, target: Array) -> None:
    """Write the probability or the number that each output should have for this case."""
    first_class = 1 if len(target) == 1 else 0
    for output in range(len(target)):
        if targets.power == CLASSES:
            target[output] = 1.0 if targets.labels[case] == output + first_class else 0.0
        else:
            target[output] = targets.numbers[case, 0]
        if targets.trust:
            target[output] += targets.trust * (targets.smoothed[targets.rows[case], output] - target[output])


@inner
def _to_probabilities(totals: Array, target: Array) -> float:
    """Turn one case's totals into probabilities, in place. Returns their cross-entropy with `target`."""
    if len(totals) == 1:
        total = totals[0]
        smaller = math.exp(-abs(total))
        totals[0] = (1.0 if total > 0 else smaller) / (1.0 + smaller)
        return math.log(1.0 + smaller) + max(total, 0.0) - target[0] * total  # type: ignore[no-any-return]
    highest, loss, summed = totals[0], 0.0, 0.0
    for total in totals:
        highest = max(highest, total)
    for output in range(len(totals)):
        loss -= target[output] * (totals[output] - highest)
        totals[output] = math.exp(totals[output] - highest)
        summed += totals[output]
    for output in range(len(totals)):
        totals[output] /= summed
    return loss + math.log(summed)


@inner
def _of_number(total: float, target: float, power: float) -> tuple[float, float, float]:
    """Half the deviance but for a constant, with the log likelihood's slope and curvature."""
    if power == 0:
        return (target - total) ** 2 / 2, target - total, 1.0
    total = max(-_WIDEST_LOG, min(_WIDEST_LOG, total))
    rising, falling = 2 - power, power - 1
    expected = math.exp(rising * total)
    actual = target * math.exp(-falling * total) if falling else target
    loss = (expected - 1) / rising if rising else total
    loss += (actual - target) / falling if falling else -target * total
    return loss, actual - expected, rising * expected + falling * actual


@inner
def _weigh(targets: Targets, case: int, rules: Array, log_odds: Array, scratch: CaseScratch) -> float:
    """The loss of a case that meets these rules. Its `slopes` and `curvatures` go to the scratch."""
    totals, slopes = scratch.curvatures, scratch.slopes
    _add_up(rules, log_odds, totals)
    _write_target(targets, case, slopes)
    if targets.power != CLASSES:
        loss, slope, curvature = _of_number(totals[0], slopes[0], targets.power)
        precision = targets.numbers[case, 1]
        slopes[0], totals[0] = precision * slope, precision * curvature
        return precision * loss  # type: ignore[no-any-return]
    loss = _to_probabilities(totals, slopes)
    for output in range(len(totals)):
        slopes[output] -= totals[output]
        totals[output] *= 1.0 - totals[output]
    return loss


@kernel
def add_derivatives(
    met: Array,
    targets: Targets,
    weights: Array,
    log_odds: Array,
    large: float,
    scratch: CaseScratch,
    gradient: Array,
    hessian: Array,
    residuals: Array,
) -> float:
    """Returns the cases' loss under `log_odds` [outputs, rules].

    Adds the log likelihood's gradient to `gradient` [outputs, rules], and each output's own curvature to the
    lower triangles of `hessian` [outputs, rules, rules]. Unless it is empty, writes each case's share of
    those to `residuals` [cases, outputs, 2].

    Each case's terms are rounded to the last digit of `large`, so that their order need not matter.
    """
    loss, listed = 0.0, scratch.listed
    for case in range(len(met)):
        rules, weight = listed[: _list_met(met[case], listed)], weights[case]
        loss += weight * _weigh(targets, case, rules, log_odds, scratch) + large - large
        for output in range(len(log_odds)):
            slope = weight * scratch.slopes[output] + large - large
            curvature = weight * scratch.curvatures[output] + large - large
            if len(residuals):
                residuals[case, output, 0], residuals[case, output, 1] = slope, curvature
            for place in range(len(rules)):
                gradient[output, rules[place]] += slope
                row = hessian[output, rules[place]]
                for other in rules[: place + 1]:
                    row[other] += curvature
    return loss


@kernel
def add_overlaps(met: Array, residuals: Array, cases: Array, slopes: Array, overlaps: Array) -> None:
    """For a new rule that covers `cases`, add up what its gradient and its row of the Hessian would be.

    Those are `slopes` [outputs] and `overlaps` [outputs, rules].
    """
    for case in cases:
        own = met[case]
        for output in range(len(slopes)):
            slopes[output] += residuals[case, output, 0]
            curvature, row = residuals[case, output, 1], overlaps[output]
            for rule in range(len(own)):
                row[rule] += curvature * own[rule]


@kernel
def losses_of_meeting(
    met: Array, targets: Targets, log_odds: Array, rule: int, scratch: CaseScratch, losses: Array
) -> None:
    """Write how much more each case's loss is if it meets `rule` than if not. Changes `met[:, rule]`."""
    listed = scratch.listed
    for case in range(len(met)):
        met[case, rule] = 0
        if_not = _weigh(targets, case, listed[: _list_met(met[case], listed)], log_odds, scratch)
        met[case, rule] = 1
        losses[case] = (
            _weigh(targets, case, listed[: _list_met(met[case], listed)], log_odds, scratch) - if_not
        )
