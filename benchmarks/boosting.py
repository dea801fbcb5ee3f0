"""Gradient boosting beside LightGBM, XGBoost and CatBoost. Rows 0, 5, 10, ... of a table are held out."""

import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from sklearn.metrics import log_loss

import ranking
import workloads
from c45_polars import GradientBoostedClassifier
from measure import Result, apart, markdown, peak_mb, timed

PLAIN = {
    "n_estimators": 100,
    "learning_rate": 0.1,
    "max_leaves": 31,
    "max_features": 1.0,
    "subsample": 1.0,
    "l2": 1.0,
}
LARGE = ("floats", "gaps", "flights")
_EXPLAINED_ROWS = 5000


def split(frame: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    held = np.arange(len(frame)) % 5 == 0
    return frame.filter(~held).rechunk(), frame.filter(held).rechunk()


def ready(train: pl.DataFrame, test: pl.DataFrame):
    """As the peers want them: pandas frames whose text is categories, without the target."""
    both = pl.concat([train, test])[:, :-1]
    texts = [own for own in both if own.dtype == pl.String]
    both = both.with_columns(own.cast(pl.Enum(own.drop_nulls().unique().sort())) for own in texts)
    both = both.to_pandas().set_axis([f"x{place}" for place in range(both.width)], axis=1)
    return both[: len(train)], both[len(train) :]


def _labels(frame: pl.DataFrame) -> np.ndarray:
    return frame[:, -1].rank("dense").to_numpy() - 1


def _in_two_classes(frame: pl.DataFrame) -> pl.DataFrame:
    """The commonest class against the rest."""
    target = frame[:, -1]
    return frame if target.n_unique() == 2 else frame.with_columns(target == target.mode()[0])


def _fit(frame: pl.DataFrame, **parameters):
    return GradientBoostedClassifier(**parameters).fit(frame, frame.columns[-1])


def _memory(path: Path) -> Result:
    frame = pl.read_parquet(path)
    _fit(frame[:60_000], n_estimators=1)  # loads the kernels
    return {"mb": peak_mb(lambda: _fit(frame, **PLAIN))[0]}


def _plain_row(name: str, frame: pl.DataFrame) -> list[str]:
    import lightgbm
    import xgboost

    train, test = split(frame)
    (rows, new), labels = ready(train, test), _labels(train)
    light = lightgbm.LGBMClassifier(reg_lambda=1, n_jobs=2, verbose=-1)
    extreme = xgboost.XGBClassifier(
        n_estimators=100,
        learning_rate=0.1,
        max_leaves=31,
        max_depth=0,
        grow_policy="lossguide",
        enable_categorical=True,
        n_jobs=2,
    )
    seconds, model = timed(lambda: _fit(train, **PLAIN, n_jobs=2))
    theirs = [timed(lambda own=own: own.fit(rows, labels), 3)[0] for own in (light, extreme)]
    alone = timed(lambda: _fit(train, **PLAIN, n_jobs=1))[0]
    losses = [
        log_loss(_labels(test), own.predict_proba(table))
        for own, table in ((model, test), (light, new), (extreme, new))
    ]
    predicting = (
        timed(lambda: light.predict_proba(new), 1)[0] / timed(lambda: model.predict_proba(test), 1)[0]
    )
    explaining = (
        timed(lambda: light.predict(new[:_EXPLAINED_ROWS], pred_contrib=True), 1)[0]
        / light.booster_.num_model_per_iteration()
    )
    explaining /= timed(lambda: model.contributions(test[:_EXPLAINED_ROWS]), 1)[0]
    with TemporaryDirectory() as folder:
        train.write_parquet(Path(folder, "train.parquet"))
        added = apart(_memory, Path(folder, "train.parquet"))["mb"]
    return [
        name,
        *(f"{own:.3g}" for own in (seconds, *theirs)),
        f"{min(theirs) / seconds:.1f}",
        " / ".join(f"{own:.4f}" for own in losses),
        f"{alone / seconds:.2f}",
        f"{predicting:.1f}",
        f"{explaining:.1f}",
        f"{added:.0f} / {train.estimated_size() / 1e6:.0f}",
    ]


def plain() -> str:
    rows = [_plain_row(name, _in_two_classes(make())) for name, make in workloads.WORKLOADS.items()]
    rows.append(_plain_row("gaps, four classes", workloads.gaps()))
    header = [
        "Plain settings",
        "Seconds",
        "LightGBM",
        "XGBoost",
        "Times faster",
        "Log loss: ours / LightGBM / XGBoost",
    ]
    return markdown(
        [
            *header,
            "Two threads over one",
            "Predict, times LightGBM",
            "Contributions, likewise",
            "MB added / frame",
        ],
        rows,
    )


def _default_row(name: str) -> list[str]:
    import lightgbm

    train, test = split(workloads.WORKLOADS[name]())
    (rows, new), labels, actual = ready(train, test), _labels(train), _labels(test)
    held = np.random.default_rng(0).random(len(labels)) < 0.1
    light = lightgbm.LGBMClassifier(num_leaves=63, n_estimators=1000, n_jobs=2, verbose=-1)
    stopping = {
        "eval_X": (rows[held],),
        "eval_y": (labels[held],),
        "callbacks": [lightgbm.early_stopping(20, verbose=False)],
    }
    kept = rows[~held], labels[~held]
    _fit(train, n_estimators=1)  # loads the kernels
    seconds, model = timed(lambda: _fit(train, n_jobs=2))
    theirs = timed(lambda: light.fit(*kept, **stopping), most=1)[0]
    baseline = -np.log(np.bincount(labels)[actual] / len(labels)).mean()
    skills = [
        100 * (1 - log_loss(actual, own.predict_proba(table)) / baseline)
        for own, table in ((model, test), (light, new))
    ]
    return [
        name,
        f"{skills[0]:.2f}",
        f"{seconds:.3g}",
        str(model.n_estimators_),
        f"{skills[1]:.2f}",
        f"{theirs:.3g}",
    ]


def defaults() -> str:
    header = ["Defaults", "Skill", "Seconds", "Rounds", "LightGBM, stopped early: skill", "Seconds"]
    return markdown(header, list(map(_default_row, LARGE)))


def _many_fits(count: int) -> None:
    frame = workloads.flights()
    for _ in range(count):
        _fit(frame, **PLAIN | {"n_estimators": 300})


def _four_fits() -> tuple[float, float]:
    """In turn, and in four processes at once. Each has a thread for every core."""
    with ProcessPoolExecutor(4, get_context("spawn")) as pool:
        list(pool.map(_many_fits, [1] * 4))
        in_turn = timed(lambda: [pool.submit(_many_fits, 1).result() for _ in range(4)], most=1)[0]
        return in_turn, timed(lambda: list(pool.map(_many_fits, [1] * 4)), most=1)[0]


def others() -> str:
    import catboost
    import duckdb

    ours = theirs = 0.0
    for frame in ranking.load_tables():
        texts = [own.name for own in frame[:, :-1] if own.dtype == pl.String]
        rows = frame[:, :-1].with_columns(pl.col(texts).fill_null("?")).to_pandas()
        ours += timed(lambda own=frame: _fit(own), most=1)[0]
        start = time.perf_counter()
        catboost.CatBoostClassifier(verbose=0, allow_writing_files=False).fit(rows, _labels(frame), texts)
        theirs += time.perf_counter() - start
    flights = workloads.flights()
    query = _fit(flights, **PLAIN | {"n_estimators": 300}).to_sql("flights")
    duckdb.register("flights", flights)
    in_turn, at_once = _four_fits()
    rows = [
        ["Default fits of the 16 noisy tables", f"{ours:.3g}", f"CatBoost's defaults: {theirs:.3g}"],
        ["Four fits of `flights` at once", f"{at_once:.3g}", f"In turn: {in_turn:.3g}"],
        [
            "300 trees score `flights` in DuckDB",
            f"{timed(lambda: duckdb.sql(query).pl(), most=1)[0]:.3g}",
            "",
        ],
    ]
    return markdown(["", "Seconds", "Beside"], rows)
