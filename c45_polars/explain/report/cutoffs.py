"""The report's table of cut-offs."""

import numpy as np
import polars as pl

from c45_polars.explain.card import total_text
from c45_polars.explain.numbers import percent
from c45_polars.explain.report.sheets import Sheet, figures
from c45_polars.model.model import Model

_SHOWN = (1, 2, 3, 5, 7.5, 10, 12.5, *range(15, 50, 5), *range(50, 101, 10))  # per cent of the cases
_PICKED = np.arange(1, 201) / 2  # those that a reader can pick


def _nearest(shares: pl.Series, wanted: np.typing.ArrayLike) -> list[int]:
    return sorted(set(np.abs(100 * shares.to_numpy()[:, None] - wanted).argmin(axis=0).tolist()))


def cutoff_sheet(model: Model, cutoffs: pl.DataFrame) -> Sheet:
    """Rows near some round shares are shown. The others are there to be picked."""
    if len(cutoffs) > len(_PICKED):
        cutoffs = cutoffs[_nearest(cutoffs["flagged_share"], _PICKED)]
    shown = range(len(cutoffs)) if len(cutoffs) <= len(_SHOWN) else _nearest(cutoffs["flagged_share"], _SHOWN)
    columns = [
        figures(
            "Chance from",
            cutoffs["probability"],
            lambda chance: percent(chance) if chance < 0.001 else f"{chance:.1%}",
        ),
        figures("Share flagged", cutoffs["flagged_share"], percent),
        figures("Share caught", cutoffs["caught_share"], percent, with_bars=True),
        figures("Rate among the flagged", cutoffs["flagged_rate"], percent),
        figures("Rate among the rest", cutoffs["passed_rate"], percent),
    ]
    if "points" in cutoffs:
        way = "at most" if cutoffs["points"][0] < cutoffs["points"][-1] else "at least"
        columns.insert(
            0, figures(f"Total, {way}", cutoffs["points"], lambda total: total_text(model, int(total)))
        )
    rows = [
        {"data-share": f"{100 * share:.4f}", "class": None if place in shown else "spare"}
        for place, share in enumerate(cutoffs["flagged_share"])
    ]
    return Sheet("cutoffs", columns, rows)
