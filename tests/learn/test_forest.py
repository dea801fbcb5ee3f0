"""The forest, against single trees, plain recounts and scikit-learn's forest."""

import json
import math
import pickle

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import log_loss

from c45_kernels.layout import LEAF
from c45_kernels.tree.nodes import collapse
from c45_polars import C45Classifier, C45ForestClassifier, load, team
from c45_polars.cli.arguments import build_parser
from c45_polars.cli.flags import LEARNING, given_parameters
from c45_polars.explain import tables
from c45_polars.explain.numbers import percent
from c45_polars.export.expression import native
from c45_polars.export.pmml import document as pmml
from c45_polars.learn import prepared
from c45_polars.learn.ensemble import forest, out_of_bag
from c45_polars.learn.ensemble.bootstrap import Bootstrap
from c45_polars.learn.ensemble.out_of_bag import shrunk_shares
from c45_polars.learn.holdout import drawn_seed, member_seed
from c45_polars.learn.tree import growing
from learners import averaging
from paths import PATHS
from tables import random_table

pytestmark = pytest.mark.filterwarnings("ignore")
OPTIONS = [
    {},
    {"missing": "distribute"},
    {"categorical_split": "multiway", "threshold": "midpoint"},
    {"categorical_split": "binary", "missing": "distribute", "criterion": "gain_ratio"},
]


def times_drawn(rows, tree):
    return Bootstrap(np.ones(rows)).times_drawn(member_seed(drawn_seed(0), tree))


def with_trees(model, trees):
    return averaging(model, trees)


def noisy(rows, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 6))
    return X, rng.random(rows) < 1 / (1 + np.exp(-X[:, 0]))


@pytest.mark.parametrize("classes", [2, 5])
def test_with_every_attribute_a_tree_is_the_single_tree_of_its_sample(classes, monkeypatch):
    rng = np.random.default_rng(classes)
    X = np.column_stack([rng.normal(size=(5000, 3)), rng.integers(9, size=5000)])
    y = (2 * X[:, 0] + X[:, 1] * X[:, 2] + X[:, 3] / 3).astype(int) % classes
    X[rng.random(X.shape) < 0.1] = np.nan
    same = {"criterion": "gain", "min_cases": 30, "max_depth": 3, "missing": "distribute"}
    (own,) = C45ForestClassifier(n_estimators=1, max_features=None, **same).fit(X, y).model_.members
    monkeypatch.setattr(growing, "collapse", lambda nodes, errors, _: collapse(nodes, errors, False))
    single = C45Classifier(pruning=None, **same).fit(X, y, times_drawn(5000, 0))
    (other,) = single.model_.members
    assert own.size > 4
    assert own.attribute.tolist() == other.attribute.tolist()
    np.testing.assert_allclose(own.counts.dense(), other.counts.dense())


@pytest.mark.parametrize("seed", range(8))
def test_leaves_hold_their_samples_cases(seed):
    frame = random_table(seed, 300)
    model = C45ForestClassifier(n_estimators=2, **OPTIONS[seed % 4]).fit(frame, "y")
    lines = model.explain(frame)
    for tree in range(2):
        own = lines.filter(trial=tree + 1)
        own = own.with_columns(cases=2 * own["weight"] * times_drawn(300, tree)[own["row"]])
        counted = own.drop_nulls("rule").group_by("rule").agg(pl.sum("cases")).sort("rule")
        np.testing.assert_allclose(model.rules().filter(trial=tree + 1)["cases"], counted["cases"])


@pytest.mark.parametrize("seed", range(12))
def test_the_out_of_bag_score_is_that_of_the_trees_that_left_a_case_out(seed):
    frame, weights = random_table(seed, 300), np.random.default_rng(seed).uniform(0.5, 2, 300)
    model = C45ForestClassifier(n_estimators=4, **OPTIONS[seed % 4]).fit(frame, "y", weights)
    votes = sum(
        with_trees(model, [tree]).predict_proba(frame) * (times_drawn(300, number) == 0)[:, None]
        for number, tree in enumerate(model.model_.members)
    )
    in_tie_order = votes[:, np.argsort(model.model_.classes.sorted_order)]
    chosen = model.model_.classes.values.gather(model.model_.classes.choose(in_tie_order))
    expected = np.average((chosen == frame["y"]).to_numpy(), weights=weights * votes.any(axis=1))
    assert model.oob_score_ == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(4))
def test_threads_batches_and_methods_change_nothing(seed, monkeypatch):
    frame = random_table(seed, 500)
    weights = np.random.default_rng(seed).uniform(0.5, 4, 500) if seed % 2 else None

    def fitted(**parameters):
        model = C45ForestClassifier(n_estimators=9, **OPTIONS[seed], **parameters).fit(frame, "y", weights)
        figures = np.r_[model.oob_score_, model.feature_importances_, model.predict_proba(frame).ravel()]
        return model.to_text(), figures.round(9).tolist()

    expected = fitted(n_jobs=1)
    assert fitted(random_state=1) != expected
    monkeypatch.setattr(team, "_LEAST_SHARED", 0)
    monkeypatch.setattr(forest, "_BATCH_CELLS", 0)
    monkeypatch.setattr(out_of_bag, "_BLOCK_ROWS", 70)
    for threads, tuning in enumerate(PATHS.values(), 1):
        monkeypatch.setattr(prepared, "TUNING", tuning)
        assert fitted(n_jobs=threads) == expected


