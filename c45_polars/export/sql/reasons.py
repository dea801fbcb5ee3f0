"""A scorecard's reasons, as `reasons` gives them."""

from c45_polars.export.sql.layout import Line, Lines, chained, indented, lines, stacked
from c45_polars.export.sql.rules import if_met
from c45_polars.export.sql.steps import Items, Steps
from c45_polars.model.card_shares import LEAST_REASON, SharedRule, quadrature, reason_rules
from c45_polars.model.scorecard import Scorecard
from c45_polars.model.words import plain

MOST_COLUMNS = 100  # ranking them takes the square of this


def _credit(steps: Steps, rule: SharedRule, place: int, met: list[str]) -> str:
    """As `SharedRule.credit`."""
    double = steps.dialect.double
    own = f"{double(rule.points)} * ({met[place]} - {double(rule.shares[place])})"
    if len(met) == 1:
        return own
    terms = []
    for chance, weight in quadrature(len(met)):
        others = [
            f"({double(share * (1 - chance))} + {double(chance)} * {met[other]})"
            for other, share in enumerate(rule.shares)
            if other != place
        ]
        terms.append(" * ".join([double(weight), *others]))
    return f"{own} * ({' + '.join(terms)})"


def _contributions(steps: Steps, card: Scorecard) -> list[str]:
    """A column of the query for each tested one."""
    flags: Items = {}
    terms: dict[str, list[Lines]] = {name: [] for name in steps.model.tested_columns}
    for number, rule in enumerate(reason_rules(steps.model, card), 1):
        met = [f"c45_met{number}_{place + 1}" for place in range(len(rule.columns))]
        for place, name in enumerate(rule.columns):
            flags[met[place]] = [if_met(steps, rule.conditions[place], 1)]
            terms[name].append([Line(_credit(steps, rule, place, met), f"{plain(name)}, rule {number}")])
    steps.add("c45_met", "For each rule and column: 1 if a row meets its conditions on it, else 0.", flags)
    items = {f"c45_push{place}": stacked(own, "+") for place, own in enumerate(terms.values(), 1)}
    comment = "How far each column pushes a row from the average training case: its Shapley value."
    return steps.add("c45_pushes", comment, items)


def _ranks(steps: Steps, pushes: list[str]) -> list[str]:
    least, items = steps.dialect.double(LEAST_REASON * steps.model.unit), {}
    for place, own in enumerate(pushes):
        ahead = [f"{other} >= {own} - {least}" for other in pushes[:place]]
        ahead += [f"{other} > {own} + {least}" for other in pushes[place + 1 :]]
        count = chained(["1", *(f"CASE WHEN {test} THEN 1 ELSE 0 END" for test in ahead)], "+")
        items[f"c45_rank{place + 1}"] = lines(f"CASE WHEN {own} > {least} THEN {count} ELSE 0 END")
    return steps.add(
        "c45_ranks", "Those that push the right way are ranked, the earlier first if equal.", items
    )


def reason_outputs(steps: Steps, card: Scorecard, count: int) -> Items:
    names = [steps.dialect.identifier(f"reason_{rank}") for rank in range(1, count + 1)]
    columns = steps.model.tested_columns
    if not columns or not count:
        return dict.fromkeys(names, lines("NULLIF('', '')"))
    if len(columns) > MOST_COLUMNS:
        raise ValueError(
            f"the card tests {len(columns):,} columns, and the limit for reasons is {MOST_COLUMNS}"
        )
    ranks, outputs = _ranks(steps, _contributions(steps, card)), {}
    for rank, name in enumerate(names, 1):
        pairs = zip(ranks, columns, strict=True)
        whens = lines(*(f"WHEN s.{own} = {rank} THEN {steps.dialect.text(column)}" for own, column in pairs))
        outputs[name] = [Line("CASE"), *indented(whens), Line("END")]
    return outputs
