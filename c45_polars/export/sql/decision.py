"""From a row's probabilities to its class."""

from c45_kernels.layout import TIE
from c45_polars.export.sql.answers import Answer, class_columns
from c45_polars.export.sql.layout import Line, Lines, chained, indented, lines
from c45_polars.export.sql.steps import Steps
from c45_polars.model.words import value_text


def _scores(steps: Steps, probabilities: list[str]) -> list[str]:
    """As `Classification.scores`, but for a constant."""
    model, double = steps.model, steps.dialect.double
    if model.classes.costs is None:
        return probabilities
    totals = [
        [f"{probabilities[actual]} * {double(float(own[actual]))}" for actual in own.nonzero()[0]]
        for own in model.classes.savings.T
    ]
    sums = [lines(chained(terms or [double(0.0)], "+")) for terms in totals]
    comment = "What each prediction is expected to save, against the median cost, in units of the highest."
    return steps.add("c45_costs", comment, dict(zip(class_columns(steps, "c45_saving"), sums, strict=True)))


def decision(steps: Steps, answer: Answer) -> tuple[str, Lines]:
    """How the class is chosen, in words and as an expression."""
    model, dialect = steps.model, steps.dialect
    labels = [dialect.label(label, model.classes.values.dtype) for label in model.classes.labels]
    tie, whens = dialect.double(TIE), []
    if (cutoff := model.classes.cutoff) is not None:
        least = dialect.double(float(cutoff.probability))
        whens.append(f"WHEN s.{answer.values[cutoff.label]} >= {least} - {tie} THEN {labels[cutoff.label]}")
        name, last = value_text(model.classes.labels[cutoff.label]), labels[1 - cutoff.label]
        how = f"The prediction is {name} from a probability of {cutoff.probability:g} up."
    else:
        scores, last = [f"s.{name}" for name in _scores(steps, answer.values)], labels[-1]
        for c, label in enumerate(labels[:-1]):  # an earlier class has lost, so only later ones can be higher
            rivals = scores[-1] if c == len(labels) - 2 else dialect.highest(scores[c + 1 :])
            whens.append(f"WHEN {scores[c]} >= {rivals} - {tie} THEN {label}")
        best = "the likeliest class" if model.classes.costs is None else "the class of least expected cost"
        how = f"The prediction is {best}. Of classes that tie, the first below wins."
    if answer.may_be_null:
        whens.insert(0, f"WHEN s.{answer.values[0]} IS NULL THEN NULL")
    if not whens:
        return how, lines(last)
    return how, [Line("CASE"), *indented(lines(*whens, f"ELSE {last}")), Line("END")]