def counted(scale):
    """In each of six cells, 85% of the cases are of one class. `noise` halves every cell."""
    cells = [
        (a, b, noise, y, scale * (85 if y == (a == b) else 15))
        for a in "uvw"
        for b in "uv"
        for noise in (0, 1)
        for y in (False, True)
    ]
    return pl.DataFrame(cells, ["a", "b", "noise", "y", "n"], orient="row")


@pytest.mark.parametrize("scale", [1, 0.77, 1000, 4e11])
def test_a_row_of_counts_is_that_many_cases(scale):
    table = counted(scale)
    model = C45ForestClassifier(n_estimators=30, max_features=None).fit(table, "y", "n")
    expected = np.where(table["a"] == table["b"], 0.85, 0.15)
    np.testing.assert_allclose(model.predict_proba(table)[:, 1], expected, atol=0.06)
    assert model.oob_score_ == pytest.approx(0.85)
    assert model.feature_importances_[2] < 0.01
    for tree in model.model_.members:
        assert tree.weight[0] == pytest.approx(table["n"].sum(), rel=0.01)


@pytest.mark.parametrize("trees", [1, 40])
def test_small_counts_are_judged_as_their_rows_are(trees):
    rng = np.random.default_rng(0)
    x, noise = rng.integers(2, size=4000), rng.integers(500, size=4000)
    rows = pl.DataFrame({"x": x, "noise": noise, "y": rng.random(4000) < 0.25 + 0.5 * x})
    counts = rows.group_by(pl.all(), maintain_order=True).len()
    model = C45ForestClassifier(n_estimators=trees, max_features=None, threshold_penalty=False)
    score, importances = model.fit(rows, "y").oob_score_, model.feature_importances_
    assert model.fit(counts, "y", "len").oob_score_ == pytest.approx(score, abs=0.03)
    assert model.feature_importances_ == pytest.approx(importances, abs=0.1)


def test_the_left_out_shares_are_those_of_single_cases():
    weights, left_out = np.array([0.2, 1, 2, 7.5, 300]), np.zeros(5)
    bootstrap = Bootstrap(weights)
    for seed in range(2000):
        own = bootstrap.sample(seed)[1]
        left_out[own.rows] += own.shares / 2000
    np.testing.assert_allclose(left_out, (1 - 1 / 311) ** 311, atol=0.03)


def test_normalized_weights_and_class_weights_add_no_cases():
    X, y = noisy(300, 0)
    weights = np.random.default_rng(0).lognormal(8, 1, 300)
    model = C45ForestClassifier(n_estimators=1, normalize_weights=True).fit(X, y, weights)
    drawn = times_drawn(300, 0) @ weights / weights.mean()
    assert model.model_.members[0].weight[0] == pytest.approx(drawn)
    plain, favoured = (
        C45ForestClassifier(n_estimators=5, class_weight=factors).fit(X, y) for factors in (None, {True: 50})
    )
    assert (favoured.size_, favoured.oob_score_) == (plain.size_, plain.oob_score_)


@pytest.mark.parametrize("options", OPTIONS)
def test_noise_with_many_values_is_not_important(options):
    rng = np.random.default_rng(0)
    signal = rng.random(3000) < 0.5
    table = pl.DataFrame(
        {
            "signal": signal,
            "code": rng.integers(1000, size=3000).astype(str),
            "number": pl.Series(rng.normal(size=3000)).scatter(np.arange(0, 3000, 7), None),
            "y": rng.random(3000) < np.where(signal, 0.35, 0.1),
        }
    )
    model = C45ForestClassifier(n_estimators=30, **options).fit(table, "y")
    assert model.feature_importances_[0] > 0.85
    assert model.feature_importances_.sum() == pytest.approx(1)
    for view in (repr(model.describe()), model.to_html()):
        assert percent(model.feature_importances_[0]) in view


def test_a_file_without_importances_gives_the_information_gained(tmp_path):
    path = tmp_path / "forest.json"
    C45ForestClassifier(n_estimators=1).fit(*noisy(300, 0)).save(path)
    content = json.loads(path.read_text())
    path.write_text(json.dumps(content | {"training": {"oob_score": 0.5}}))
    gained = load(path).model_.members[0].importances(6)
    np.testing.assert_allclose(load(path).feature_importances_, gained / gained.sum())
    path.write_text(json.dumps(content | {"training": {"oob_score": 0.5, "importances": [1]}}))
    with pytest.raises(ValueError, match="importances has 1 entries, not 6"):
        load(path)


