"""Running a model's PMML in two consumers, with each column given as the manual says."""

import shutil
import tempfile
from pathlib import Path

import polars as pl
import pytest

QUIET = pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)


def _pypmml(document):
    from pypmml import Model

    return Model.fromString(document).predict


def _jpmml(document):
    """It is under the AGPL, so no extra installs it."""
    jpmml = pytest.importorskip("jpmml_evaluator", reason="needs jpmml_evaluator and jpype1")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.pmml")
        path.write_text(document, "utf-8")
        return jpmml.make_evaluator(str(path), backend="jpype").evaluate


CONSUMERS = {"pypmml": _pypmml, "jpmml": _jpmml}


def _given(column):
    if column.dtype == pl.Date:
        return column.dt.epoch("d").to_list()
    if column.dtype == pl.Datetime:
        column = column.dt.epoch("us").cast(pl.Duration("us"))
    if column.dtype in (pl.Time, pl.Duration):
        microseconds = column.cast(pl.Duration("us")).dt.total_microseconds()
        return [None if own is None else own / 10**6 for own in microseconds]
    if column.dtype == pl.Decimal or (column.dtype.is_integer() and column.abs().max() >= 2**53):
        return [None if own is None else float(own) for own in column]
    return column.to_list()


def through_pmml(consumer, model, frame):
    """The predictions and the probabilities."""
    if not shutil.which("java"):
        pytest.skip("needs java on the PATH")
    score = CONSUMERS[consumer](model.to_pmml())
    rows = zip(*map(_given, frame), strict=True)
    answers = [dict(score(dict(zip(frame.columns, row, strict=True)))) for row in rows]
    shares = [[answer[f"p_{label}"] for label in getattr(model, "classes_", [])] for answer in answers]
    return [answer["prediction"] for answer in answers], shares
