"""The leaves or rules behind each prediction."""

from functools import cache, partial

import numpy as np
import polars as pl

from c45_kernels.layout import TIE, Array
from c45_kernels.model.tree_routing import VISIT
from c45_polars.explain.tables import described, numbered
from c45_polars.model.combination import Link
from c45_polars.model.model import Model
from c45_polars.model.predictor import Batch
from c45_polars.model.scorecard import Scorecard
from c45_polars.model.task import Classification
from c45_polars.team import Team

MOST_EXPLAINED = 200_000_000  # lines


def _heaviest(batch: Batch, trial: int) -> Array:
    """Among equals, the lowest number. An empty branch has none: it comes last, and gives 0."""
    member = batch.model.members[trial]
    in_order = numbered(member)
    span = len(in_order) + 1
    priority = np.zeros(len(member.weight), np.int64)
    priority[in_order] = span - np.arange(1, span)
    best = np.zeros(batch.rows, np.int64)  # the weight, then the priority, as one integer
    for found in batch.visits(trial):
        weight = np.rint(found["weight"] / TIE).astype(np.int64)
        np.maximum.at(best, found["row"], weight * span + priority[found["node"]])
    return -best % span


def leaf_numbers(batch: Batch) -> Array:
    """int64 [rows], or [rows, members] for an ensemble."""
    with Team(batch.threads) as team:
        columns = team.map(lambda trial: _heaviest(batch, trial), range(len(batch.model.members)))
    return columns[0] if len(columns) == 1 else np.column_stack(columns)


class Explanation:
    """Made once for a table, and called with each of its batches."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._described = cache(partial(described, model))
        self.lines = len(model.members) if model.card is None else model.size + 1  # for a row, roughly

    def _frame(self, trial: int, visits: list[Array]) -> pl.DataFrame:
        model, member = self._model, self._model.members[trial]
        row, node, weight = (
            np.concatenate([part[name] for part in visits]) for name in ("row", "node", "weight")
        )
        if (
            model.training.ensemble and 0 < len(node) < member.size
        ):  # putting all its leaves into words would take long
            answering, about = described(model, trial, node)
        else:
            answering, about = self._described(trial)
        place = np.zeros(len(member.weight), np.int64)
        place[answering] = np.arange(len(answering))
        columns: dict[str, Array | pl.Series] = {"row": row.astype(np.int64), **about[place[node]].to_dict()}
        if model.averages and not isinstance(member, Scorecard):
            columns["weight"] = weight / len(model.members)
            for name, c in zip(model.classes.probability_names, model.classes.sorted_order, strict=True):
                columns[name] = member.outputs.of_class(c).take(node)
        return pl.DataFrame(columns)

    def _bases(self, rows: int) -> list[pl.DataFrame]:
        """Of a sum of trees: a line for each row and output."""
        model = self._model
        if not model.adds_amounts or model.leaves_answer:
            return []
        bases = model.combination.base
        lines = pl.DataFrame({"conditions": "base", "value": bases})
        if isinstance(model.task, Classification):
            labels = [model.combination.event] if model.combination.link is Link.LOGIT else range(len(bases))
            lines = lines.with_columns(label=model.task.values.gather(list(labels)))
        return [pl.DataFrame({"row": np.arange(rows)}).join(lines, how="cross", maintain_order="left_right")]

    def __call__(self, batch: Batch) -> pl.DataFrame:
        frames, size = [], 0
        for trial in range(len(self._model.members)):
            visits = [np.zeros(0, VISIT)]
            for found in batch.visits(trial):
                visits.append(found)
                size += len(found)
                if size > MOST_EXPLAINED:
                    raise ValueError(
                        f"the explanation has over {MOST_EXPLAINED:,} rows, which is the limit: ask for fewer"
                    )
            frames.append(self._frame(trial, visits))
        joined = pl.concat([*self._bases(batch.rows), *frames], how="diagonal").select(frames[0].columns)
        return joined if joined["row"].is_sorted() else joined.sort("row", maintain_order=True)
