"""A scorecard is what it prints, in every form."""

import json
import pickle
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

from c45_polars import load
from c45_polars.cli.main import main
from c45_polars.model.condition import Condition, Op
from cards import ATTRIBUTES, card_of, explained_probabilities, random_card
from tables import rare_events

pytestmark = pytest.mark.filterwarnings("ignore:categories not seen")

RULES = [
    (Condition(0, Op.ABOVE, 30), Condition(0, Op.AT_MOST, 45)),
    (Condition(0, Op.ABOVE, 60, or_unknown=True), Condition(3, Op.NOT_IN, codes=(1,))),
    (Condition(1, Op.UNKNOWN),),
]
POINTS = [[0, 20], [0, -15], [0, 5], [0, -40]]
TEXT = """\
Points for y = yes
Start from the base, and add the points of every rule that the case meets.
An unknown value meets a condition only if the condition says "unknown".

Rule  Points  Cases   Rate  If
Base     -40    200  50.0%  always

   1     +20     20  50.0%  30 < age <= 45
   2     -15     20  50.0%  (age > 60 or unknown) and town != Ayr

   3      +5     20  50.0%  it's <x> is unknown

Cases are those that met the rule in training, and Rate is their share of yes.

Total          -55    -50    -45    -40    -35    -30    -25    -20    -15
Probability  12.9%  15.0%  17.4%  20.0%  22.9%  26.1%  29.6%  33.3%  37.3%

Probability = 1 / (1 + 2^(-total / 20)), so 20 points double the odds.
The prediction is yes from a total of +1 up.

In these columns, any other category counts as unknown:
  town: Ayr, Bath, Cork, a&b"""


def meets(condition, row):
    attribute = ATTRIBUTES[condition.attribute]
    value = row[attribute.name]
    if attribute.values:
        value = attribute.values.index(value) + 1 if value in attribute.values else None
    if value is None or value != value:
        return condition.or_unknown or condition.op == Op.UNKNOWN
    return {
        Op.AT_MOST: value <= condition.threshold,
        Op.ABOVE: value > condition.threshold,
        Op.IN: value in condition.codes,
        Op.NOT_IN: value not in condition.codes,
        Op.KNOWN: True,
        Op.UNKNOWN: False,
    }[condition.op]


@pytest.mark.parametrize("seed", range(12))
def test_the_points_give_the_probabilities(seed):
    model, rows = random_card(seed)
    card, expected = model.model_.card, []
    for row in rows.with_columns(pl.col("day").to_physical()).to_dicts():
        met = [*(all(meets(c, row) for c in rule) for rule in card.conditions), True]
        totals = card.points[met].sum(axis=0)[model.model_.classes.sorted_order]
        odds = 2 ** ((totals - totals.max()) / 20)
        expected.append(odds / odds.sum())
    np.testing.assert_allclose(model.predict_proba(rows), expected, atol=1e-14)
    np.testing.assert_allclose(explained_probabilities(model, rows), expected, atol=1e-14)


@pytest.mark.parametrize("seed", range(12))
def test_a_copy_looks_and_predicts_the_same(seed, tmp_path):
    model, rows = random_card(seed)
    model.save(tmp_path / "m.json")
    for copy in (load(tmp_path / "m.json"), pickle.loads(pickle.dumps(model))):
        assert (copy.predict_proba(rows) == model.predict_proba(rows)).all()
        for view in ("to_text", "to_dict", "to_svg", "to_dot", "to_html"):
            assert getattr(copy, view)() == getattr(model, view)()


def test_the_card():
    assert card_of(RULES, POINTS).to_text() == TEXT
    costly = card_of(RULES, POINTS, costs=np.array([[0, 1], [3.0, 0]]))
    assert "yes from a total of -31 up, given the costs" in costly.to_text()  # odds of 1 to 3 are -31.7


