"""Every way to read or see a fitted model."""

import os
from typing import Any

import polars as pl

from c45_kernels.layout import Array
from c45_polars.data.target import class_numbers
from c45_polars.estimators.base import Estimator
from c45_polars.evaluation.reporting import findings_of
from c45_polars.explain import dot, svg, tables
from c45_polars.explain.explanation import Explanation, leaf_numbers
from c45_polars.explain.plain_data import plain_data
from c45_polars.explain.report.page import report
from c45_polars.explain.summary import Summary
from c45_polars.explain.text import text_lines
from c45_polars.model.task import Regression
from c45_polars.model.words import plain


class Views(Estimator):
    def to_text(self, *, pos_label: Any = None) -> str:
        """Write the model as C4.5 prints it.

        Parameters
        ----------
        pos_label : label, default=None
            Give this class's rate and lift at each node or rule, in place of (cases/errors).

        Returns
        -------
        str
            The tree or rules, with (cases/errors) on the training data. A scorecard has its points, and a
            table from their total to the probability. A number's leaves and rules have their cases' mean.

        Examples
        --------
        >>> import polars as pl
        >>> from c45_polars import C45Classifier
        >>> days = pl.DataFrame({"rain": [0, 1, 2, 7, 8, 9], "play": ["yes"] * 3 + ["no"] * 3})
        >>> model = C45Classifier().fit(days, "play")
        >>> print(model.to_text())
        rain <= 2: yes (3)
        rain > 2: no (3)
        """
        return "\n".join(text_lines(self._fitted, self._fitted.task.named(pos_label)))

    def to_dict(self) -> dict[str, Any]:
        """Give the model as plain dictionaries and lists.

        Returns
        -------
        dict
            A tree's root. A node has `label`, `weight` and `counts`; a test adds `attribute`, `children`,
            and `threshold` or `values`. Rules are under `rules` and `default`, and a boosted model's
            members under `trials`. A scorecard has `base` and `rules`, with `points` by class; each of its
            conditions ends in whether an unknown value meets it.

        Examples
        --------
        >>> import polars as pl
        >>> from c45_polars import C45Classifier
        >>> days = pl.DataFrame({"rain": [0, 1, 2, 7, 8, 9], "play": ["yes"] * 3 + ["no"] * 3})
        >>> model = C45Classifier().fit(days, "play")
        >>> root = model.to_dict()
        >>> root["attribute"], root["threshold"]
        ('rain', 2)
        """
        return plain_data(self._fitted)

    def _learner_text(self) -> str:
        """The constructor's call, as it was when the model was fitted."""
        defaults, used = self._defaults(), self._fitted_parameters
        changed = [f"{name}={value!r}" for name, value in used.items() if value != defaults[name]]
        return plain(f"{type(self).__name__}({', '.join(changed)})")

    def describe(self, *, pos_label: Any = None) -> Summary:
        """Sum up the data, the model's size, and its main attributes and groups.

        Parameters
        ----------
        pos_label : label, default=None
            The class whose rates are given; by default the rarer of two, or each of several.

        Returns
        -------
        Summary
            One page: text in a terminal, HTML in a notebook.

        Examples
        --------
        >>> import polars as pl
        >>> from c45_polars import C45Classifier
        >>> days = pl.DataFrame({"rain": [0, 1, 2, 7, 8, 9], "play": ["yes"] * 3 + ["no"] * 3})
        >>> model = C45Classifier().fit(days, "play")
        >>> print(model.describe())  # doctest: +ELLIPSIS
        Model
          Predicts  play, with a tree of 2 leaves
        ...
        """
        model = self._fitted
        return Summary(model, self._learner_text(), model.task.shown(pos_label))

    def _repr_mimebundle_(self, **arguments: Any) -> dict[str, str]:
        if not self.__sklearn_is_fitted__():
            return dict(super()._repr_mimebundle_(**arguments))
        return {"text/plain": repr(self), "text/html": self.describe()._repr_html_()}

    def rules(self, X: Any = None, y: Any = None, *, pos_label: Any = None) -> pl.DataFrame:
        """List the leaves or rules, with their figures on the training data or on another table.

        Parameters
        ----------
        X : table, default=None
            Count this table's cases, and not those of training.
        y : str or array-like, default=None
            The labels of `X`, or their column; by default, the one named as the target was. Without labels,
            only `cases` is counted.
        pos_label : label, default=None
            Add this class's `rate`, and each leaf or rule's `share` of all the cases.

        Returns
        -------
        polars.DataFrame
            A row for each leaf or rule: `trial`, `rule`, `conditions`, `label`, `cases`, `errors`,
            `confidence` and `lift`. A scorecard adds `points` or `points_<class>`, and ends with its base.
            For a number, `conditions` are followed by a tree's `prediction`, a boosted tree's `value` or a
            scorecard's `amount` or `factor`, and then `cases`, `mean`, and `spread` or `exposure`.

        Examples
        --------
        >>> import polars as pl
        >>> from c45_polars import C45Classifier
        >>> days = pl.DataFrame({"rain": [0, 1, 2, 7, 8, 9], "play": ["yes"] * 3 + ["no"] * 3})
        >>> model = C45Classifier().fit(days, "play")
        >>> model.rules().select("conditions", "label", "cases").rows()
        [('rain <= 2', 'yes', 3.0), ('rain > 2', 'no', 3.0)]
        """
        model = self._fitted
        interest = model.task.named(pos_label)
        if X is None:
            if y is not None:
                raise ValueError("rules needs X to go with y")
            return tables.rules_table(model, interest=interest)
        reader = self._reader()
        source = reader.open(X, y if isinstance(y, str) else None)
        if y is None and model.task.target not in source.names:
            return tables.rules_table(model, reader.batch(source), interest=interest)
        source, labels, _ = reader.labelled(source, model.task.target if y is None else y)
        actual = (
            labels.to_numpy()
            if isinstance(model.task, Regression)
            else class_numbers(labels, model.classes.labels)
        )
        return tables.rules_table(model, reader.batch(source), actual, interest)

    def explain(self, X: Any) -> pl.DataFrame:
        """List the leaves or rules behind each prediction.

        Parameters
        ----------
        X : table
            Of any kind that `fit` takes. Columns match by name, or by position where either side has no
            names.

        Returns
        -------
        polars.DataFrame
            `row`, `trial`, `rule`, `conditions`, `label`, `weight` and `p_<class>`. Over a row's lines,
            `weight` times `p_<class>` sums to `predict_proba`. In place of those two, a scorecard has
            `points` or `points_<class>`, on a line for the base and one for each rule that the row meets.
            For a number, the last column is `prediction`, `value`, `amount` or `factor`, as in `rules`.

        Examples
        --------
        >>> import polars as pl
        >>> from c45_polars import C45Classifier
        >>> days = pl.DataFrame({"rain": [0, 1, 2, 7, 8, 9], "play": ["yes"] * 3 + ["no"] * 3})
        >>> model = C45Classifier().fit(days, "play")
        >>> model.explain(pl.DataFrame({"rain": [1, 20]})).select("row", "conditions").rows()
        [(0, 'rain <= 2'), (1, 'rain > 2')]
        """
        return Explanation(self._fitted)(self._reader().batch(X))

    def to_svg(self, *, max_depth: int | None = 4, pos_label: Any = None) -> str:
        """Draw the model, without Graphviz.

        Parameters
        ----------
        max_depth : int or None, default=4
            The levels of a tree to show. None shows them all, and every rule and trial too.
        pos_label : label, default=None
            The class whose rates are drawn; by default the rarer of two, or the mix of several.

        Returns
        -------
        str
            An SVG picture.

        Examples
        --------
        >>> import polars as pl
        >>> from c45_polars import C45Classifier
        >>> days = pl.DataFrame({"rain": [0, 1, 2, 7, 8, 9], "play": ["yes"] * 3 + ["no"] * 3})
        >>> model = C45Classifier().fit(days, "play")
        >>> model.to_svg()[:4]
        '<svg'
        """
        return svg.svg(self._fitted, max_depth, self._fitted.task.shown(pos_label))

    def to_dot(self, *, max_depth: int | None = None) -> str:
        """Write the model for Graphviz.

        Parameters
        ----------
        max_depth : int, default=None
            The levels to show; None for all.

        Returns
        -------
        str
            A graph in the DOT language. Of a large forest it has the first trees, and says so.

        Examples
        --------
        >>> import polars as pl
        >>> from c45_polars import C45Classifier
        >>> days = pl.DataFrame({"rain": [0, 1, 2, 7, 8, 9], "play": ["yes"] * 3 + ["no"] * 3})
        >>> model = C45Classifier().fit(days, "play")
        >>> model.to_dot().split()[0]
        'digraph'
        """
        return dot.dot(self._fitted, max_depth)

    def to_html(
        self,
        X: Any = None,
        y: Any = None,
        *,
        pos_label: Any = None,
        title: str | None = None,
        by: str | None = None,
    ) -> str:
        """Write a report that can be sent: one offline page on what is predicted, how well, and why.

        Parameters
        ----------
        X : table, default=None
            Labelled cases to measure the model on, best ones that it has not seen. Without them, the report
            gives training figures, and says that they flatter. For a table without labels, it says what has
            moved since training.
        y : str or array-like, default=None
            The labels of `X`, or their column; by default, the one named as the target was.
        pos_label : label, default=None
            The class that the report speaks of; by default, the rarest in training.
        title : str, default=None
            The page's heading; by default, it names the target.
        by : str, default=None
            A column of `X` such as the month, to show since when things have moved.

        Returns
        -------
        str
            An HTML document, to be saved as UTF-8.

        Examples
        --------
        >>> import polars as pl
        >>> from c45_polars import C45Classifier
        >>> days = pl.DataFrame({"rain": [0, 1, 2, 7, 8, 9], "play": ["yes"] * 3 + ["no"] * 3})
        >>> model = C45Classifier().fit(days, "play")
        >>> "<h1>Rainy days</h1>" in model.to_html(title="Rainy days")
        True
        """
        model = self._fitted
        if X is None and (y is not None or by is not None):
            raise ValueError(f"to_html needs X to go with {'by' if y is None else 'y'}")
        if isinstance(X, str | os.PathLike) and str(X).lower().endswith(".html"):
            raise ValueError(f"to_html takes a table and returns the page; write that text to {X} yourself")
        return report(
            model,
            findings_of(self._reader(), X, y, pos_label, by),
            pos_label=pos_label,
            title=title,
            learner=self._learner_text(),
        )

    def apply(self, X: Any) -> Array:
        """Find each row's leaf or rule, by its number in `rules()`.

        Parameters
        ----------
        X : table
            Of any kind that `fit` takes.

        Returns
        -------
        ndarray of shape (rows,), or (rows, trials) for an ensemble
            Where a row reaches several, the heaviest, and the first among equals. A category with no
            branch gives 0. A scorecard is refused, because its rules add up.

        Examples
        --------
        >>> import polars as pl
        >>> from c45_polars import C45Classifier
        >>> days = pl.DataFrame({"rain": [0, 1, 2, 7, 8, 9], "play": ["yes"] * 3 + ["no"] * 3})
        >>> C45Classifier().fit(days, "play").apply(pl.DataFrame({"rain": [20, 1]})).tolist()
        [2, 1]
        """
        if self._fitted.card is not None:
            raise ValueError("no one rule of a scorecard decides: explain lists all that each row meets")
        return leaf_numbers(self._reader().batch(X))
