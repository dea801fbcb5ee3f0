"""The regressors beside LightGBM, scikit-learn's tree and a Poisson GLM. Rows 0, 5, 10, ... are held out."""

import numpy as np
import polars as pl
from sklearn.compose import make_column_transformer
from sklearn.linear_model import PoissonRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, OneHotEncoder
from sklearn.tree import DecisionTreeRegressor

import workloads
from boosting import PLAIN, ready, split
from c45_polars import GradientBoostedRegressor, ScorecardRegressor, TreeRegressor
from measure import markdown, timed

COUNTS = {"loss": "poisson", "exposure": "years"}
LEARNERS = (TreeRegressor, ScorecardRegressor, GradientBoostedRegressor)


class _Table:
    """The peers take an exposure as the weight of a rate."""

    def __init__(self, frame: pl.DataFrame, **parameters: str) -> None:
        self.train, self.test = split(frame)
        self.parameters, self.objective = parameters, parameters.get("loss", "regression")
        self.rows, self.new = ready(*(own.drop("years", strict=False) for own in (self.train, self.test)))
        self.weights = self.train["years"].to_numpy() if parameters else None
        self.targets = self.train[:, -1].to_numpy() / (1 if self.weights is None else self.weights)

    def ours(self, learner, **parameters):
        model = learner(**self.parameters, **parameters, n_jobs=2)
        model.fit(self.train[:60_000], self.train.columns[-1])  # loads the kernels
        return timed(lambda: model.fit(self.train, self.train.columns[-1]), 3)

    def light(self):
        import lightgbm

        model = lightgbm.LGBMRegressor(objective=self.objective, reg_lambda=1, n_jobs=2, verbose=-1)
        return timed(lambda: model.fit(self.rows, self.targets, self.weights), 3)

    def light_stopped(self):
        import lightgbm

        held = np.random.default_rng(0).random(len(self.targets)) < 0.1
        weights = np.ones(len(held)) if self.weights is None else self.weights
        model = lightgbm.LGBMRegressor(
            objective=self.objective, num_leaves=63, n_estimators=1000, n_jobs=2, verbose=-1
        )
        stopping = {
            "eval_X": (self.rows[held],),
            "eval_y": (self.targets[held],),
            "eval_sample_weight": [weights[held]],
            "callbacks": [lightgbm.early_stopping(20, verbose=False)],
        }
        kept = self.rows[~held], self.targets[~held], weights[~held]
        return timed(lambda: model.fit(*kept, **stopping), most=1)

    def cart(self, leaves: int):
        criterion = "poisson" if self.parameters else "squared_error"
        model = DecisionTreeRegressor(criterion=criterion, max_leaf_nodes=leaves)
        coded = self.rows.apply(lambda own: own.cat.codes if own.dtype == "category" else own)
        coded = coded.to_numpy(np.float32)
        return timed(lambda: model.fit(coded, self.targets, self.weights), 3)


def speed() -> str:
    rows = []
    for name, table in (
        ("delays", _Table(workloads.delays())),
        ("claims", _Table(workloads.claims()[0], **COUNTS)),
    ):
        seconds, theirs = table.ours(GradientBoostedRegressor, **PLAIN)[0], table.light()[0]
        rows.append([name, "Boosting at the plain settings", seconds, "LightGBM", theirs])
        seconds, tree = table.ours(TreeRegressor)
        theirs = table.cart(tree.size_)[0]
        rows.append([name, f"A tree that chooses {tree.size_:,} leaves", seconds, "scikit-learn", theirs])
        seconds = table.ours(TreeRegressor, max_leaves=tree.size_)[0]
        rows.append([name, "A tree that is given that size", seconds, "scikit-learn", theirs])
    return markdown(
        ["Table", "Fit", "Seconds", "Peer", "Its seconds", "Times faster"],
        [[*row[:2], f"{row[2]:.3g}", row[3], f"{row[4]:.3g}", f"{row[4] / row[2]:.1f}"] for row in rows],
    )


def delays() -> str:
    table = _Table(workloads.delays())
    actual, rows = table.test["delay"].to_numpy(), []
    fits = [(f"`{learner.__name__}()`", *table.ours(learner), table.test) for learner in LEARNERS]
    for name, seconds, model, new in (*fits, ("LightGBM, stopped early", *table.light_stopped(), table.new)):
        errors = np.mean((actual - model.predict(new)) ** 2) / np.mean((actual - table.targets.mean()) ** 2)
        rows.append([name, f"{100 * (1 - errors):.2f}", f"{seconds:.3g}", ""])
    for row, learner in zip(rows[::2], LEARNERS[::2], strict=True):
        model = learner(loss="quantile", quantile=0.9).fit(table.train, "delay")
        row[-1] = f"{np.mean(actual <= model.predict(table.test)):.1%}"
    return markdown(["`delays`", "Skill", "Seconds", "Covered by its 0.9 quantile"], rows)


def claims() -> str:
    frame, rates = workloads.claims()
    table, truth, rows = _Table(frame, **COUNTS), rates[::5], []
    columns = make_column_transformer(
        (KBinsDiscretizer(10), ["x0", "x2", "x3"]), (OneHotEncoder(drop="first"), ["x1", "x4", "x5"])
    )
    glm = make_pipeline(columns, PoissonRegressor(alpha=1e-6, solver="newton-cholesky"))
    weighed = {"poissonregressor__sample_weight": table.weights}
    yearly = table.test.with_columns(years=1.0)
    fits = [(f"`{learner.__name__}`", *table.ours(learner), yearly) for learner in LEARNERS]
    fits += [
        ("LightGBM, plain", *table.light(), table.new),
        ("LightGBM, stopped early", *table.light_stopped(), table.new),
        (
            "Poisson GLM on deciles",
            *timed(lambda: glm.fit(table.rows, table.targets, **weighed), 1),
            table.new,
        ),
    ]
    for name, seconds, model, new in fits:
        predicted = model.predict(new)
        explained = 1 - np.mean((predicted - truth) ** 2) / truth.var()
        rows.append(
            [name, f"{np.mean(abs(predicted / truth - 1)):.1%}", f"{explained:.1%}", f"{seconds:.3g}"]
        )
    return markdown(["`claims`", "Mean error in the true rate", "Its variance explained", "Seconds"], rows)
