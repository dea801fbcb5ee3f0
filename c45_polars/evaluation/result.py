"""What `evaluate` returns."""

from copy import deepcopy
from functools import cached_property

import numpy as np
import polars as pl
from scipy.special import expit

from c45_polars.evaluation.bands import bands_of, calibration_table, cutoffs_table, gains_table
from c45_polars.evaluation.figures import Figures, all_figures
from c45_polars.evaluation.predictions import Predictions
from c45_polars.evaluation.printout import Block, as_html, as_text, figure_blocks, gains_blocks
from c45_polars.evaluation.segments import SegmentCases, segments_table
from c45_polars.evaluation.stability import stability_index
from c45_polars.explain.tables import listed_part
from c45_polars.explain.text import size_text
from c45_polars.model.banding import profile_of
from c45_polars.model.model import Model


def _score_stability(model: Model, predictions: Predictions) -> float | None:
    """With several classes, that of the probability that has moved most."""
    profile, indices = profile_of(model), []
    if profile is None:
        return None
    for label, spread in profile.scores.items():
        scores = predictions.scores_of(model.classes.labels[label])
        log_odds, weights, squares = (scores[name].to_numpy() for name in ("log_odds", "weight", "squares"))
        in_bands = np.bincount(spread.bands.of(expit(log_odds)), weights, len(spread.bands))
        indices.append(stability_index(spread, profile, in_bands, weights.sum() ** 2 / squares.sum()))
    return max(indices, default=None)


class Evaluation:
    """How well a model does on a table. It prints as a report, and shows as tables in a notebook.

    Rates are those of the class of interest, and intervals are Wilson's at 95%.

    Attributes
    ----------
    gains : polars.DataFrame
        About ten bands of cases, likeliest first: `band`, `cases`, `positives`, `rate`, `lift`,
        `cumulative_share` (of the cases) and `captured` (of the positives).
    calibration : polars.DataFrame
        The same bands: `cases`, `predicted`, `observed`, `observed_low` and `observed_high`.
    cutoffs : polars.DataFrame
        What comes of flagging the cases from each `probability` up (and a scorecard's `points`): the
        `flagged_share` of all cases, the `caught_share` of the positives, and the rates among the flagged
        and the rest, `flagged_rate` and `passed_rate`.
    segments : polars.DataFrame
        A row for each leaf or rule: `trial`, `rule`, `conditions`, `training_share`, `training_rate`,
        `cases`, `share`, `rate`, `rate_low` and `rate_high`.
    """

    def __init__(
        self, model: Model, interest: int, predictions: Predictions, segment_cases: list[SegmentCases]
    ) -> None:
        self._model, self._interest, self._segment_cases = model, interest, segment_cases
        self._figures = all_figures(predictions, model, interest)
        self._figures["psi"] = _score_stability(model, predictions)
        scores = predictions.scores_of(model.classes.labels[interest])
        bands = bands_of(scores)
        self.cutoffs = cutoffs_table(scores, model, interest)
        self.gains = gains_table(bands)
        self.calibration = calibration_table(bands)

    @cached_property
    def segments(self) -> pl.DataFrame:
        """Each leaf or rule's share and rate in training, beside those on this table."""
        return segments_table(self._model, self._interest, self._segment_cases)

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

    def _blocks(self) -> list[Block]:
        return [
            f"Size: {size_text(self._model)}",
            *figure_blocks("Errors", self._figures),
            *gains_blocks(self._figures["pos_label"], self.gains, self.calibration),
        ]

    def __repr__(self) -> str:
        return as_text(self._blocks())

    def _repr_html_(self) -> str:
        return as_html(self._blocks())


def listed_segments(evaluation: Evaluation) -> pl.DataFrame:
    """The `segments` of the members that a report lists."""
    listed = listed_part(evaluation._model)
    return segments_table(listed, evaluation._interest, evaluation._segment_cases[: len(listed.members)])
