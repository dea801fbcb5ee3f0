"""How well small models rank and price the cases of noisy tables, beside peers on the same folds."""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.tree import DecisionTreeClassifier

import risk
from c45_polars import C45ForestClassifier, C50Classifier, GradientBoostedClassifier, ScorecardClassifier
from measure import installed, markdown

FOLDS = 3
# From the training rows, their labels and the test rows: probabilities in sorted order, and the size.
Learner = Callable[[pl.DataFrame, np.ndarray, pl.DataFrame], tuple[np.ndarray, float]]


def _ours(estimator, train, labels, test):
    model = clone(estimator).fit(train, labels)
    return model.predict_proba(test), model.size_


def _as_pandas(train: pl.DataFrame, test: pl.DataFrame, one_hot: bool = False):
    both = pl.concat([train, test]).to_pandas().set_axis([f"x{j}" for j in range(train.width)], axis=1)
    both = both.astype(dict.fromkeys(both.select_dtypes(exclude="number").columns, "category"))
    both = pd.get_dummies(both).to_numpy(np.float32) if one_hot else both
    return both[: len(train)], both[len(train) :]


def _tuned_tree(train, labels, test):
    train, test = _as_pandas(train, test, one_hot=True)
    tree = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=20, random_state=0)
    sizes = {"max_leaf_nodes": [2, 4, 8, 16, 32, 64]}
    model = GridSearchCV(tree, sizes, scoring="neg_log_loss", cv=3).fit(train, labels).best_estimator_
    return model.predict_proba(test), model.get_n_leaves()


def _random_forest(train, labels, test):
    train, test = _as_pandas(train, test, one_hot=True)
    model = RandomForestClassifier(min_samples_leaf=5, n_jobs=-1, random_state=0).fit(train, labels)
    return model.predict_proba(test), sum(tree.get_n_leaves() for tree in model.estimators_)


def _lightgbm(stopped, train, labels, test):
    import lightgbm

    train, test = _as_pandas(train, test)
    model = lightgbm.LGBMClassifier(verbose=-1, n_jobs=1)
    if stopped:
        train, held, labels, answers = train_test_split(
            train, labels, test_size=0.2, stratify=labels, random_state=0
        )
        model.set_params(learning_rate=0.05, num_leaves=15, n_estimators=2000)
        stopping = lightgbm.early_stopping(50, verbose=False)
        model.fit(train, labels, eval_set=[(held, answers)], callbacks=[stopping])
    else:
        model.fit(train, labels)
    return model.predict_proba(test), sum(t["num_leaves"] for t in model.booster_.dump_model()["tree_info"])


def _explainable_boosting(train, labels, test):
    from interpret.glassbox import ExplainableBoostingClassifier

    train, test = _as_pandas(train, test)
    model = ExplainableBoostingClassifier(outer_bags=2, n_jobs=1).fit(train, labels)
    return model.predict_proba(test), len(model.term_names_)


OURS = [
    C50Classifier(),
    C50Classifier(pruning="probability"),
    C50Classifier(pruning="probability", max_leaves=8),
    C50Classifier(pruning="probability", max_leaves=16),
    C50Classifier(pruning="probability", rules=True),
    C50Classifier(trials=10),
    ScorecardClassifier(max_rules=8),
    ScorecardClassifier(),
    C45ForestClassifier(),
    GradientBoostedClassifier(),
]
# name: the module that it needs, and the learner
PEERS: dict[str, tuple[str, Learner]] = {
    "scikit-learn's tree, tuned": ("sklearn", _tuned_tree),
    "scikit-learn's forest, 5 cases in a leaf": ("sklearn", _random_forest),
    "LightGBM, defaults": ("lightgbm", partial(_lightgbm, False)),
    "LightGBM, stopped early": ("lightgbm", partial(_lightgbm, True)),
    "Explainable Boosting Machine": ("interpret", _explainable_boosting),
}


def cross_validate(learner: Learner, frame: pl.DataFrame) -> np.ndarray:
    """AUC and skill in points, and the size: means over the folds."""
    target = frame.columns[-1]
    fold = frame.select(pl.int_range(pl.len()).over(target) % FOLDS).to_series().to_numpy()
    rows, labels = frame.drop(target), np.unique(frame[target].to_numpy(), return_inverse=True)[1]
    found = []
    for held in (fold == own for own in range(FOLDS)):
        chances, size = learner(rows.filter(~held), labels[~held], rows.filter(held))
        actual, shares = np.eye(chances.shape[1], dtype=bool)[labels[held]], np.bincount(labels[~held])
        loss = -np.log(chances[actual].clip(1e-6)).mean()
        baseline = -np.log(shares[labels[held]] / shares.sum()).mean()
        found.append((100 * roc_auc_score(actual, chances), 100 * (1 - loss / baseline), size))
    return np.mean(found, axis=0)


def row(name: str, learner: Learner, tables: list[pl.DataFrame]) -> list[str]:
    with warnings.catch_warnings(action="ignore"):
        figures = np.array([cross_validate(learner, frame) for frame in tables])
    size = np.exp(np.log(figures[:, 2].clip(1)).mean())
    parts = (figures[:, :2].mean(axis=0), figures[1::2, :2].mean(axis=0))
    (auc, skill), (held_auc, held_skill) = parts
    return [name, f"{auc:.1f}", f"{skill:.1f}", f"{size:,.0f}", f"{held_auc:.1f}", f"{held_skill:.1f}"]


def load_tables() -> list[pl.DataFrame]:
    """In alphabetical order, so that every second one is in the second half."""
    return [risk.load(*risk.TABLES[name]) for name in sorted(risk.TABLES)]


def compare() -> str:
    tables = load_tables()
    rows = [row(f"`{estimator}`", partial(_ours, estimator), tables) for estimator in OURS]
    rows += [row(name, learner, tables) for name, (module, learner) in PEERS.items() if installed(module)]
    return markdown(["16 noisy tables", "AUC", "Skill", "Size", "Second half: AUC", "Skill"], rows)