def test_attributes_are_drawn_evenly():
    X = np.tile(np.arange(40.0)[:, None], 5)
    model = C45ForestClassifier(n_estimators=300, max_features=2).fit(X, X[:, 0] > 19)
    roots = np.bincount([tree.attribute[0] for tree in model.model_.members], minlength=5)
    assert 35 < roots.min() <= roots.max() < 85


def test_a_lone_useful_attribute_is_found():
    X = np.zeros((60, 50))
    X[:, 17] = np.arange(60)
    model = C45ForestClassifier(n_estimators=10, max_features=1).fit(X, X[:, 17] > 29)
    assert {tree.attribute[0] for tree in model.model_.members} == {17}


@pytest.mark.parametrize(
    ("word", "drawn"),
    [("sqrt", 10), ("log2", 6), ("7", 7), ("500", 100), ("0.25", 25), ("1.0", 100), ("none", 100)],
)
def test_max_features(word, drawn):
    given = given_parameters(build_parser().parse_args(["fit", "t.csv", "--max-features", word]), LEARNING)
    assert forest.attributes_drawn(given["max_features"], 100) == drawn


def test_shrinking_follows_its_formula():
    (tree,) = C45ForestClassifier(n_estimators=1).fit(*noisy(300, 0)).model_.members
    counts = tree.counts.dense()
    shares, found = counts / tree.weight[:, None], shrunk_shares(tree.parent, counts, np.array([7.0]))
    for leaf in np.flatnonzero(tree.kind == LEAF):
        node, expected = leaf, shares[0].copy()
        while node:
            parent = tree.parent[node]
            expected += (shares[node] - shares[parent]) / (1 + 7 / tree.weight[parent])
            node = parent
        np.testing.assert_allclose(found[leaf, 0], expected)


def test_it_keeps_up_with_scikit_learns_forest_on_clean_and_noisy_tables():
    ours, theirs = C45ForestClassifier(n_estimators=30), RandomForestClassifier(30, random_state=0)
    X, y = load_digits(return_X_y=True)
    scores = [model.fit(X[::2], y[::2]).score(X[1::2], y[1::2]) for model in (ours, theirs)]
    assert scores[0] > scores[1] - 0.02
    (X, y), (held, answers) = noisy(2000, 0), noisy(4000, 1)
    losses = [log_loss(answers, model.fit(X, y).predict_proba(held)) for model in (ours, theirs)]
    assert losses[0] < losses[1]


def test_the_file_and_a_pickle_keep_the_forest(tmp_path):
    X, y = noisy(300, 0)
    model, path = C45ForestClassifier(n_estimators=3, max_features=0.5).fit(X, y), tmp_path / "forest.json"
    model.save(path)
    for copy in (load(path), pickle.loads(pickle.dumps(model))):
        assert (copy.get_params(), copy.oob_score_) == (model.get_params(), model.oob_score_)
        assert copy.to_text() == model.to_text()
        assert copy.feature_importances_.tolist() == model.feature_importances_.tolist()
        np.testing.assert_array_equal(copy.predict_proba(X), model.predict_proba(X))
    path.write_text(json.dumps(json.loads(path.read_text()) | {"training": {"oob_score": 2}}))
    with pytest.raises(ValueError, match=r"damaged.*oob_score"):
        load(path)


def test_one_row_leaves_nothing_out():
    assert math.isnan(C45ForestClassifier(n_estimators=2).fit([[1.0]], ["a"]).oob_score_)


def test_views_of_a_large_forest_say_what_they_leave_out(monkeypatch):
    frame = random_table(1, 400)
    model = C45ForestClassifier(n_estimators=5).fit(frame, "y")
    monkeypatch.setattr(tables, "_LISTED_LEAVES", 1)
    for text in (repr(model.describe()), model.to_dot()):
        assert "the first of the 5 trees" in text
    assert "No one of them means much alone, so they are not shown" in model.to_html(frame[:200])
    for text in (repr(model.describe()), model.to_text(), model.to_svg(), model.to_dot(), model.to_sql("t")):
        assert "trial" not in text.lower()
    assert model.explain(frame[:2]).equals(model.explain(frame).filter(pl.col("row") < 2))


def test_refusals(monkeypatch):
    frame = random_table(1, 400)
    with pytest.raises(ValueError, match="a forest must be fitted in memory"):
        C45ForestClassifier().fit(frame, "y", memory_limit="1GB")
    for wrong in (0, 1.5, True, "all"):
        with pytest.raises(ValueError, match="max_features must be"):
            C45ForestClassifier(max_features=wrong).fit(frame, "y")
    with pytest.raises(ValueError, match="min_cases must be a number for this learner, not None"):
        C45Classifier(min_cases=None).fit(frame, "y")
    model = C45ForestClassifier(n_estimators=2).fit(frame, "y")
    for module, export in ((pmml, model.to_pmml), (native, model.to_polars)):
        monkeypatch.setattr(module, "MOST_ENSEMBLE_LEAVES", 2)
        with pytest.raises(ValueError, match="and the limit for"):
            export()
