"""`evaluate`, against scikit-learn, SciPy and figures worked by hand."""

import datetime
import functools
import json
import math

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy import stats
from sklearn import metrics
from sklearn.base import clone

from c45_polars import C45Classifier, C45RulesClassifier, C50Classifier, ScorecardClassifier, load
from c45_polars.data import stream
from c45_polars.evaluation.bands import band_starts
from c45_polars.evaluation.training import training_evaluation

KINDS = {
    "tree": C45Classifier(),
    "held out": C45Classifier(pruning="reduced_error", laplace=True),
    "costs": C50Classifier(costs={("b", "a"): 3}),
    "ordered": C45RulesClassifier(),
    "voting": C50Classifier(rules=True),
    "boosted": C50Classifier(trials=3),
    "boosted rules": C50Classifier(trials=3, rules=True),
    "scorecard": ScorecardClassifier(max_rules=6),
}
every_kind = pytest.mark.parametrize("kind", KINDS)
two_or_three = pytest.mark.parametrize("classes", [2, 3])


def table(seed, classes, rows=600, nulls=0.0):
    """The classes are declared out of sorted order."""
    rng = np.random.default_rng(seed)
    x, z, shop = rng.normal(size=rows).round(1), rng.normal(size=rows).round(1), rng.integers(3, size=rows)
    score = np.array([2 * x - 1, z + shop, -2 * x - z])[:classes].T + rng.gumbel(size=(rows, classes))
    names = list("bca" if classes == 3 else "ba")
    return pl.DataFrame(
        {
            "x": np.where(rng.random(rows) < nulls, np.nan, x),
            "z": z,
            "shop": np.array(list("pqr"))[shop],
            "y": pl.Series(names, dtype=pl.Enum(names)).gather(score.argmax(axis=1)),
        }
    )


@functools.cache
def fitted(kind, classes):
    return clone(KINDS[kind]).fit(table(0, classes), "y")


def leaves(value):
    if isinstance(value, dict):
        return leaves(list(value.items()))
    return [leaf for item in value for leaf in leaves(item)] if isinstance(value, list | tuple) else [value]


def assert_same(first, second):
    assert leaves(first.to_dict()) == pytest.approx(leaves(second.to_dict()), abs=1e-9)
    for name in ("gains", "calibration", "segments"):
        assert_frame_equal(getattr(first, name), getattr(second, name), rel_tol=1e-9, abs_tol=1e-9)


def shops(**counts):
    """For each shop, its (bad, good) cases."""
    rows = [(shop, y) for shop, (bad, good) in counts.items() for y in ["bad"] * bad + ["good"] * good]
    return pl.DataFrame(rows, ["shop", "y"], orient="row")


@every_kind
@two_or_three
def test_figures_agree_with_scikit_learn_and_scipy(kind, classes):
    model, new = fitted(kind, classes), table(1, classes, nulls=0.1)
    weights, y = np.random.default_rng(0).random(len(new)), new["y"].to_numpy()
    figures = model.evaluate(new, sample_weight=weights, pos_label="b").to_dict()
    probabilities, training = model.predict_proba(new), table(0, classes)["y"]
    prior = np.tile([(training == label).mean() for label in model.classes_], (len(y), 1))
    assert figures["log_loss"] == pytest.approx(metrics.log_loss(y, probabilities, sample_weight=weights))
    assert figures["baseline_log_loss"] == pytest.approx(metrics.log_loss(y, prior, sample_weight=weights))
    own = probabilities[:, 1].round(12)
    squares = ((probabilities - (y[:, None] == model.classes_)) ** 2).sum(axis=1)
    brier = metrics.brier_score_loss(y == "b", own, sample_weight=weights)
    assert figures["brier"] == pytest.approx(brier if classes == 2 else np.average(squares, weights=weights))
    ks = stats.ks_2samp(own[y == "b"], own[y != "b"], method="asymp").statistic
    assert model.evaluate(new, pos_label="b").to_dict()["ks"] == pytest.approx(ks)


@every_kind
def test_bands_are_runs_of_the_sorted_cases_and_split_no_tie(kind):
    model, new = fitted(kind, 3), table(1, 3, nulls=0.1)
    evaluation, chances = model.evaluate(new, pos_label="c"), model.predict_proba(new)[:, 2].round(12)
    order = np.argsort(-chances)
    chances, positive = chances[order], (new["y"] == "c").to_numpy()[order]
    ends = evaluation.gains["cases"].cum_sum().cast(int).to_numpy()
    assert 3 <= len(ends) <= 10
    assert (chances[ends[:-1] - 1] > chances[ends[:-1]]).all()
    assert evaluation.gains["positives"].to_list() == [own.sum() for own in np.split(positive, ends[:-1])]
    means = [own.mean() for own in np.split(chances, ends[:-1])]
    assert evaluation.calibration["predicted"].to_list() == pytest.approx(means)


