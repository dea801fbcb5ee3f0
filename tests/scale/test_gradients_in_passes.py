"""Boosting, scorecards and the tree for a number are the same to the bit, however the rows are divided."""

import re

import numpy as np
import polars as pl
import pytest

from c45_polars import (
    C45Classifier,
    GradientBoostedClassifier,
    GradientBoostedRegressor,
    ScorecardClassifier,
    ScorecardRegressor,
    TreeRegressor,
    load,
)
from c45_polars.data import stream
from c45_polars.data.formats.dataset import Dataset
from c45_polars.learn.scorecard import basis
from c45_polars.scale import exploring
from streamed_cases import CASES, case, mixed, saved
from tables import in_files

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("name", CASES)
def test_the_same_file(name, as_if_large, tmp_path):
    frame, learner, target, weights = case(name)
    as_if_large()
    expected, files = (
        saved(learner.fit(frame, target, weights)),
        in_files(frame, tmp_path, row_group_size=400),
    )
    assert saved(learner.fit(files, target, weights, memory_limit="1GB")) == expected


@pytest.mark.parametrize(("batch", "room", "nodes"), [(65, 0, 2), (5000, 10**9, 1000)])
def test_with_nothing_in_memory_or_everything(batch, room, nodes, as_if_large, monkeypatch):
    frame, learner, target, weights = case("three classes")
    as_if_large(batch, room, nodes)
    monkeypatch.setattr(exploring, "_SPARE", 0 if room == 0 else 3)
    monkeypatch.setattr("c45_polars.team._LEAST_SHARED", 0)
    learner.set_params(n_estimators=2, n_jobs=2)
    assert saved(learner.fit(frame.lazy(), target, weights, memory_limit="1GB")) == saved(
        learner.fit(frame, target, weights)
    )


@pytest.mark.parametrize("name", ["two classes", "claims"])
def test_a_validation_table(name, as_if_large, tmp_path):
    frame, learner, target, weights = case(name)
    as_if_large()
    later = mixed(2000, seed=1).select(frame.columns)
    expected = saved(learner.set_params(n_estimators=20).fit(frame, target, weights, validation=later))
    for table in (later, in_files(later, tmp_path, row_group_size=300)):
        assert saved(learner.fit(frame, target, weights, validation=table, memory_limit="1GB")) == expected


def test_one_held_out_part_and_rows_in_order_of_their_class(as_if_large, monkeypatch):
    monkeypatch.setattr("c45_polars.learn.gradient.boosting._PLENTY", 100)
    frame, learner, target, _ = case("two classes")
    as_if_large(batch=300)
    frame = frame.sort(target, "shop")
    assert saved(learner.fit(frame, target, memory_limit="1GB")) == saved(learner.fit(frame, target))


def test_a_large_parquet_table_is_never_read_whole(tmp_path, monkeypatch):
    frame, learner, target, weights = case("three classes")
    expected = saved(learner.fit(frame, target, weights))
    monkeypatch.setattr(stream, "_LARGE_CELLS", 1000)
    monkeypatch.setattr(Dataset, "read", None)
    assert saved(learner.fit(in_files(frame, tmp_path, row_group_size=500), target, weights)) == expected


@pytest.mark.parametrize(
    "learner",
    [
        C45Classifier(),
        GradientBoostedClassifier(n_estimators=2),
        GradientBoostedRegressor(n_estimators=2),
        TreeRegressor(max_leaves=5),
        ScorecardClassifier(max_rules=2),
        ScorecardRegressor(max_rules=2),
    ],
)
def test_a_limit_that_is_too_small_names_one_that_will_do(learner, tmp_path):
    frame = mixed(20_000).select("x", "noise", "code", "size", "when", "three")
    files = in_files(frame, tmp_path, files=1, row_group_size=20_000)
    with pytest.raises(ValueError, match=r"memory_limit \(1 MB\) is too small .* use \d+ MB") as refusal:
        learner.fit(files, "three", memory_limit="1MB")
    enough = int(re.findall(r"use (\d+) MB", str(refusal.value))[0])
    with pytest.raises(ValueError, match="too small"):
        learner.fit(files, "three", memory_limit=enough * 10**6 - 10**6)
    assert learner.fit(files, "three", memory_limit=f"{enough}MB").size_ == learner.fit(frame, "three").size_


@pytest.mark.parametrize(
    ("learner", "changes", "message"),
    [
        (TreeRegressor(), {"amount": pl.lit("much")}, "the target 'amount' must hold numbers"),
        (TreeRegressor(), {"amount": None}, "has no labels"),
        (TreeRegressor(), {"amount": pl.col("amount") / pl.col("code")}, "must be finite"),
        (ScorecardRegressor(loss="poisson"), {"amount": -pl.col("amount")}, "must be 0 or more"),
        (
            GradientBoostedRegressor(loss="poisson", exposure="x"),
            {},
            "the exposure 'x' must be a finite number above 0",
        ),
    ],
)
def test_bad_numbers_are_refused_as_in_memory(learner, changes, message):
    frame = mixed().select("x", "code", "amount").with_columns(**changes)
    for limit in (None, "1GB"):
        with pytest.raises(ValueError, match=message):
            learner.fit(frame, "amount", memory_limit=limit)


def test_a_sampled_card_counts_and_weighs_all_the_cases(monkeypatch):
    rng = np.random.default_rng(0)
    x, group = rng.integers(10, size=60_000), rng.integers(3, size=60_000)
    frame = pl.DataFrame(
        {
            "x": x,
            "group": group.astype(str),
            "y": 40.0 * (x > 6) + 25 * (group == 1) + rng.normal(0, 30, len(x)),
        }
    )
    whole = ScorecardRegressor(max_rules=2).fit(frame, "y")
    monkeypatch.setattr(basis, "BASIS_ROWS", 2000)
    sampled = ScorecardRegressor(max_rules=2).fit(frame, "y")
    assert sampled.predict(frame) == pytest.approx(whole.predict(frame), abs=0.2)  # the sample's own are ±1.5
    assert sampled.model_.members[0].weight[-1] == len(frame)
    assert sorted(sampled.model_.members[0].weight[:-1]) == sorted([(x > 6).sum(), (group == 1).sum()])


@pytest.mark.parametrize("sample", [2000, 10**6])
def test_min_cases_is_in_the_tables_cases_though_the_search_is_on_a_sample(sample, monkeypatch):
    monkeypatch.setattr(basis, "BASIS_ROWS", sample)
    monkeypatch.setattr("c45_polars.learn.scorecard.binning._LEAST_SAMPLE", 1500)
    x = np.random.default_rng(0).normal(size=(30_000, 4))
    card = (
        ScorecardClassifier(max_rules=3, min_cases=6000)
        .fit(pl.DataFrame(x), x[:, 0] + x[:, 1] > 0)
        .model_.members[0]
    )
    assert len(card.weight) > 2
    assert card.weight.min() >= 6000


def test_the_command(c45, as_if_large, tmp_path):
    frame, _, target, _ = case("two classes")
    as_if_large()
    arguments = (
        "fit",
        in_files(frame, tmp_path / "t", row_group_size=500),
        "--target",
        target,
        "--learner",
        "gradient",
        "--n-estimators",
        3,
        "-o",
        "m.json",
    )
    whole = c45(*arguments)[:2], saved(load(tmp_path / "m.json"))
    assert whole[0][0] == 0
    assert (c45(*arguments, "--memory-limit", "1GB")[:2], saved(load(tmp_path / "m.json"))) == whole
