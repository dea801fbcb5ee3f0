"""Every way to read, see or run a fitted model."""

import os
from typing import Any

import polars as pl

from c45_polars.data.target import class_numbers
from c45_polars.estimators.decisions import Decisions
from c45_polars.evaluation.reporting import findings_of
from c45_polars.explain import dot, svg, tables
from c45_polars.explain.explanation import Explanation
from c45_polars.explain.plain_data import plain_data
from c45_polars.explain.report.page import report
from c45_polars.explain.summary import Summary
from c45_polars.explain.text import text_lines
from c45_polars.export import pmml
from c45_polars.export.expression.compiled import compiled_expression
from c45_polars.export.expression.native import native_expression
from c45_polars.export.onnx import onnx_bytes
from c45_polars.export.sql.query import sql
from c45_polars.model.interest import named_class, shown_class
from c45_polars.model.words import plain
from c45_polars.parameters.choices import Dialect, Unknowns


class Estimator(Decisions):
    """The base of the public classes."""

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
            table from their total to the probability.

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
        return "\n".join(text_lines(self._fitted, named_class(self._fitted, pos_label)))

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

    def _class_weighted(self) -> bool:
        return bool(self._fitted_parameters.get("class_weight"))

    def _counts_weighted(self) -> bool:
        """Whether `class_weight` cannot be taken out of the counts, as in a version 1 file."""
        return self._class_weighted() and self._fitted.given_weights is None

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
        return Summary(model, self._learner_text(), self._counts_weighted(), shown_class(model, pos_label))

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
        interest = named_class(model, pos_label)
        if X is None:
            if y is not None:
                raise ValueError("rules needs X to go with y")
            return tables.rules_table(model, interest=interest)
        scorer = self._scorer()
        source = scorer.open(X, y if isinstance(y, str) else None)
        if y is None and model.target not in source.names:
            return tables.rules_table(model, scorer.batch(source), interest=interest)
        source, labels, _ = scorer.labelled(source, model.target if y is None else y)
        return tables.rules_table(model, scorer.batch(source), class_numbers(labels, model.labels), interest)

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

        Examples
        --------
        >>> import polars as pl
        >>> from c45_polars import C45Classifier
        >>> days = pl.DataFrame({"rain": [0, 1, 2, 7, 8, 9], "play": ["yes"] * 3 + ["no"] * 3})
        >>> model = C45Classifier().fit(days, "play")
        >>> model.explain(pl.DataFrame({"rain": [1, 20]})).select("row", "conditions").rows()
        [(0, 'rain <= 2'), (1, 'rain > 2')]
        """
        return Explanation(self._fitted)(self._scorer().batch(X))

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
        return svg.svg(self._fitted, max_depth, shown_class(self._fitted, pos_label), self._counts_weighted())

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
        self, X: Any = None, y: Any = None, *, pos_label: Any = None, title: str | None = None
    ) -> str:
        """Write a report that can be sent: one offline page on what is predicted, how well, and why.

        Parameters
        ----------
        X : table, default=None
            Labelled cases to measure the model on, best ones that it has not seen. Without them, the report
            gives training figures, and says that they flatter.
        y : str or array-like, default=None
            The labels of `X`, or their column; by default, the one named as the target was.
        pos_label : label, default=None
            The class that the report speaks of; by default, the rarest in training.
        title : str, default=None
            The page's heading; by default, a question about the target.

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
        if X is None and y is not None:
            raise ValueError("to_html needs X to go with y")
        if isinstance(X, str | os.PathLike) and str(X).lower().endswith(".html"):
            raise ValueError(f"to_html takes a table and returns the page; write that text to {X} yourself")
        return report(
            model,
            findings_of(self._scorer(), X, y, pos_label),
            pos_label=pos_label,
            title=title,
            learner=self._learner_text(),
            class_weighted=self._class_weighted(),
        )

    def to_polars(self, proba: bool = False, *, native: bool = True) -> pl.Expr:
        """Write the model as a Polars expression, for lazy and streaming queries.

        Parameters
        ----------
        proba : bool, default=False
            Give a struct of the `p_<class>` fields, and not the label.
        native : bool, default=True
            Use only Polars' own operations. With False, the expression calls the kernels, which is about as
            quick as `predict`, but it runs only where this package is installed.

        Returns
        -------
        polars.Expr
            It is named `prediction`.

        Examples
        --------
        >>> import polars as pl
        >>> from c45_polars import C45Classifier
        >>> days = pl.DataFrame({"rain": [0, 1, 2, 7, 8, 9], "play": ["yes"] * 3 + ["no"] * 3})
        >>> model = C45Classifier().fit(days, "play")
        >>> pl.DataFrame({"rain": [1, 20]}).with_columns(model.to_polars()).rows()
        [(1, 'yes'), (20, 'no')]
        """
        if native:
            return native_expression(self._fitted, proba)
        return compiled_expression(self._scorer().predictor, proba, self.n_jobs)

    def to_sql(
        self, table: str, dialect: Dialect = "duckdb", *, unknowns: Unknowns = "blend", rule: bool = False
    ) -> str:
        """Write a query that predicts each row of a database table.

        Parameters
        ----------
        table : str
            The table's name. Dots separate a schema from a name, and each part is quoted.
        dialect : str, default="duckdb"
            The database that is to run it: "duckdb", "sqlite", "postgres", "mysql", "spark", "snowflake",
            "bigquery" or "tsql" (SQL Server).
        unknowns : {"blend", "null"}, default="blend"
            With "null", the query leaves out blending, and a row that would be blended gets nulls.
        rule : bool, default=False
            Whether to add the column `rule`, with the number that `apply` gives. Not for a scorecard or
            an ensemble.

        Returns
        -------
        str
            A SELECT of the table's columns, `prediction` and each `p_<class>`.

        Examples
        --------
        >>> import polars as pl
        >>> from c45_polars import C45Classifier
        >>> days = pl.DataFrame({"rain": [0, 1, 2, 7, 8, 9], "play": ["yes"] * 3 + ["no"] * 3})
        >>> model = C45Classifier().fit(days, "play")
        >>> '"weather"."days"' in model.to_sql("weather.days", dialect="postgres")
        True
        """
        return sql(self._fitted, table, dialect, unknowns, rule)

    def to_pmml(self) -> str:
        """Write the model as PMML 4.4.

        Returns
        -------
        str
            An XML document. Consumers agree with `predict` on complete rows, but differ on unknown values,
            unless the model is a scorecard.

        Raises
        ------
        ValueError
            For what PMML cannot state, such as voting rules.

        Examples
        --------
        >>> import polars as pl
        >>> from c45_polars import C45Classifier
        >>> days = pl.DataFrame({"rain": [0, 1, 2, 7, 8, 9], "play": ["yes"] * 3 + ["no"] * 3})
        >>> model = C45Classifier().fit(days, "play")
        >>> "<TreeModel" in model.to_pmml()
        True
        """
        return pmml.pmml(self._fitted)

    def to_onnx(self) -> bytes:
        """Write the model as ONNX. This needs the extra `onnx`.

        Returns
        -------
        bytes
            A model with a vector input for each tested column, by its name: text, or doubles with NaN for
            unknown. Dates are days since 1970, and other times microseconds. Its outputs are `prediction`
            and `probabilities`, which are doubles in the order of `classes_`.

        Raises
        ------
        ValueError
            For what ONNX cannot hold, such as whole-number thresholds beyond 2^53.

        Examples
        --------
        >>> import numpy as np, onnxruntime, polars as pl
        >>> from c45_polars import C45Classifier
        >>> days = pl.DataFrame({"rain": [0, 1, 2, 7, 8, 9], "play": ["yes"] * 3 + ["no"] * 3})
        >>> session = onnxruntime.InferenceSession(C45Classifier().fit(days, "play").to_onnx())
        >>> session.run(["probabilities"], {"rain": np.array([1.0, np.nan])})[0].tolist()
        [[0.0, 1.0], [0.5, 0.5]]
        """
        return onnx_bytes(self._fitted)
