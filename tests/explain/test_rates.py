"""Rules, text and summaries that speak of one class."""

import datetime as dt
import pickle

import numpy as np
import polars as pl
import pytest

from c45_polars import C45Classifier, C45RulesClassifier, C50Classifier, ScorecardClassifier, load
from c45_polars.explain.groups import top_groups
from learners import KINDS, case
from tables import DATA, random_table, repeated

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

LOANS = repeated((95, "a", "good"), (5, "a", "bad"), (8, "b", "good"), (17, "b", "bad"))


def test_rates_worked_by_hand():
    model = C45Classifier().fit(LOANS, "y")
    assert "rate" not in model.rules().columns
    assert model.rules(pos_label="bad").select("rate", "share").rows() == [(0.05, 0.8), (0.68, 0.2)]
    fresh = repeated((3, "b", "bad"), (1, "b", "new"))
    assert model.rules(fresh, pos_label="bad").select("rate", "share").rows() == [(None, 0), (0.75, 1)]
    assert model.rules(fresh.drop("y"), pos_label="bad")["rate"].null_count() == 2
    assert model.to_text() == "x = a: good (100/5)\nx = b: bad (25/8)"
    assert model.to_text(pos_label="bad").replace("\N{MULTIPLICATION SIGN}", "x").splitlines() == [
        "All cases: 18% bad, 125 cases",
        "x = a: 5.0% bad, lift 0.3x, 100 cases (80%) -> good",
        "x = b: 68% bad, lift 3.9x, 25 cases (20%) -> bad",
    ]
    for label, top, other in ((None, "x = b", "x = a"), ("good", "x = a", "x = b")):
        summary = str(model.describe(pos_label=label))
        assert top in summary
        assert other not in summary


@pytest.mark.parametrize(
    "learner",
    [
        C45Classifier(),
        C45RulesClassifier(),
        C50Classifier(trials=3),
        C50Classifier(trials=3, rules=True, costs={("k0", "k1"): 3}),
        ScorecardClassifier(min_cases=3),
    ],
    ids=repr,
)
def test_stored_rates_are_those_of_the_real_cases(learner):
    frame = random_table(1, 400).drop_nulls().drop_nans()
    model = learner.fit(frame, "y")
    stored, counted = model.rules(pos_label="k0"), model.rules(frame, pos_label="k0")
    assert len(stored) > 2
    np.testing.assert_allclose(stored["cases", "rate", "share"], counted["cases", "rate", "share"], atol=1e-9)


@pytest.mark.parametrize("suffix", ["json", "pickle"])
def test_reweighted_cases_of_version_1_give_no_rates(suffix, tmp_path):
    path = DATA / "models" / f"v1-boosted-rules.{suffix}"
    first = load(path) if suffix == "json" else pickle.loads(path.read_bytes())
    first.save(tmp_path / "m.json")
    for model in (first, load(tmp_path / "m.json")):
        label = model.classes_[0]
        assert set(model.rules(pos_label=label).drop_nulls("rate")["trial"]) == {1}
        assert "cases not saved" in model.to_text(pos_label=label)
        assert model.to_svg(max_depth=None).count("real cases were not saved") == 2


def test_top_groups_go_by_the_low_end_of_their_intervals():
    rules = pl.DataFrame(
        [
            ("tiny", 3, 1.0, 0.44),
            ("small", 12, 0.75, 0.47),
            ("low", 700, 0.1, 0.08),
            ("high", 115, 0.68, 0.59),
            ("all", 1000, 0.3, 0.27),
        ],
        ["conditions", "cases", "rate", "low"],
        orient="row",
    ).with_columns(share=pl.col("cases") / 1000)
    assert top_groups(rules, 5, 0.2)["conditions"].to_list() == ["high", "small"]
    assert top_groups(rules, 5, 0.5)["conditions"].to_list() == ["high"]


@pytest.mark.parametrize("seed", range(len(KINDS)))
def test_every_kind_speaks_of_any_class(seed):
    model, _ = case(seed)
    label = model.classes_[0]
    total = sum(model.rules(pos_label=own)["rate"] for own in model.classes_)
    np.testing.assert_allclose(total.drop_nulls(), 1)
    assert "%" in model.to_text(pos_label=label)
    assert "of all cases are" in str(model.describe(pos_label=label))


@pytest.mark.parametrize(
    ("labels", "typed"),
    [((0, 1), "1"), ((False, True), "true"), ((dt.date(2024, 1, 1), dt.date(2024, 1, 31)), "2024-01-31")],
)
def test_the_command_finds_a_label_of_any_type(c45, labels, typed):
    model = C45Classifier().fit(repeated((5, "a", labels[0]), (9, "b", labels[1])), "y")
    model.save("m.json")
    assert model.to_text(pos_label=labels[1]) in c45("show", "m.json", "--pos-label", typed)[1]
    drawn = c45("export", "m.json", "--to", "svg", "--pos-label", typed)[1]
    assert drawn.strip() == model.to_svg(pos_label=labels[1]).strip() != model.to_svg().strip()
    assert "'maybe' is not one of the model's classes" in c45("show", "m.json", "--pos-label", "maybe")[2]
