"""What `evaluate` returns."""

from collections.abc import Callable
from copy import deepcopy
from functools import cached_property

import polars as pl

from c45_polars.evaluation.figures import Figures
from c45_polars.evaluation.printout import Block, as_html, as_text
from c45_polars.explain.text import size_text
from c45_polars.model.model import Model


class Evaluation:
    """How well a model does on a table. It prints as a report, and shows as tables in a notebook.

    Rates are those of the class of interest, and means are for one unit of exposure. Intervals are at 95%.

    Attributes
    ----------
    gains : polars.DataFrame
        About ten bands of cases, likeliest first: `band`, `cases`, `positives`, `rate`, `lift`,
        `cumulative_share` (of the cases) and `captured` (of the positives). A number has `mean` in place of
        `positives` and `rate`.
    calibration : polars.DataFrame
        The same bands: `cases`, `predicted`, `observed`, `observed_low` and `observed_high`. A quantile adds
        its `coverage`, with an interval.
    cutoffs : polars.DataFrame or None
        What comes of flagging the cases from each `probability` up (and a scorecard's `points`): the
        `flagged_share` of all cases, the `caught_share` of the positives, and the rates among the flagged
        and the rest, `flagged_rate` and `passed_rate`. None for a number.
    segments : polars.DataFrame
        A row for each leaf or rule: `trial`, `rule`, `conditions`, `training_share`, `training_rate`,
        `cases`, `share`, `rate`, `rate_low` and `rate_high`. A number has `training_mean`, and the columns
        of `calibration`, in place of the rates.
    """

    def __init__(
        self,
        model: Model,
        figures: Figures,
        *,
        gains: pl.DataFrame,
        calibration: pl.DataFrame,
        segments: Callable[[], pl.DataFrame],
        blocks: list[Block],
        cutoffs: pl.DataFrame | None = None,
        residuals: Callable[[], pl.DataFrame] | None = None,
    ) -> None:
        self._figures, self._segments, self._residuals = figures, segments, residuals
        self._blocks = [f"Size: {size_text(model)}", *blocks]
        self.gains, self.calibration, self.cutoffs = gains, calibration, cutoffs

    @cached_property
    def segments(self) -> pl.DataFrame:
        """Each leaf or rule's share and rate in training, beside those on this table."""
        return self._segments()

    def to_dict(self) -> Figures:
        """Give the figures as plain data.

        Returns
        -------
        dict
            What `c45 evaluate --json` prints under `test`. A figure that is undefined is None.

        Examples
        --------
        >>> import polars as pl
        >>> from c45_polars import C45Classifier
        >>> days = pl.DataFrame({"rain": [0, 1, 2, 7, 8, 9], "play": ["yes"] * 3 + ["no"] * 3})
        >>> C45Classifier().fit(days, "play").evaluate(days).to_dict()["ks"]
        1.0
        """
        return deepcopy(self._figures)

    def __repr__(self) -> str:
        return as_text(self._blocks)

    def _repr_html_(self) -> str:
        return as_html(self._blocks)


def residuals_of(evaluation: Evaluation) -> pl.DataFrame | None:
    """For the report, of a number."""
    return None if evaluation._residuals is None else evaluation._residuals()
