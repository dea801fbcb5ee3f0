"""A sum of two numeric trees, built by hand: no learner made it, so nothing can depend on which did."""

import math
from itertools import permutations, product

import numpy as np
import polars as pl
import pytest

from c45_kernels.layout import CUT, GROUPS, KNOWN, LEAF
from c45_polars import C45Classifier
from c45_polars.data.schema import Attribute
from c45_polars.estimators.regressor import Regressor
from c45_polars.export.sql.dialects import DIALECTS
from c45_polars.model.combination import Combination, Link
from c45_polars.model.file.document import model_text, parse_model
from c45_polars.model.model import Model, Training
from c45_polars.model.number_loss import NumberLoss
from c45_polars.model.task import Classification, Regression
from c45_polars.model.tree import Tree
from c45_polars.model.weights import Amounts, TargetSums
from engines import ENGINES, assert_agrees
from pmml_engines import CONSUMERS, QUIET, through_pmml

pytestmark = [pytest.mark.quick, pytest.mark.filterwarnings("ignore:categories not seen"), QUIET]

BASE, SCALE = -0.4, 0.5
TOWNS = ["Ayr", "Bath", "Cork"]
ROWS = pl.DataFrame(
    list(product([20, 30, 31, 60, None], [*TOWNS, "new", None], [1.5, None])),
    ["age", "town", "debt"],
    orient="row",
)


def numeric_tree(nodes, groups=()):
    """Each node is (kind, attribute, threshold, parent, outcome, unknown side, weight, value)."""
    kind, attribute, _, parent, outcome, side, weight, value = map(np.array, zip(*nodes, strict=True))
    thresholds, groups = np.array([node[2] for node in nodes], object), np.array(groups, int).reshape(-1, 3)
    seen = TargetSums(weight * 1.0, weight / 2)
    return Tree(kind, attribute, thresholds, parent, outcome, groups, seen, Amounts(value * 1.0), side)


def leaf(parent, outcome, weight, value):
    return LEAF, -1, None, parent, outcome, 0, weight, value


TREES = [
    numeric_tree(
        [
            (CUT, 0, 30, -1, 0, 2, 100, 0),
            leaf(0, 1, 40, 1.25),
            (GROUPS, 1, None, 0, 2, 1, 60, 0),
            leaf(2, 1, 15, -2),
            leaf(2, 2, 45, 0.5),
        ],
        groups=[(2, 2, 1)],
    ),
    numeric_tree(
        [
            (KNOWN, 2, None, -1, 0, 0, 100, 0),
            leaf(0, 0, 10, 3),
            (CUT, 0, 50, 0, 1, 1, 90, 0),
            leaf(2, 1, 72, -0.75),
            leaf(2, 2, 18, 0.1),
        ]
    ),
]


def total(row, known=("age", "town", "debt")):
    """The arithmetic. A column that is not among the `known` is averaged over the training cases."""
    age, town, debt = row

    def either(column, holds, share, yes, no):
        return (yes if holds else no) if column in known else share * yes + (1 - share) * no

    first = either(
        "age",
        age is not None and age <= 30,
        0.4,
        1.25,
        either("town", town not in ("Ayr", "Cork"), 0.25, -2, 0.5),
    )
    second = either("debt", debt is None, 0.1, 3, either("age", age is None or age <= 50, 0.8, -0.75, 0.1))
    return BASE + SCALE * (first + second)


class Numbers(Regressor):
    _learner_from = None

    def __init__(self, unseen="unknown", n_jobs=None):
        self._keep(locals())


def estimator_of(link):
    figures = dict.fromkeys(("cases", "exposed", "mean", "spread", "lowest", "baseline"), 100.0)
    loss = NumberLoss("poisson" if link == "log" else "squared")
    task = Regression(column=Attribute("y", pl.Float64()), loss=loss, exposure=None, **figures)
    if link == "logit":
        task = Classification(
            target="y", values=pl.Series(["bad", "good"]), weights=np.array([30.0, 70]), of_interest=0
        )
    model = Model(
        inputs=ROWS.columns,
        named=True,
        attributes=[
            Attribute("age", pl.Int64()),
            Attribute("town", pl.String(), pl.Series(TOWNS)),
            Attribute("debt", pl.Float64()),
        ],
        task=task,
        members=TREES,
        combination=Combination(Link(link), np.array([BASE]), SCALE, event=0),
        training=Training(),
    )
    return (C45Classifier() if link == "logit" else Numbers())._adopt(model)


LINKS = {"identity": lambda z: z, "log": math.exp, "logit": lambda z: 1 / (1 + math.exp(-z))}


def answers(estimator):
    return estimator.predict_proba(ROWS)[:, 0] if hasattr(estimator, "classes_") else estimator.predict(ROWS)


@pytest.mark.parametrize("link", LINKS)
def test_predict_and_the_file_do_the_arithmetic(link):
    estimator = estimator_of(link)
    np.testing.assert_allclose(
        answers(estimator), [LINKS[link](total(row)) for row in ROWS.rows()], rtol=1e-14
    )
    reloaded = estimator_of(link)._adopt(parse_model(model_text(estimator.model_, "c45", {}), "m").model)
    np.testing.assert_array_equal(answers(reloaded), answers(estimator))


@pytest.mark.parametrize("link", LINKS)
def test_contributions_are_shapley_values_before_the_link(link):
    lines = estimator_of(link).contributions(ROWS)
    orders = list(permutations(ROWS.columns))
    for row, name, _, contribution in lines.rows():
        values, expected = ROWS.row(row), total(ROWS.row(row), ())
        if name is not None:
            before = [order[: order.index(name)] for order in orders]
            expected = np.mean([total(values, (*own, name)) - total(values, own) for own in before])
        assert contribution == pytest.approx(expected, abs=1e-12)


def test_the_other_class_has_the_opposite_contributions():
    bad, good = (estimator_of("logit").contributions(ROWS, pos_label=label) for label in ("bad", "good"))
    np.testing.assert_allclose(good["contribution"], -bad["contribution"], atol=1e-15)


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize("engine", ENGINES)
def test_every_engine_agrees(engine, link):
    assert_agrees(engine, estimator_of(link), ROWS)


def test_sql_that_may_not_nest(monkeypatch):
    monkeypatch.setattr(DIALECTS["duckdb"], "nesting", 1)
    assert_agrees("duckdb", estimator_of("identity"), ROWS)


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize("consumer", CONSUMERS)
def test_pmml_agrees(consumer, link):
    estimator = estimator_of(link)
    predictions, shares = through_pmml(consumer, estimator, ROWS)
    if link == "logit":
        assert predictions == estimator.predict(ROWS).tolist()
        predictions = [own[0] for own in shares]
    np.testing.assert_allclose(predictions, answers(estimator), rtol=1e-12)
