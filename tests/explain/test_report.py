"""What the report says."""

import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import amounts
from amounts import fitted
from c45_polars import (
    C45Classifier,
    C45RulesClassifier,
    C50Classifier,
    ScorecardClassifier,
    load,
)
from c45_polars.evaluation.training import training_evaluation
from learners import KINDS, case
from reports import loans, months, rules_on_page, tree_of
from tables import DATA

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def words(html):
    """The page's text, on one line."""
    body = re.sub(r"<(style|script)>.*?</\1>", "", html, flags=re.DOTALL)
    return " ".join(re.sub(r"<[^>]*>", "", body).split())


@pytest.fixture(scope="module")
def small():
    return C50Classifier(pruning="probability").fit(loans(0), "status")


def test_it_says_what_is_predicted_how_well_and_on_what(small):
    later = loans(1, 2000)
    text, bad = words(small.to_html(later, title="Loans in May")), later["status"] == "bad"
    assert text.startswith("Loans in May")
    assert "the chance that status is “bad”" in text
    assert "Measured on 2,000 cases" in text
    assert "flatter" not in text
    assert f"Ranking (AUC){roc_auc_score(bad, small.predict_proba(later)[:, 0]):.2f}" in text
    assert f"Always answering “good” would get {bad.mean():.0%} wrong" in text
    assert "population stability index" in text
    assert "the chance that status is “good”" in words(small.to_html(later, pos_label="good"))


def test_training_figures_are_marked_even_when_the_table_is_given(small):
    assert "Training figures, which flatter" in words(small.to_html())
    assert "training table" in words(small.to_html(loans(0)))
    assert "flatter" in words(small.to_html(loans(0)))


def test_a_cutoff_is_stated_beside_the_errors(small):
    assert "It predicts “bad” from a chance of 20% up" in words(small.with_cutoff("bad", 0.2).to_html())


def test_a_segment_that_has_changed_is_named(small):
    later = loans(1).with_columns(status=pl.when(sex="F").then(pl.lit("good")).otherwise("status"))
    departed = small.to_html(later).split('id="departed"')[1].split("</table>")[0]
    assert "sex = F and region = west" in departed


def test_reweighted_classes_are_owned_up_to():
    model = C45Classifier(class_weight="balanced", max_depth=2).fit(loans(0), "status")
    assert "classes were reweighted" in words(model.to_html())


@pytest.mark.parametrize("class_weight", [None, "balanced", {"bad": 5}], ids=str)
@pytest.mark.parametrize("learner", [C45Classifier, C45RulesClassifier, ScorecardClassifier])
def test_stored_training_figures_are_those_of_the_table(learner, class_weight, tmp_path):
    frame = loans(0)
    learner(class_weight=class_weight).fit(frame, "status").save(tmp_path / "m.json")
    model = load(tmp_path / "m.json")
    stored, measured = training_evaluation(model.model_).to_dict(), model.evaluate(frame)
    for figure in ("cases", "error_rate", "baseline_error_rate", "log_loss", "baseline_log_loss", "ks"):
        assert stored[figure] == pytest.approx(measured.to_dict()[figure])
    assert measured.to_dict()["psi"] == pytest.approx(0, abs=1e-9)
    np.testing.assert_allclose(model.rules(pos_label="bad")["rate"], measured.segments["rate"])


def test_voting_and_boosted_rules_are_described_as_they_work():
    frame = loans(0)
    voting = words(C50Classifier(rules=True).fit(frame, "status").to_html())
    assert "All the rules that a case meets vote" in voting
    assert "The first rule that a case meets" in words(C45RulesClassifier().fit(frame, "status").to_html())
    boosted = C50Classifier(rules=True, trials=3).fit(frame, "status")
    assert "A trial is one set of rules" in words(boosted.to_html())
    np.testing.assert_allclose(boosted.rules()["cases"], boosted.rules(frame)["cases"])


