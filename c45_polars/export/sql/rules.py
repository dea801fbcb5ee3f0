"""Rule sets, with a line for each rule."""

from collections.abc import Sequence

from c45_polars.export.sql.answers import Answer, Shares, class_columns, looked_up
from c45_polars.export.sql.branches import offsets
from c45_polars.export.sql.layout import Line, Lines, enclosed, indented, lines, stacked
from c45_polars.export.sql.steps import Items, Steps
from c45_polars.model.condition import Condition
from c45_polars.model.regions import rule_region
from c45_polars.model.rules import RuleSet
from c45_polars.model.words import value_text

_SPARE_COLUMNS = 400  # for the steps after the rules, with the most classes that are allowed


def _verdicts(steps: Steps, rules: RuleSet) -> list[str]:
    """For each rule, and then the default."""
    labels, confidences = steps.model.verdicts(rules)
    names = [value_text(steps.model.classes.labels[label]) for label in labels]
    pairs = zip(names[:-1], confidences, strict=False)
    return [*(f"{name}, confidence {confidence:.1%}" for name, confidence in pairs), f"default: {names[-1]}"]


def if_met(
    steps: Steps, rule: Sequence[Condition], value: int | str, remark: str = "", otherwise: str = "0"
) -> Line:
    region = rule_region(rule)
    return Line(
        f"CASE WHEN {steps.holds(region)} THEN {value} ELSE {otherwise} END", steps.remark(region, remark)
    )


def rule_flags(steps: Steps, rules: dict[str, Line]) -> dict[str, str]:
    """For each rule, what is 1 where it is met: a column, unless the engine cannot have so many."""
    if not rules or len(rules) > steps.room - _SPARE_COLUMNS:
        return {name: line.code for name, line in rules.items()}
    comment = "The rules: 1 if a row meets it, else 0."
    steps.add("c45_rules", comment, {name: [line] for name, line in rules.items()})
    return {name: name for name in rules}


def _ordered(steps: Steps, members: list[RuleSet], rule: bool) -> Answer:
    items: Items = {}
    shares: list[Shares] = []
    for trial, (rules, offset) in enumerate(zip(members, offsets(steps.model), strict=True), 1):
        *verdicts, default = _verdicts(steps, rules)
        whens = [
            Line(
                f"WHEN {steps.holds(region)} THEN {offset + place + 1}", steps.remark(region, verdicts[place])
            )
            for place, region in enumerate(map(rule_region, rules.conditions))
        ]
        last = offset + rules.size + 1
        case = [Line("CASE"), *indented([*whens, Line(f"ELSE {last}", default)]), Line("END")]
        items["c45_rule" if len(members) == 1 else f"c45_rule{trial}"] = (
            case if whens else [Line(str(last), default)]
        )
        shares.append(dict(enumerate(rules.outputs.dense(), offset + 1)))
    columns = steps.add("c45_rules", "The first rule that a row meets decides.", items)
    return Answer(looked_up(steps, "rule", columns, shares), f"s.{columns[0]}" if rule else None)


def _weighted(steps: Steps, flags: Sequence[str], weights: Sequence[float]) -> Lines:
    pairs = zip(flags, weights, strict=False)
    terms = [lines(f"{flag} * {steps.dialect.double(weight)}") for flag, weight in pairs if weight]
    return stacked(terms or [lines(steps.dialect.double(0.0))], "+")


def _voted(steps: Steps, rules: RuleSet, flags: list[str]) -> list[Lines]:
    """Each class's probability."""
    total, found = _weighted(steps, flags, rules.confidence.tolist()), []
    for shares in rules.outputs.dense().T:
        votes = _weighted(steps, flags, (shares * rules.confidence).tolist())
        default = steps.dialect.double(float(shares[-1]))
        found.append(
            [
                Line("COALESCE(("),
                *indented(votes),
                Line(") / NULLIF("),
                *indented(total),
                Line(f", 0), {default})"),
            ]
        )
    return found


def _strongest(rules: RuleSet, flags: list[str]) -> Lines:
    order = sorted(range(rules.size), key=lambda place: -rules.confidence[place])
    whens = lines(*(f"WHEN {flags[place]} = 1 THEN {place + 1}" for place in order))
    default = str(rules.size + 1)
    return (
        [Line("CASE"), *indented([*whens, Line(f"ELSE {default}")]), Line("END")] if whens else lines(default)
    )


def _voting(steps: Steps, members: list[RuleSet], rule: bool) -> Answer:
    written, names = {}, []
    for trial, rules in enumerate(members, 1):
        stem = "c45_rule" if len(members) == 1 else f"c45_trial{trial}_rule"
        names.append([f"{stem}{place + 1}" for place in range(rules.size)])
        for name, own, verdict in zip(names[-1], rules.conditions, _verdicts(steps, rules), strict=False):
            written[name] = if_met(steps, own, 1, verdict)
    flags = rule_flags(steps, written)
    own_flags = [[flags[name] for name in own] for own in names]
    voted = [_voted(steps, rules, own) for rules, own in zip(members, own_flags, strict=True)]
    means = [stacked(parts, "+") for parts in zip(*voted, strict=True)]
    comment = (
        "The rules that a row meets vote: the sum of their confidences times their shares of a class, "
        "over the sum of their confidences. The last number is the default, for a row that meets none."
    )
    if len(members) > 1:
        means = [enclosed("(", total, f") / {len(members)}") for total in means]
        comment += " The trials count equally."
    probabilities = class_columns(steps, "c45_p")
    items = dict(zip(probabilities, means, strict=True))
    if rule:
        items["c45_strongest"] = _strongest(members[0], own_flags[0])
    steps.add("c45_votes", comment, items)
    return Answer(probabilities, "s.c45_strongest" if rule else None)


def rules_answer(steps: Steps, members: list[RuleSet], rule: bool) -> Answer:
    return _ordered(steps, members, rule) if members[0].ordered else _voting(steps, members, rule)
