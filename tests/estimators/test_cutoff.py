"""A cutoff moves the decision, wherever it shows, and nothing else."""

import json
import pickle

import numpy as np
import polars as pl
import pytest

from c45_polars import C45Classifier, C45RulesClassifier, C50Classifier, ScorecardClassifier, load
from learners import KINDS, cutoff_case
from tables import rare_events, repeated

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# The share of "bad" is 10% for a, 30% for b and 80% for c.
LOANS = repeated(
    (10, "a", "bad"),
    (90, "a", "good"),
    (30, "b", "bad"),
    (70, "b", "good"),
    (80, "c", "bad"),
    (20, "c", "good"),
)
GRADES = pl.DataFrame({"x": ["a", "b", "c"]})


@pytest.mark.parametrize("seed", range(len(KINDS)))
def test_only_the_decision_moves_and_it_is_saved(seed, tmp_path):
    model, fresh, label, probability = cutoff_case(seed)
    before, chances = model.predict(fresh), model.predict_proba(fresh)
    reached = chances[:, model.classes_.tolist().index(label)] >= probability - 1e-12
    moved = model.with_cutoff(label, probability)
    moved.save(tmp_path / "m.json")
    for copy in (moved, load(tmp_path / "m.json"), pickle.loads(pickle.dumps(moved))):
        assert (copy.predict_proba(fresh) == chances).all()
        assert ((copy.predict(fresh) == label) == reached).all()
    assert (model.predict(fresh) == before).all()
    assert moved.get_params() == model.get_params()


@pytest.mark.parametrize(
    ("label", "probability", "expected"),
    [
        ("bad", 0.3, ["good", "bad", "bad"]),
        ("bad", 0.1 + 0.2, ["good", "bad", "bad"]),
        ("bad", 0.300001, ["good", "good", "bad"]),
        ("good", 0.7, ["good", "good", "bad"]),
        ("good", 0.700001, ["good", "bad", "bad"]),
        ("good", 0, ["good"] * 3),
        ("bad", 1, ["good"] * 3),
    ],
)
def test_every_view_has_the_same_labels(label, probability, expected):
    model = C45Classifier().fit(LOANS, "y").with_cutoff("good", 0.99).with_cutoff(label, probability)
    assert model.predict(GRADES).tolist() == expected
    assert model.rules()["label"].to_list() == expected
    assert model.explain(GRADES)["label"].to_list() == expected
    assert [child["label"] for child in model.to_dict()["children"]] == expected
    remark, _, *leaves = model.to_text().splitlines()
    assert remark.startswith(f"Cutoff: the prediction is {label} from a probability of ")
    assert [leaf.split()[3] for leaf in leaves] == expected


def test_a_rule_keeps_its_confidence_unless_its_label_moves():
    model = C45RulesClassifier().fit(LOANS, "y")
    before, after = model.rules(), model.with_cutoff("bad", 0.25).rules()
    moved = before["label"] != after["label"]
    assert after.filter(moved).select("conditions", "confidence").rows() == [("x = b", 31 / 102)]
    assert after.filter(~moved).equals(before.filter(~moved))


def test_fitting_again_starts_without_it():
    model = C45Classifier().fit(LOANS, "y").with_cutoff("bad", 0.2).fit(LOANS, "y")
    assert model.predict(GRADES).tolist() == ["good", "good", "bad"]


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize(
    "learner",
    [
        C45Classifier(),
        C45RulesClassifier(),
        C50Classifier(trials=3, costs={("true", "false"): 2}),
        ScorecardClassifier(),
    ],
    ids=str,
)
def test_a_pmml_evaluator_agrees(learner):
    from pypmml import Model

    frame = rare_events(1500, 0, 3).cast({"y": pl.String})
    model, rows = learner.fit(frame, "y"), frame.sort("x0")[-300::10]
    for place, label in enumerate(model.classes_):
        chances = np.unique(model.predict_proba(rows)[:, place])
        moved = model.with_cutoff(label, chances[len(chances) // 2])
        evaluator = Model.fromString(moved.to_pmml())
        answers = [evaluator.predict(row)["prediction"] for row in rows.drop("y").to_dicts()]
        assert answers == moved.predict(rows).tolist()
        assert len(set(answers)) == 2


@pytest.mark.parametrize("probability", [-0.1, 30, float("nan"), "0.3", None, True])
def test_a_bad_probability_is_refused(probability):
    with pytest.raises(ValueError, match="a probability from 0 to 1"):
        C45Classifier().fit(LOANS, "y").with_cutoff("bad", probability)


def test_a_bad_label_and_more_classes_are_refused():
    with pytest.raises(ValueError, match="label 'late' is not one of the model's classes: 'bad', 'good'"):
        C45Classifier().fit(LOANS, "y").with_cutoff("late", 0.5)
    with pytest.raises(ValueError, match="two classes, but 'x' has 3"):
        C45Classifier().fit(LOANS, "x").with_cutoff("a", 0.5)


@pytest.mark.parametrize(
    "cutoff", [{"class": 2, "probability": 0.5}, {"class": 0, "probability": 2}, {}, 0.5]
)
def test_a_damaged_cutoff_is_refused(cutoff, tmp_path):
    path = tmp_path / "m.json"
    C45Classifier().fit(LOANS, "y").save(path)
    content = json.loads(path.read_text())
    content["task"]["cutoff"] = cutoff
    path.write_text(json.dumps(content))
    with pytest.raises(ValueError, match="is damaged"):
        load(path)


def test_the_command(c45):
    LOANS.write_csv("loans.csv")
    GRADES.write_csv("grades.csv")
    cutoff = ("--cutoff", "bad", "0.2")
    assert c45("fit", "loans.csv", "-o", "plain.json")[0] == 0
    figures = json.loads(c45("fit", "loans.csv", "-o", "moved.json", "--cv", "5", "--json", *cutoff)[1])
    assert figures["training"]["errors"] == figures["cross_validation"]["errors"] == 10 + 70 + 20
    for command, *rest in (
        ["predict", "grades.csv"],
        ["explain", "grades.csv"],
        ["evaluate", "loans.csv"],
        ["export", "--to", "sql", "--table", "t"],
        ["show"],
    ):
        saved = c45(command, "moved.json", *rest)[1]
        assert c45(command, "plain.json", *rest, *cutoff)[1] == saved != c45(command, "plain.json", *rest)[1]
    assert (
        "a label and then a probability, not 'bad'" in c45("show", "plain.json", "--cutoff", "0.2", "bad")[2]
    )