@pytest.mark.parametrize("seed", range(len(KINDS)))
def test_every_kind_has_a_report_with_and_without_a_table(seed):
    model, rows = case(seed)
    labels = np.random.default_rng(seed).choice(model.classes_, len(rows))
    for html in (model.to_html(), model.to_html(rows, labels), model.to_html(rows[:1], labels[:1])):
        assert html.count("<script") == 1
        assert html.count("<tr data-rule") == rules_on_page(model)
        assert not re.search(r"\b(nan|(?<!=)None|inf)\b", words(html))


@pytest.mark.parametrize("path", sorted((DATA / "models").glob("*.json")), ids=lambda path: path.stem)
def test_released_files_have_a_report(path):
    model = load(path)
    assert model.to_html().count("<tr data-rule") == rules_on_page(model)


@pytest.mark.parametrize("scale", [None, (600, 50, 20)], ids=str)
def test_a_risky_rules_points_are_warm_on_either_scale(scale):
    card = ScorecardClassifier(max_rules=1, scale=scale).fit(loans(0), "status")
    assert card.rules(pos_label="bad")["rate"][0] > 0.5
    row = card.to_html().split('<tr data-rule="1"')[1].split("</tr>")[0]
    assert ":50%" in row
    assert "cool" not in row


def test_labels_need_a_table(small):
    with pytest.raises(ValueError, match="needs X"):
        small.to_html(y="status")


def test_a_huge_tree_says_what_it_leaves_out():
    html = tree_of(5000).to_html()
    assert "lists the 1,000 largest of 5,000, and leaves out the other 4,000" in words(html)
    assert len(html) < 1_000_000


def test_the_command(c45, small):
    small.save("m.json")
    loans(1).write_csv("later.csv", separator=";")
    flags = ["--data", "later.csv", "--title", "May", "--pos-label", "good"]
    assert c45("export", "m.json", "--to", "html", *flags, "-o", "r.html")[0] == 0
    assert Path("r.html").read_text("utf-8") == small.to_html(loans(1), title="May", pos_label="good")
    assert "does not apply" in c45("export", "m.json", "--to", "svg", "--data", "later.csv")[2]
    assert "without --data" in c45("export", "m.json", "--to", "html", "--separator", ";")[2]
    assert c45("export", "m.json", "--to", "html", "--data", "later.csv", "-o", "later.csv")[0] != 0
    assert pl.read_csv("later.csv", separator=";").equals(loans(1))


@pytest.mark.parametrize("kind", amounts.KINDS)
def test_every_regressor_has_a_report(kind):
    model, new = fitted(kind)
    for html in (model.to_html(), model.to_html(new), model.to_html(new[:1]), model.to_html(new.drop("y"))):
        assert not re.search(r"\b(nan|(?<!=)None|inf)\b|<b>(?!<)", words(html).replace("it's <b>", ""))
    text = words(model.to_html(new))
    for chart in ("Coverage" if "quantile" in kind else "Actual against predicted", "Lift", "Residuals"):
        assert chart in text
    assert "What moves the answer" in text


def test_a_table_without_labels_says_what_moved_and_since_when(small):
    text = words(small.to_html(months(), by="month"))
    assert "scores have moved (since 4)" in text
    assert "1 of its 3 columns has moved: age (since 4)" in text


def test_a_few_measured_cases_cannot_lead_the_groups():
    frame = pl.DataFrame({"shop": ["few"] * 60 + ["many"] * 300 + ["rest"] * 900})
    frame = frame.with_columns(
        bad=(pl.col("shop") == "few") | ((pl.int_range(1260) % 3 > 0) & (pl.col("shop") == "many"))
    )
    top = C45Classifier().fit(frame, "bad").to_html(frame[57:]).split('id="top"')[1].split("</table>")[0]
    assert re.findall(r"shop = (\w+)", top) == ["many"]


def test_a_rare_events_errors_are_no_headline():
    frame = loans(0).with_columns(status=(pl.col("status") == "bad") & (pl.col("age") < 24))
    assert "Wrong predictions" not in C45Classifier().fit(frame, "status").to_html()
