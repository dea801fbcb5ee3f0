"""Every way to run a fitted model elsewhere."""

import polars as pl

from c45_polars.estimators.base import Estimator
from c45_polars.export.expression.compiled import compiled_expression
from c45_polars.export.expression.native import native_expression
from c45_polars.export.onnx import onnx_bytes
from c45_polars.export.pmml.document import pmml
from c45_polars.export.sql.query import sql
from c45_polars.parameters.choices import Dialect, Unknowns


class Exports(Estimator):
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
        return compiled_expression(self._reader().predictor, proba, self.n_jobs)

    def to_sql(
        self,
        table: str,
        dialect: Dialect = "duckdb",
        *,
        unknowns: Unknowns = "blend",
        rule: bool = False,
        points: bool = False,
        reasons: int = 0,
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
        points : bool, default=False
            For a scorecard, whether to add its total as `points`, or `points_<class>` for several classes.
        reasons : int, default=0
            For a scorecard, add the columns `reason_1` and on, with the attributes that `reasons` gives.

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
        return sql(self._fitted, table, dialect, unknowns, rule, points=points, reasons=reasons)

    def to_pmml(self) -> str:
        """Write the model as PMML 4.4.

        Returns
        -------
        str
            An XML document. Consumers agree with `predict` on complete rows, but differ on unknown values,
            unless the model is a scorecard. One of two classes also gives `reason_1` to `reason_4`.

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
        return pmml(self._fitted)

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
