"""Contributions, against brute force over every set of attributes."""

import math
from itertools import combinations

import numpy as np
import polars as pl
import pytest

from c45_polars import (
    C45Classifier,
    C45RulesClassifier,
    C50Classifier,
    GradientBoostedClassifier,
    ScorecardClassifier,
)
from c45_polars.data import stream
from learners import KINDS, case
from tables import random_table, textbook

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# Those whose answers are probabilities. Sums of trees are in `export/test_sums.py`.
TREES = [
    seed
    for seed, kind in enumerate(KINDS)
    if not isinstance(kind, C45RulesClassifier | ScorecardClassifier | GradientBoostedClassifier)
    and not kind.get_params().get("rules")
]


def brute_force(model, rows, names, label):
    """The base, and each attribute's Shapley values."""
    sets = [frozenset(known) for size in range(len(names) + 1) for known in combinations(names, size)]
    blanked = [
        pl.DataFrame(
            [own if own.name in known else pl.Series(own.name, [None] * len(own), own.dtype) for own in rows]
        )
        for known in sets
    ]
    chances = model.predict_proba(pl.concat(blanked))[:, label].reshape(len(sets), -1)
    worth = dict(zip(sets, chances, strict=True))
    values = {
        name: sum(
            (worth[known | {name}] - worth[known]) / (len(names) * math.comb(len(names) - 1, len(known)))
            for known in sets
            if name not in known
        )
        for name in names
    }
    return worth[frozenset()], values


@pytest.mark.parametrize("seed", [*TREES, *(seed + len(KINDS) for seed in TREES)])
def test_trees_give_shapley_values(seed):
    model, rows = case(seed)
    label = seed % len(model.classes_)
    lines = model.contributions(rows, pos_label=model.classes_[label])
    base, values = brute_force(model, rows, lines["attribute"].drop_nulls().unique().to_list(), label)
    np.testing.assert_allclose(lines.filter(pl.col("attribute").is_null())["contribution"], base, atol=1e-12)
    for name, expected in values.items():
        np.testing.assert_allclose(lines.filter(attribute=name)["contribution"], expected, atol=1e-10)
    sums = lines["contribution"].to_numpy().reshape(len(rows), -1).sum(axis=1)
    np.testing.assert_allclose(sums, model.predict_proba(rows)[:, label], atol=1e-10)


def test_a_very_deep_tree_still_sums_to_its_probability():
    frame = pl.DataFrame({"x": np.arange(9000) // 30, "y": np.arange(9000) // 30 % 2})
    model = C45Classifier(pruning=None, threshold_penalty=False).fit(frame, "y")
    sums = (
        model.contributions(frame[::90], pos_label=1)["contribution"].to_numpy().reshape(100, 2).sum(axis=1)
    )
    np.testing.assert_allclose(sums, model.predict_proba(frame[::90])[:, 1], atol=1e-9)
    assert model.size_ == 300


def test_lines_are_ranked_and_top_keeps_the_base():
    weather = textbook("weather")
    model = C45Classifier().fit(weather, "play")
    lines = model.contributions(weather[:1])
    assert lines.select("attribute", "value").rows() == [
        ("outlook", "sunny"),
        ("humidity", "high"),
        ("windy", "false"),
        (None, None),
    ]
    assert lines["contribution"][:-1].abs().is_sorted(descending=True)
    assert lines["contribution"][-1] == pytest.approx(5 / 14)
    assert model.contributions(weather[:1], top=1).equals(lines[[0, 3]])
    assert model.contributions(weather.clear()).schema == lines.schema
    assert C45Classifier(max_depth=0).fit(weather, "play").contributions(weather[:1]).rows() == [
        (0, None, None, pytest.approx(5 / 14))
    ]
    with pytest.raises(ValueError, match="top must be"):
        model.contributions(weather, top=0)


@pytest.mark.parametrize("seed", range(4))
def test_a_scorecard_gives_its_points(seed):
    frame = random_table(seed, 400)
    model = ScorecardClassifier(min_cases=3).fit(frame, "y")
    totals = np.column_stack(
        [
            model.contributions(frame, pos_label=label)["contribution"]
            .to_numpy()
            .reshape(400, -1)
            .sum(axis=1)
            for label in model.classes_
        ]
    )
    odds = 2 ** (totals / 20)
    chances = odds / (1 + odds) if len(model.classes_) == 2 else odds / odds.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(chances, model.predict_proba(frame), atol=1e-12)


@pytest.mark.parametrize("learner", [C45RulesClassifier(), C50Classifier(rules=True)], ids=repr)
def test_rules_point_to_explain(learner):
    with pytest.raises(ValueError, match="explain lists"):
        learner.fit(textbook("weather"), "play").contributions(textbook("weather"))


def test_the_command_streams_and_keeps_columns(c45, monkeypatch):
    monkeypatch.setattr(stream, "_BATCH_CELLS", 1)
    frame = random_table(0, 2500).with_row_index("id")
    frame.write_parquet("rows.parquet")
    model = C50Classifier(ignore=["id"], trials=2).fit(frame, "y")
    model.save("m.json")
    by_attribute = ["--by", "attribute", "--top", "2"]
    for flags, expected in (([], model.explain(frame)), (by_attribute, model.contributions(frame, top=2))):
        assert c45("explain", "m.json", "rows.parquet", "--keep", "id", *flags, "-o", "out.parquet")[0] == 0
        found = pl.read_parquet("out.parquet")
        assert found.drop("id").equals(expected)
        assert found["id"].to_list() == expected["row"].to_list()
    assert "add --by attribute" in c45("explain", "m.json", "rows.parquet", "--top", "2")[2]
    frame.rename({"id": "rule"}).write_csv("rows.csv")
    assert "cannot keep 'rule'" in c45("explain", "m.json", "rows.csv", "--keep", "rule")[2]
