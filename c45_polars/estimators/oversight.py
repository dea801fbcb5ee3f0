"""What a model needs to be signed off and monitored: reasons, effects and stability."""

from typing import Any

import numpy as np
import polars as pl

from c45_polars.data.target import checked_weights, class_numbers
from c45_polars.estimators.base import Estimator
from c45_polars.evaluation.stability import compared
from c45_polars.explain.contributions import Contributions, Reasons
from c45_polars.explain.effects import effects
from c45_polars.model.task import Regression


class Oversight(Estimator):
    def contributions(self, X: Any, *, pos_label: Any = None, top: int | None = None) -> pl.DataFrame:
        """Divide each prediction among the attributes.

        These are exact Shapley values. For C4.5's trees, a set of attributes is worth the probability with
        all the others unknown. A scorecard's are points, measured from the average training case. A rule
        set is refused: `explain` lists its rules. Those of a number add up to its prediction or, under a log
        link, to the log of its prediction for one unit of exposure.

        Parameters
        ----------
        X : table
            Of any kind that `fit` takes.
        pos_label : label, default=None
            The class whose probability or points are explained; by default, the rarest in training.
        top : int, default=None
            Keep only this many attributes for each row, and the base.

        Returns
        -------
        polars.DataFrame
            `row`, `attribute`, `value` (as text) and `contribution`, the largest in size first. Each row
            ends with the base, whose `attribute` is null. Without `top`, a row's lines sum to its
            probability, or to its points.

        Examples
        --------
        >>> import polars as pl
        >>> from c45_polars import C45Classifier
        >>> days = pl.DataFrame({"rain": [0, 1, 2, 7, 8, 9], "play": ["yes"] * 3 + ["no"] * 3})
        >>> model = C45Classifier().fit(days, "play")
        >>> model.contributions(pl.DataFrame({"rain": [1]}), pos_label="yes").rows()
        [(0, 'rain', '1', 0.5), (0, None, None, 0.5)]
        """
        reader = self._reader()
        return Contributions(reader, pos_label, top)(reader.batch(X))

    def reasons(self, X: Any, *, top: int | None = 4, pos_label: Any = None) -> pl.DataFrame:
        """List what pushes each row towards a class, or its number up, strongest first.

        Parameters
        ----------
        X : table
            Of any kind that `fit` takes.
        top : int or None, default=4
            The most reasons for a row.
        pos_label : label, default=None
            That class; by default, the rarest in training, or the one that a scorecard's points are for.

        Returns
        -------
        polars.DataFrame
            `row`, `rank`, `attribute`, `value` and `contribution`, which is above 0: on a scorecard with a
            `scale`, it is the points lost. A row that nothing pushes that way has no lines.

        Examples
        --------
        >>> import polars as pl
        >>> from c45_polars import C45Classifier
        >>> days = pl.DataFrame({"rain": [0, 1, 2, 7, 8, 9], "play": ["yes"] * 3 + ["no"] * 3})
        >>> model = C45Classifier().fit(days, "play")
        >>> model.reasons(pl.DataFrame({"rain": [1, 8]}), pos_label="no").rows()
        [(1, 1, 'rain', '8', 0.5)]
        """
        reader = self._reader()
        return Reasons(reader, pos_label, top)(reader.batch(X))

    def effects(self, X: Any, y: Any = None, *, pos_label: Any = None) -> pl.DataFrame:
        """Show which way each tested column moves the answer.

        Parameters
        ----------
        X : table
            Of any kind that `fit` takes. A column of weights named as in training is used.
        y : str or array-like, default=None
            The labels of `X`, or their column; by default, the one named as the target was, if it is there.
        pos_label : label, default=None
            The class that the figures speak of, as for `contributions`.

        Returns
        -------
        polars.DataFrame
            A row for each band of each column: `attribute`, `band`, `cases` and `effect`, the mean
            contribution. Labels add `observed`, the class's rate, and with two classes `woe` and `iv`.
            A column's information value is the sum of its bands' `iv`. For a number, `observed` is the mean
            for one unit of exposure, and a model with an exposure adds that.

        Examples
        --------
        >>> import polars as pl
        >>> from c45_polars import C45Classifier
        >>> days = pl.DataFrame({"rain": [0, 1, 2, 7, 8, 9], "play": ["yes"] * 3 + ["no"] * 3})
        >>> model = C45Classifier().fit(days, "play")
        >>> model.effects(days, pos_label="no").select("band", "effect", "observed").row(0)
        ('<= 0', -0.5, 0.0)
        """
        reader = self._reader()
        model, source = reader.model, reader.open(X, y if isinstance(y, str) else None)
        output = model.task.interest(pos_label)
        weight = model.training.weight_name if model.training.weight_name in source.names else None
        if y is None and model.task.target not in source.names:
            batch = reader.batch(source)
            weights = np.ones(batch.rows)
            if weight is not None:
                weights = checked_weights(source.read([weight])[0][0], weight, batch.rows, 0)
            return effects(batch, output, weights, None, self.n_jobs)
        rows, labels, weights = reader.labelled(source, model.task.target if y is None else y, weight)
        actual = labels.to_numpy()
        if not isinstance(model.task, Regression):
            actual = (class_numbers(labels, model.classes.labels) == output).astype(np.float64)
        return effects(reader.batch(rows), output, weights, actual, self.n_jobs)

    def stability(self, X: Any, *, reference: Any = None, by: str | None = None) -> pl.DataFrame:
        """Measure how far a table's scores and columns have moved. It needs no labels.

        Parameters
        ----------
        X : table
            Of any kind that `fit` takes. A LazyFrame, Parquet file or Arrow file is read in batches.
        reference : table, default=None
            What to compare it with; by default, the training data.
        by : str, default=None
            A column such as the month. The figures are then given for each of its values.

        Returns
        -------
        polars.DataFrame
            A row for the score, whose `column` is null, and one for each tested column: `psi`, `null_share`,
            `reference_null_share` and `outside_share` (new categories, or numbers past the range). An index
            under 0.1 is usually taken as stable, and one over 0.25 as a shift.

        Examples
        --------
        >>> import polars as pl
        >>> from c45_polars import C45Classifier
        >>> days = pl.DataFrame({"rain": [0, 1, 2, 7, 8, 9], "play": ["yes"] * 3 + ["no"] * 3})
        >>> model = C45Classifier().fit(days, "play")
        >>> model.stability(pl.DataFrame({"rain": [1, 20, None, None]})).drop("psi").row(1)
        ('rain', 0.5, 0.0, 0.25)
        """
        reader = self._reader()
        other = None if reference is None else reader.open(reference)
        return compared(reader, reader.open(X), other, by).frame()