def test_the_tables_and_pictures():
    model = card_of(RULES, POINTS)
    rows = pl.DataFrame({"age": [40, None], "it's <x>": [None, 1.0], "town": ["Ayr", "Bath"]})
    assert model.explain(rows).select("row", "rule", "points").rows() == [
        (0, 4, -40),
        (0, 1, 20),
        (0, 3, 5),
        (1, 4, -40),
        (1, 2, -15),
    ]
    assert model.rules(rows).select("points", "cases").rows() == [(20, 1), (-15, 1), (5, 1), (-40, 2)]
    assert model.to_dict()["rules"][1]["conditions"] == [["age", ">", 60, True], ["town", "!=", "Ayr", False]]
    np.testing.assert_allclose(model.feature_importances_, np.array([27.5, 5, 0, 7.5, 0]) / 40)
    drawn = "".join(ElementTree.fromstring(model.to_svg()).itertext())
    assert "-15" in drawn
    assert "or unknown" in drawn
    for shown in (model.to_dot(), repr(model.describe())):
        assert "-15 for yes (20 cases)" in shown
        assert "or unknown" in shown
    assert 'data-name="Points for yes" data-value="-15">-15' in model.to_html()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda c, m: m["points"].pop(), "points has 7 entries"),
        (lambda c, m: m.update(points=[0.5] * 8), "Expected `int`.*points"),
        (lambda c, m: m.update(points=[0, 2**62] * 4), "points is out of range"),
        (lambda c, m: m.update(points=[1] * 8), "only class_of_interest"),
        (lambda c, m: m["conditions"][0][0].update(or_unknown=1), "Expected `bool`.*or_unknown"),
        (lambda c, m: m["conditions"][2][0].update(or_unknown=True), "or_unknown does not suit"),
        (lambda c, m: m["conditions"][0][0].update(attribute=3), "threshold does not suit 'town'"),
        (lambda c, m: m["counts"].update(weight=[0] * 8), "no cases"),
        (lambda c, m: m["counts"]["weight"].reverse(), "more cases than the base"),
        (lambda c, m: c["members"].append(m), "only member"),
        (lambda c, m: c.update(combination="mean"), "combination"),
        (lambda c, m: c["attributes"][0].update(extent=[1, 2]), "extent does not suit 'age'"),
        (lambda c, m: c["attributes"][2].update(extent=[2, 1]), "extent does not suit 'day'"),
    ],
)
def test_a_damaged_file_is_refused(edit, message, tmp_path):
    content = json.loads(card_of(RULES, POINTS)._file_text())
    edit(content, content["members"][0])
    (tmp_path / "m.json").write_text(json.dumps(content))
    with pytest.raises(ValueError, match=f"damaged.*{message}"):
        load(tmp_path / "m.json")


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.filterwarnings("ignore:this scorecard predicts")
@pytest.mark.parametrize("seed", range(12))
def test_a_pmml_evaluator_agrees_even_on_unknown_values(seed):
    from pypmml import Model

    model, rows = random_card(seed)
    evaluator = Model.fromString(model.to_pmml())
    given = rows[:40].with_columns(pl.col("day").to_physical()).to_dicts()
    answers = [dict(evaluator.predict(row)) for row in given]
    shares = [[answer[f"p_{label}"] for label in model.classes_] for answer in answers]
    np.testing.assert_allclose(shares, model.predict_proba(rows[:40]), atol=1e-9)
    assert [answer["prediction"] for answer in answers] == model.predict(rows[:40]).tolist()


def test_the_command(tmp_path, capsys):
    data, saved = str(tmp_path / "t.parquet"), str(tmp_path / "m.json")
    rare_events(3000, 0, 1.5).write_parquet(data)
    assert main(["fit", data, "--learner", "scorecard", "--max-rules", "3", "--cv", "3", "-o", saved]) == 0
    assert 0 < load(saved).size_ <= 3
    assert load(saved).to_text() in capsys.readouterr().out
    assert main(["explain", saved, data]) == 0
    assert capsys.readouterr().out.splitlines()[0] == "row,trial,rule,conditions,label,points"
