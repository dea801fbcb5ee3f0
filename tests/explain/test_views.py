"""Summaries, rule tables, pictures and PMML."""

import datetime as dt
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

from c45_polars import C45Classifier, C45RulesClassifier, C50Classifier, load
from learners import HOSTILE, KINDS, case, hostile_model
from programs import needs
from tables import DATA, random_table, repeated, textbook

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

WEATHER = textbook("weather")


def test_rules_merge_conditions_and_show_dates():
    days = [dt.date(2024, month, 1) for month in (1, 2, 3)]
    model = C45Classifier().fit(repeated((8, days[0], "a"), (6, days[1], "b"), (6, days[2], "a")), "y")
    assert model.rules().rows() == [
        (1, 1, "x <= 2024-01-01", "a", 8, 0, 1, pytest.approx(20 / 14)),
        (1, 2, "2024-01-01 < x <= 2024-02-01", "b", 6, 0, 1, pytest.approx(20 / 6)),
        (1, 3, "x > 2024-02-01", "a", 6, 0, 1, pytest.approx(20 / 14)),
    ]
    fresh = repeated((3, days[1], "b"), (1, days[1], "new"))
    assert model.rules(fresh, "y")[:2, 4:].rows() == [(0, 0, None, None), (4, 1, 0.75, 1)]
    assert model.rules(fresh.drop("y"))[1, 4:].rows() == [(4, None, None, None)]


@pytest.mark.parametrize(
    "learner", [C45Classifier(), C45RulesClassifier(), C50Classifier(rules=True)], ids=repr
)
@pytest.mark.parametrize("seed", range(5))
def test_rules_on_the_training_data_count_as_training_did(learner, seed):
    frame = random_table(seed, 300)
    model = learner.fit(frame, "y")
    np.testing.assert_allclose(
        model.rules(frame)["cases", "errors"], model.rules()["cases", "errors"], atol=1e-9
    )


def test_explain_shows_every_leaf_reached():
    model = C45Classifier().fit(
        WEATHER.cast({"outlook": pl.Enum(["overcast", "rainy", "sunny", "fog"])}), "play"
    )
    lines = model.explain(pl.DataFrame({"outlook": ["sunny", "fog"], "humidity": None, "windy": True}))
    assert lines.columns == ["row", "trial", "rule", "conditions", "label", "weight", "p_no", "p_yes"]
    assert lines.rows() == [
        (0, 1, 4, "outlook = sunny and humidity = high", "no", 0.6, 1, 0),
        (0, 1, 5, "outlook = sunny and humidity = normal", "yes", 0.4, 0, 1),
        (1, 1, None, "outlook not in {overcast, rainy, sunny}", "yes", 1, 5 / 14, 9 / 14),
    ]
    assert model.explain(WEATHER.clear()).shape == (0, 8)


def test_describe():
    model = C45Classifier(min_cases=1)
    assert "text/html" in model._repr_mimebundle_()
    text = str(model.fit(WEATHER, "play").describe())
    for part in (
        "C45Classifier(min_cases=1)",
        "14 cases, 4 attributes, 2 classes",
        "5 leaves",
        "37%",
        "outlook = sunny and humidity = high",
    ):
        assert part in text
    html = hostile_model()._repr_mimebundle_()["text/html"]
    assert {element.tag for element in ElementTree.fromstring(f"<p>{html}</p>").iter()} == {
        "p",
        "h4",
        "table",
        "tr",
        "th",
        "td",
    }


@pytest.mark.parametrize("seed", range(len(KINDS)))
def test_every_kind_has_every_view(seed):
    model, _ = case(seed)
    boxes = ElementTree.fromstring(model.to_svg(max_depth=None)).findall("{*}g")
    assert len(boxes) >= model.size_
    if len(model.model_.members) > 10:
        assert f"the first 3 of the {len(model.model_.members)} trees" in model.to_dot()
        assert model.to_dot().count("[label=") == sum(len(tree.kind) for tree in model.model_.members[:3])
    else:
        assert model.to_dot().count("[label=") >= len(boxes)
    assert len(model.rules()) >= model.size_


def test_a_depth_limit_marks_what_it_hides():
    model = C45Classifier().fit(WEATHER, "play")
    assert model.to_svg(max_depth=1).count("+ 2 leaves") == 2
    assert "4 of the 5 leaves are not shown" in model.to_svg(max_depth=1)
    assert "+ 5 leaves not shown" in model.to_dot(max_depth=0)
    assert "not shown" not in model.to_svg()


@needs("dot")
def test_graphviz_shows_text_as_text():
    drawn = subprocess.run(
        ["dot", "-Tsvg"], input=hostile_model().to_dot().encode(), capture_output=True, check=True
    )
    texts = [element.text for element in ElementTree.fromstring(drawn.stdout).iterfind(".//{*}text")]
    assert {f"{label} (3)" for label in ("back\\", 'a"b', "&lt;", "\\N", "<script>")} <= set(texts)


@needs("java")
@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("name", ["tree", "tree-options", "ordered-rules", "id3", "boosted", "hostile"])
def test_an_independent_evaluator_agrees_on_complete_rows(name):
    from pypmml import Model

    rows = pl.read_parquet(DATA / "models" / "rows.parquet")
    if name == "hostile":
        model = hostile_model()
        rows = pl.DataFrame({model.feature_names_in_[0]: HOSTILE})
    else:
        model = (
            C50Classifier(trials=3).fit(rows, "y")
            if name == "boosted"
            else load(DATA / "models" / f"v1-{name}.json")
        )
        rows = rows.drop_nulls()[:60]
    evaluator = Model.fromString(model.to_pmml())
    given = rows.with_columns(pl.col(pl.Date).to_physical(), pl.col(pl.Decimal).cast(pl.Float64)).to_dicts()
    answers = [dict(evaluator.predict(row)) for row in given]
    assert [answer["prediction"] for answer in answers] == model.predict(rows).tolist()
    shares = [[answer[f"p_{label}"] for label in model.classes_] for answer in answers]
    np.testing.assert_allclose(shares, model.predict_proba(rows), atol=1e-9)


@pytest.mark.parametrize(
    ("name", "message"), [("voting-rules", "voting rules"), ("boosted-trees", "costs on a boosted")]
)
def test_what_pmml_cannot_express_is_refused(name, message):
    with pytest.raises(ValueError, match=message):
        load(DATA / "models" / f"v1-{name}.json").to_pmml()


def test_the_commands(c45):
    weather = DATA / "textbook" / "weather.csv"
    c45("fit", weather, "-o", "m.json")
    model = load("m.json")
    for form in ("svg", "html", "dot", "pmml"):
        assert c45("export", "m.json", "--to", form, "-o", "out")[0] == 0
        assert Path("out").read_text("utf-8") == getattr(model, f"to_{form}")()
    assert c45("export", "m.json", "--to", "sql", "--table", "t", "--dialect", "sqlite")[
        1
    ].strip() == model.to_sql("t", "sqlite")
    assert "--table" in c45("export", "m.json", "--to", "sql")[2]
    assert "does not apply" in c45("export", "m.json", "--to", "svg", "--table", "t")[2]
    assert c45("explain", "m.json", weather)[1] == model.explain(weather).write_csv()