@pytest.mark.parametrize(
    ("weights", "starts"),
    [([1] * 30, list(range(0, 30, 3))), ([5], [0]), ([8, 90, 2], [0, 1, 2]), ([1, 1, 98], [0, 2])],
)
def test_a_band_ends_as_near_its_tenth_as_it_can(weights, starts):
    assert band_starts(np.array(weights, float), 10).tolist() == starts


def test_frames_worked_by_hand():
    model = C45Classifier().fit(shops(p=(15, 5), q=(8, 72)), "y")
    evaluation = model.evaluate(shops(p=(12, 8), q=(3, 27)))
    assert evaluation.to_dict()["pos_label"] == "bad"
    assert evaluation.to_dict()["psi"] == pytest.approx(0.2 * math.log(2) - 0.2 * math.log(0.75))
    assert evaluation.gains.columns == [
        "band",
        "cases",
        "positives",
        "rate",
        "lift",
        "cumulative_share",
        "captured",
    ]
    assert evaluation.gains.to_numpy() == pytest.approx(
        np.array([[1, 20, 12, 0.6, 2, 0.4, 0.8], [2, 30, 3, 0.1, 1 / 3, 1, 1]])
    )
    first, second = (stats.binomtest(*own).proportion_ci(method="wilson") for own in [(12, 20), (3, 30)])
    assert evaluation.calibration.to_numpy() == pytest.approx(
        np.array([[20, 0.75, 0.6, *first], [30, 0.1, 0.1, *second]])
    )
    assert evaluation.segments["conditions"].to_list() == ["shop = p", "shop = q"]
    assert evaluation.segments.drop("conditions").to_numpy() == pytest.approx(
        np.array([[1, 1, 0.2, 0.75, 20, 0.4, 0.6, *first], [1, 2, 0.8, 0.1, 30, 0.6, 0.1, *second]])
    )


def test_fractional_weights_give_intervals_for_the_effective_cases():
    model = C45Classifier().fit(shops(p=(15, 5), q=(8, 72)), "y")
    new, weights = shops(p=(2, 10)), np.array([2, 2, 1.5, *[0.5] * 5, 0, 0, 0, 0])
    effective = weights.sum() ** 2 / (weights**2).sum()
    z = stats.norm.ppf(0.975)
    ends = np.sort(np.roots([effective + z * z, -effective - z * z, effective / 4]))
    for scale in (1, 0.001):
        evaluation = model.evaluate(new, sample_weight=weights * scale)
        assert evaluation.segments.select("rate_low", "rate_high").row(0) == pytest.approx(tuple(ends))
        assert evaluation.calibration.row(0)[3:] == pytest.approx(tuple(ends))
        assert evaluation.segments.row(1)[5:] == (0, 0, None, None, None)


@every_kind
@two_or_three
def test_on_the_training_table_nothing_has_moved(kind, classes):
    model = fitted(kind, classes)
    evaluation, keys = model.evaluate(table(0, classes)), ["trial", "rule", "conditions"]
    segments = evaluation.segments
    assert_frame_equal(segments.select(keys), model.rules().select(keys))
    assert segments["cases"].to_list() == pytest.approx(model.rules(table(0, classes))["cases"].to_list())
    if kind != "held out":
        assert segments["share"].to_list() == pytest.approx(segments["training_share"].to_list())
        assert segments["rate"].to_list() == pytest.approx(segments["training_rate"].to_list())
    assert evaluation.to_dict()["psi"] == pytest.approx(0, abs=0.05 if kind == "held out" else 1e-9)


@every_kind
def test_the_stability_index_tells_a_shift_from_chance(kind):
    model, new = fitted(kind, 2), table(1, 2, 2000)
    assert model.evaluate(new).to_dict()["psi"] < 0.1
    assert model.evaluate(new.with_columns(pl.col("x") + 1.5)).to_dict()["psi"] > 0.25


def test_many_small_leaves_do_not_look_like_a_shift():
    model = C45Classifier(pruning=None, min_cases=1, threshold_penalty=False).fit(table(0, 3, 5000), "y")
    assert model.size_ > 300
    assert model.evaluate(table(1, 3)).to_dict()["psi"] < 0.1


@every_kind
def test_weights_are_repeated_rows(kind):
    model, new = fitted(kind, 3), table(1, 3, 200, nulls=0.2)
    weights = np.random.default_rng(0).integers(4, size=len(new))
    repeated = new[np.repeat(np.arange(len(new)), weights)]
    assert_same(model.evaluate(new.with_columns(w=weights), "y", "w"), model.evaluate(repeated))


