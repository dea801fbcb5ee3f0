"""The report's tables of leaves or rules: all, those that matter most, and those that have changed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from c45_polars.explain.card_view import CardView
from c45_polars.explain.groups import top_groups, training_groups, with_complements
from c45_polars.explain.intervals import Z
from c45_polars.explain.numbers import percent, times, whole
from c45_polars.explain.rates import Measure, answers_of, has_answers, measure_of, verdict_texts
from c45_polars.explain.report.findings import Quality
from c45_polars.explain.report.sheets import Cell, Column, Sheet, figures, intervals, words
from c45_polars.explain.tables import numbered, rules_table
from c45_polars.model.model import Model
from c45_polars.model.rules import RuleSet
from c45_polars.model.task import Regression
from c45_polars.model.tree import Tree

MOST_RULES = 1000  # that are listed; with more, the page would be slow to open
_TOP_GROUPS = 5
_PRINTED_LINES, _LINE = 130, 45  # of the rules on paper, about three sheets; and the characters in a line
_NAMES = {
    "observed": "rate",
    "observed_low": "low",
    "observed_high": "high",
    "rate_low": "low",
    "rate_high": "high",
}


@dataclass(frozen=True)
class Rules:
    """Of a model of one member."""

    model: Model
    interest: int
    quality: Quality | None
    card: CardView | None

    @cached_property
    def measure(self) -> Measure:
        return measure_of(self.model, self.interest)

    @property
    def is_measured(self) -> bool:
        return self.quality is not None and self.quality.is_new

    @property
    def word(self) -> str:
        return "Leaf" if self.model.trees else "Rule"

    @cached_property
    def groups(self) -> pl.DataFrame:
        """In the order of their numbers, with the figures of the measured table if there is one."""
        member = self.model.members[0]
        groups = training_groups(self.model, rules_table(self.model), self.interest)
        groups = groups.with_columns(row=numbered(member), training_cases="cases", training_rate="rate")
        if self.quality is None or self.quality.segments is None or not self.is_measured:
            return groups
        now = self.quality.segments.select(pl.exclude("trial", "rule", "conditions", "^training_.*$"))
        return groups.with_columns(now.rename(_NAMES, strict=False))

    @cached_property
    def overall(self) -> float:
        """The rate among the cases that the groups' rates are from."""
        if self.quality is None or not self.is_measured:
            return self.measure.overall
        found = self.quality.figures
        if "mean" in found:
            return float(found["mean"])
        label = self.model.classes.labels[self.interest]
        return float(next(own["cases"] for own in found["classes"] if own["label"] == label) / found["cases"])

    def _rate_heading(self, is_measured: bool) -> str:
        heading = f"{'Measured' if is_measured else 'Training'} {self.measure.heading.lower()}"
        return f"{heading} of \u201c{self.measure.label}\u201d" if self.model.answer_width > 2 else heading

    def _rate_columns(self, groups: pl.DataFrame, with_bars: bool, with_interval: bool) -> list[Column]:
        columns = [
            figures(self._rate_heading(self.is_measured), groups["rate"], self.measure.text, with_bars)
        ]
        if with_interval and groups["low"].null_count() < len(groups):
            columns.append(intervals(groups["low"], groups["high"], self.measure.text))
        if self.measure.has_lift and self.overall:
            columns.append(figures("Lift", groups["rate"] / self.overall, times))
        return columns

    def _size_columns(self, groups: pl.DataFrame) -> list[Column]:
        columns = [figures("Cases", groups["cases"], whole), figures("Share", groups["share"], percent)]
        return (
            columns
            if "exposure" not in groups
            else [columns[0], figures("Exposure", groups["exposure"], whole)]
        )

    def top(self) -> Sheet | None:
        groups = with_complements(self.model, self.groups.drop("row"))
        if isinstance(self.model.task, Regression):
            highest, lowest = (
                top_groups(groups, _TOP_GROUPS - 2, self.overall, side) for side in (False, True)
            )
            chosen = pl.concat([highest, lowest.reverse()])
        else:
            chosen = top_groups(groups, _TOP_GROUPS, self.overall)
        columns = [words("Group", chosen["conditions"], wide=True), *self._rate_columns(chosen, True, True)]
        return Sheet("top", [*columns, *self._size_columns(chosen)]) if len(chosen) else None

    def _answer_columns(self, rows: list[int]) -> list[Column]:
        """What the model itself gives at these nodes or rules."""
        model, member = self.model, self.model.members[0]
        if (card := self.card) is not None:
            sizes = card.sizes[:-1]
            bars = np.append(
                sizes / (np.abs(sizes).max(initial=0) or 1), np.zeros((1, sizes.shape[1])), axis=0
            )
            return [
                Column(
                    heading,
                    [
                        Cell(
                            texts[row], card.sizes[row, place], bars[row, 0] if len(card.texts) == 1 else None
                        )
                        for row in rows
                    ],
                    "signed against" if card.is_against else "signed",
                )
                for place, (heading, texts) in enumerate(zip(card.headings, card.texts, strict=True))
            ]
        if isinstance(model.task, Regression):
            return [figures("Predicts", answers_of(model, 0)[rows].tolist(), self.measure.text)]
        verdicts = verdict_texts(model, member)
        columns = [words("Predicts", (verdicts[row] for row in rows))]
        if isinstance(member, RuleSet) and not has_answers(model):
            return [
                *columns,
                figures(
                    "Vote",
                    [None if row == member.size else member.confidence[row] for row in rows],
                    "{:.2f}".format,
                ),
            ]
        if model.answer_width > 2:
            columns.append(
                figures("Chance of that", answers_of(model, model.labels_of(member))[rows].tolist(), percent)
            )
        chances = answers_of(model, self.interest)[rows].tolist()
        return [*columns, figures(f"Chance of \u201c{self.measure.label}\u201d", chances, percent)]

    def listed(self) -> Sheet:
        """The largest, in order; a scorecard's base is first. On paper, there is room for fewer."""
        member = self.model.members[0]
        by_size = self.groups.sort("training_cases", descending=True, maintain_order=True).head(MOST_RULES)
        lines = (pl.col("conditions").str.len_chars() // _LINE + 1.5).cum_sum()
        groups = by_size.with_columns(printed=(lines <= _PRINTED_LINES) | (self.card is not None))
        is_last = pl.lit(False) if isinstance(member, Tree) else pl.col("row") == member.size
        groups = groups.with_columns(rule=pl.when(~is_last).then("rule"), is_last=is_last)
        groups = groups.sort("rule", nulls_last=self.card is None)
        other = "Base: every case starts here" if self.card else "The default: no rule is met"
        columns = [
            Column(self.word, [Cell(str(rule or ""), rule) for rule in groups["rule"]]),
            words(
                "If",
                (other if last else text for text, last in groups.select("conditions", "is_last").rows()),
                wide=True,
            ),
            *self._answer_columns(groups["row"].to_list()),
            *self._rate_columns(groups, self.card is None and not self.is_measured, self.is_measured),
        ]
        if "coverage" in groups:
            columns.append(figures("At or below", groups["coverage"], percent))
        if self.is_measured:
            columns.append(figures(self._rate_heading(False), groups["training_rate"], self.measure.text))
        rows = [
            {
                "data-rule": rule or "",
                "class": "base" if last and self.card else None if printed else "screen",
            }
            for rule, last, printed in groups.select("rule", "is_last", "printed").rows()
        ]
        return Sheet("rules", [*columns, *self._size_columns(groups)[: 1 if self.is_measured else 2]], rows)

    def departures(self) -> tuple[int, int, Sheet]:
        """Of the groups with measured cases: how many, how many have departed, and the largest."""
        rate, cases = pl.col("rate"), pl.col("cases")
        if isinstance(self.model.task, Regression):
            name, heading, text = "predicted", "Predicted", self.measure.text
            tested = self.groups.drop_nulls("low")
            has_departed = ~pl.col("predicted").is_between("low", "high")
            if (quantile := self.model.task.loss.quantile) is not None:
                tested = self.groups.drop_nulls("coverage")
                tested = tested.with_columns(
                    predicted=quantile, rate="coverage", low="coverage_low", high="coverage_high"
                )
                heading, text = "Aim", percent
        else:  # the test of two proportions
            name, heading, text = "training_rate", self._rate_heading(False), percent
            then, before = pl.col("training_rate"), pl.col("training_cases")
            tested, pooled = (
                self.groups.filter(cases > 0, before > 0),
                (rate * cases + then * before) / (cases + before),
            )
            has_departed = (rate - then) ** 2 > Z**2 * (
                pooled * (1 - pooled) * (1 / cases + 1 / before)
            ).clip(0)
        if self.card is not None:  # its base is no segment
            tested = tested.filter(pl.col("rule") <= self.model.size)
        departed = tested.filter(has_departed)
        largest = departed.sort("cases", descending=True, maintain_order=True).head(_TOP_GROUPS)
        columns = [
            words("The largest of those", largest["conditions"], wide=True),
            figures(heading, largest[name], text),
            figures("At or below" if heading == "Aim" else self._rate_heading(True), largest["rate"], text),
            intervals(largest["low"], largest["high"], text),
            figures("Cases", largest["cases"], whole),
        ]
        return len(tested), len(departed), Sheet("departed", columns)
