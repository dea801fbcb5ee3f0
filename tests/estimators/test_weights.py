"""Case weights, class weights and costs."""

import json

import numpy as np
import polars as pl
import pytest
from sklearn.ensemble import AdaBoostClassifier, VotingClassifier
from sklearn.model_selection import TimeSeriesSplit, cross_val_score

from c45_polars import (
    C45Classifier,
    C45RulesClassifier,
    C50Classifier,
    ID3Classifier,
    ScorecardClassifier,
    load,
)
from tables import random_table, textbook


@pytest.mark.parametrize("kind", [C45Classifier, C50Classifier, ID3Classifier])
@pytest.mark.parametrize("how", [{}, {"memory_limit": "50MB"}])
@pytest.mark.filterwarnings("ignore:.*identifier")
def test_weights_that_sum_to_one_are_shares(kind, how):
    frame = random_table(3, 256)
    shared = kind().fit(frame.with_columns(w=1 / 256), "y", "w", **how)
    assert shared.to_text() == kind().fit(frame, "y").to_text()


@pytest.mark.filterwarnings("ignore:.*identifier")
def test_adaboost():
    x = np.arange(100.0)[:, None]
    assert (
        AdaBoostClassifier(C45Classifier(), n_estimators=5).fit(x, x[:, 0] > 60).score(x, x[:, 0] > 60) == 1
    )


PREFERENCES = [{"class_weight": {"rare": 5, "low": 2}}, {"costs": {("rare", "low"): 5, ("high", "low"): 2}}]


@pytest.mark.parametrize("preference", PREFERENCES)
def test_a_fold_may_lack_a_class(preference, tmp_path):
    x, y = np.arange(120)[:, None] % 20, np.where(np.arange(120) % 20 < 10, "low", "high")
    y[110] = "rare"
    model = C45Classifier(**preference)
    with pytest.warns(UserWarning, match="names the label 'rare', but the classes are 'high', 'low'"):
        assert cross_val_score(model, x, y, cv=TimeSeriesSplit(3), error_score="raise").min() > 0.9
        model.fit(x[:100], y[:100]).save(tmp_path / "m.json")
    assert load(tmp_path / "m.json").get_params() == model.get_params()


def test_an_enum_says_which_labels_there_are():
    frame = textbook("weather").cast({"play": pl.Enum(["yes", "no", "maybe"])})
    assert C45Classifier(class_weight={"maybe": 2}).fit(frame, "play").size_ == 5
    with pytest.raises(ValueError, match="class_weight names the label 'mabye'"):
        C45Classifier(class_weight={"mabye": 2}).fit(frame, "play")


def test_a_label_in_another_letter_case_is_refused():
    with pytest.raises(ValueError, match="costs names the label 'Yes'"):
        C45Classifier(costs={("Yes", "no"): 2}).fit(textbook("weather"), "play")


@pytest.mark.parametrize("how", [{}, {"memory_limit": "50MB"}])
@pytest.mark.parametrize("kind", [C45Classifier, C50Classifier])
def test_pruning_does_not_raise_a_dear_test(kind, how):
    level, noise = np.random.default_rng(5).random((2, 500))
    table = pl.DataFrame({"biopsy": level, "exam": level + 0.2 * noise, "y": level > 0.4})
    model = kind(attribute_costs={"biopsy": 300, "exam": 1}).fit(table, "y", **how)
    assert model.to_dict()["attribute"] == "exam"


def test_shares_cross_validate_as_rows_do(c45):
    random_table(3, 256).with_columns(w=1 / 256).write_parquet("t.parquet")
    shared, plain = (
        json.loads(c45("fit", "t.parquet", "--target", "y", flag, "w", "--cv", 4, "--json")[1])
        for flag in ("--sample-weight", "--ignore")
    )
    for figure in ("error_rate", "mean_size"):
        assert shared["cross_validation"][figure] == pytest.approx(plain["cross_validation"][figure])


def rare_events():
    rng = np.random.default_rng(0)
    x = rng.normal(size=2000).round(1)
    return pl.DataFrame({"x": x, "y": rng.random(2000) < 1 / (1 + np.exp(3 - 1.5 * x))})


@pytest.mark.parametrize("kind", [C45Classifier, C45RulesClassifier, C50Classifier, ScorecardClassifier])
def test_cases_are_real_under_class_weight(kind):
    table = rare_events()
    model = kind(class_weight="balanced").fit(table, "y")
    stored, counted = model.rules(), model.rules(table)
    for column in ("cases", "errors"):
        np.testing.assert_allclose(stored[column], counted[column], atol=1e-9)
    large = stored["cases"] > 20
    np.testing.assert_allclose(stored["lift"].filter(large), counted["lift"].filter(large), rtol=0.1)
    cases = round(stored["cases"][0])
    for text in (model.to_text(), model.to_dot()):
        assert f"({cases}" in text or f"{cases:,} " in text


@pytest.mark.parametrize("how", [{}, {"memory_limit": "50MB"}])
def test_a_weighted_model_knows_its_training_table(how):
    table = rare_events().with_columns(w=np.arange(2000) % 4 / 2)
    model = C45Classifier(pruning=None, normalize_weights=True).fit(table, "y", "w", **how)
    for same in (table, table.drop("w")):
        assert "which flatter the model" in model.to_html(same)
    assert f"Measured on {table['w'][:1000].sum():,.0f} cases" in model.to_html(table[:1000])


@pytest.mark.parametrize("preference", [{"costs": {("yes", "no"): 5}}, {"class_weight": {"yes": 5}}])
def test_a_wrapper_that_recodes_the_labels(preference):
    weather = textbook("weather")
    with pytest.raises(ValueError, match=r"names the label 'yes'.*VotingClassifier.*recodes the labels"):
        VotingClassifier([("own", C45Classifier(**preference))]).fit(weather.drop("play"), weather["play"])


def test_a_wrapper_that_recodes_numbers():
    wrapper = VotingClassifier([("own", C45Classifier(costs={(4, 2): 5}))])
    with pytest.warns(UserWarning, match="recodes the labels as 0, 1"):
        wrapper.fit(np.arange(8.0)[:, None], [2] * 4 + [4] * 4)
