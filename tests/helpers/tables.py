"""Tables for the tests, and ways to compare trees."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

DATA = Path(__file__).parent.parent / "fixtures"


def textbook(name):
    return pl.read_csv(DATA / "textbook" / f"{name}.csv", null_values="?")


def random_table(seed, rows=None):
    """Numbers with and without ties, categories, nulls in some tables, and a noisy target `y`."""
    rng = np.random.default_rng(seed)
    rows = rows or int(rng.choice([8, 30, 80, 160]))
    classes = int(rng.choice([2, 2, 3, 7]))
    score = rng.gumbel(size=(rows, classes)) * rng.choice([0.2, 1])
    nulls = rng.choice([0, 0, 0.1, 0.4])
    columns = []
    for j in range(rng.integers(2, 7)):
        if rng.random() < 0.55:
            x = rng.normal(size=rows)
            score += np.outer(np.sin(2 * x), rng.normal(size=classes))
            values = [x, x.round(1), (2 * x).astype(np.int64), x.round(1).astype(np.float32)][rng.integers(4)]
            column = pl.Series(f"n{j}", values)
        else:
            count = int(rng.choice([2, 3, 5, 12]))
            codes = (count * rng.random(rows) ** 2).astype(int)
            score += rng.normal(size=(count, classes))[codes]
            names = [f"v{k}" for k in rng.permutation(count)]
            dtype = [pl.String, pl.Enum(names), pl.Categorical][rng.integers(3)]
            column = pl.Series(f"c{j}", names, dtype).gather(codes)
        if rng.random() < 0.7:
            column = pl.select(pl.when(pl.Series(rng.random(rows) >= nulls)).then(column)).to_series()
        columns.append(column)
    if rng.random() < 0.3:
        columns.append(columns[0].alias("twin"))
    return pl.DataFrame([*columns, pl.Series("y", [f"k{c}" for c in score.argmax(axis=1)])])


def rare_events(rows, seed, slope):
    """Eight numbers, of which two change the chance of `y`. That is a few percent overall."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(8, rows))
    chance = 1 / (1 + np.exp(3.2 + slope - slope * x[0] - 0.6 * x[1]))
    return pl.DataFrame({f"x{j}": x[j] for j in range(8)} | {"y": rng.random(rows) < chance})


def random_weights(seed, rows):
    rng = np.random.default_rng(seed)
    weights = [
        np.ones(rows),
        rng.integers(0, 4, rows) * 1.0,
        rng.exponential(size=rows),
        np.full(rows, 40.0),
    ][seed % 4]
    weights[0] += 1 - np.sign(weights[0])
    return weights


def nodes_of(tree):
    """The nodes of `to_dict()`, in reading order."""
    stack = [tree]
    while stack:
        node = stack.pop()
        yield node
        stack.extend(reversed(node.get("children", [])))


def outline(model):
    return [
        (n.get("attribute"), n.get("threshold"), sum(n["counts"].values())) for n in nodes_of(model.to_dict())
    ]


def assert_same_outline(got, expected):
    assert [line[:2] for line in got] == [line[:2] for line in expected]
    assert [line[2] for line in got] == pytest.approx([line[2] for line in expected], abs=1e-7)


def assert_same_model(got, expected):
    """The same tests, labels and branches, and the same weights but for the order of their sums."""
    ours, theirs = (model.model_.members[0] for model in (got, expected))
    for part in ("kind", "attribute", "threshold", "parent", "outcome", "groups"):
        assert getattr(ours, part).tolist() == getattr(theirs, part).tolist(), part
    np.testing.assert_allclose(ours.counts.dense(), theirs.counts.dense(), rtol=1e-9, atol=1e-9)
    np.testing.assert_allclose(ours.outputs.smoothing, theirs.outputs.smoothing)
    np.testing.assert_allclose(got.model_.classes.weights, expected.model_.classes.weights)
    assert got.classes_.tolist() == expected.classes_.tolist()
    described = [
        [(a.name, a.dtype, a.values, a.ordered) for a in m.model_.attributes] for m in (got, expected)
    ]
    assert described[0] == described[1]


def in_files(frame, folder, files=3, row_group_size=25):
    """Write `frame` as several Parquet files, and return their glob."""
    folder.mkdir(exist_ok=True)
    for number, part in enumerate(frame.iter_slices(-(-len(frame) // files))):
        part.write_parquet(folder / f"{number}.parquet", row_group_size=row_group_size)
    return str(folder / "*.parquet")


def repeated(*groups, names=("x", "y")):
    """A table from (times, *values)."""
    return pl.DataFrame([values for times, *values in groups for _ in range(times)], names, orient="row")


def loans(rows, seed, shift=0.0):
    """In `months`, -7 means never late, and is the safest value."""
    rng = np.random.default_rng(seed)
    arrears, income = rng.random(rows) < 0.2, rng.normal(60 - 20 * shift, 20, rows).round(1)
    age, months = rng.integers(18, 80, rows), np.where(rng.random(rows) < 0.3, -7, rng.integers(0, 60, rows))
    risk = 1.5 * arrears - income / 30 + np.where(months < 0, -0.5, 1.5 - months / 40)
    risk += 1.2 * ((age < 35) & (income < 60))
    frame = {"arrears": np.where(arrears, "yes", "no"), "income": income, "age": age, "months": months}
    table = pl.DataFrame(frame | {"bad": rng.random(rows) < 1 / (1 + np.exp(-risk))})
    for name in ("income", "months"):
        table = table.with_columns(table[name].scatter(np.flatnonzero(rng.random(rows) < 0.05), None))
    return table
