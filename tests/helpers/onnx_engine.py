"""Running a model's ONNX in onnxruntime, with each column given as the manual says."""

import numpy as np
import onnx
import onnxruntime
import polars as pl
import pytest

from c45_polars.data.schema import stored


def session_of(model):
    written = model.to_onnx()
    onnx.checker.check_model(written, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(written, options)


def given(column, kind):
    column = column.alias("plain")  # Polars takes some names for patterns
    if kind == "tensor(string)":
        return column.cast(pl.String).fill_null("").to_numpy()
    if column.dtype == pl.Time:
        column = column.cast(pl.Duration("ns"))
    if column.dtype == pl.Datetime:
        column = column.dt.epoch("us")
    elif column.dtype == pl.Duration:
        column = column.dt.total_microseconds()
    elif column.dtype == pl.Date:
        column = column.dt.epoch("d")
    return np.array([np.nan if value is None else float(value) for value in column])


def run(session, frame):
    """The prediction and the probabilities."""
    return session.run(None, {own.name: given(frame[own.name], own.type) for own in session.get_inputs()})


def _has_too_many_digits(model):
    for index, thresholds in model.model_.tested.items():
        own = model.model_.attributes[index]
        values = thresholds if own.categories is None else stored(own.categories)
        if any(isinstance(value, int) and abs(value) >= 2**53 for value in values):
            return True
    return False


def on_onnx(model, frame):
    if _has_too_many_digits(model):
        with pytest.raises(ValueError, match="a double has too few digits"):
            model.to_onnx()
        pytest.skip("ONNX refuses whole numbers beyond 2^53, as it should")
    outputs = run(session_of(model), frame)
    if len(outputs) == 1:  # of a number
        return outputs[0][:, None].tolist()
    labels, shares = outputs
    return [(label, *own) for label, own in zip(labels.tolist(), shares.tolist(), strict=True)]