@pytest.mark.parametrize("kind", ["tree", "boosted rules", "scorecard"])
def test_streamed_is_as_in_memory(kind, tmp_path, monkeypatch):
    model, path = fitted(kind, 2), tmp_path / "new.parquet"
    # Only the last batch shows that the weights are not counts.
    new = table(1, 2, 2500, nulls=0.1).with_columns(w=np.append(np.arange(2499) % 3, 0.5))
    new.write_parquet(path, row_group_size=700)
    whole = model.evaluate(new, "y", "w")
    monkeypatch.setattr(stream, "_BATCH_CELLS", 1)
    assert_same(model.evaluate(path, sample_weight="w"), whole)
    assert_same(model.evaluate(new.lazy(), sample_weight="w"), whole)
    assert_same(model.evaluate(path, new["y"], new["w"].to_numpy()), whole)


@pytest.mark.parametrize("kind", ["tree", "costs", "ordered"])
@two_or_three
def test_training_figures_need_no_table(kind, classes, tmp_path):
    fitted(kind, classes).save(tmp_path / "m.json")
    model = load(tmp_path / "m.json")
    assert_same(training_evaluation(model.model_, "b"), model.evaluate(table(0, classes), pos_label="b"))


@pytest.mark.parametrize("kind", ["voting", "boosted"])
def test_counts_that_overlap_give_no_training_figures(kind):
    assert training_evaluation(fitted(kind, 3).model_, None) is None


def test_absent_and_new_classes():
    model = C45Classifier().fit(shops(p=(15, 5), q=(8, 72)), "y")
    evaluation = model.evaluate(shops(p=(0, 3), q=(0, 4)))
    assert evaluation.to_dict()["ks"] is None
    assert evaluation.gains["captured"].to_list() == evaluation.gains["lift"].to_list() == [None, None]
    assert "KS for bad: -" in str(evaluation)
    with pytest.warns(UserWarning, match="never saw"):
        figures = model.evaluate(pl.DataFrame({"shop": ["p", "q"], "y": ["bad", "a"]})).to_dict()
    assert figures["log_loss"] == pytest.approx(-(math.log(0.75) + math.log(2.0**-52)) / 2)
    json.dumps(figures, allow_nan=False)


def test_one_class_and_arrays():
    figures = C45Classifier().fit(np.eye(3), [7] * 3).evaluate(np.eye(3), [7] * 3).to_dict()
    assert (figures["errors"], figures["brier"], figures["psi"], figures["ks"]) == (0, 0, 0, None)


def test_mistakes_are_named():
    model, new = fitted("tree", 2), table(1, 2)
    with pytest.raises(ValueError, match="'nope' is not one of the model's classes"):
        model.evaluate(new, pos_label="nope")
    with pytest.raises(ValueError, match="'y' is not a column"):
        model.evaluate(new.drop("y"))
    with pytest.raises(ValueError, match="3 labels for 600 rows"):
        model.evaluate(new, list("aba"))
    with pytest.raises(ValueError, match="no rows"):
        model.evaluate(new.clear())


def test_labels_stay_text_in_a_notebook():
    frame = shops(p=(15, 5), q=(8, 72)).with_columns(pl.col("y").replace("bad", "<b>&"))
    html = C45Classifier().fit(frame, "y").evaluate(frame)._repr_html_()
    assert html.count("<table>") == 3
    assert "&lt;b&gt;&amp;" in html
    assert "<b>" not in html


@pytest.mark.parametrize(
    ("rare", "common", "typed"),
    [
        (1, 0, "0"),
        (False, True, "true"),
        (datetime.date(2020, 1, 1), datetime.date(2021, 2, 3), "2021-02-03"),
    ],
)
def test_the_command_prints_the_same_for_a_typed_label(c45, rare, common, typed):
    frame = shops(p=(15, 5), q=(8, 72)).with_columns(
        pl.col("y").replace_strict({"bad": rare, "good": common})
    )
    frame.write_parquet("d.parquet")
    assert "Log loss" in c45("fit", "d.parquet", "-o", "m.json", "--cv", 2)[1]
    evaluation, command = (
        load("m.json").evaluate(frame, pos_label=common),
        ["evaluate", "m.json", "d.parquet"],
    )
    assert f"Gains for {common}" in str(evaluation)
    assert c45(*command, "--pos-label", typed)[1] == f"{evaluation}\n"
    printed = json.loads(c45(*command, "--pos-label", typed, "--json")[1])["test"]
    assert printed == json.loads(json.dumps(evaluation.to_dict(), default=str))
