"""Every kind of learner, and fitted models with awkward names and values."""

import functools
from dataclasses import replace

import numpy as np
import polars as pl
from sklearn.base import clone

from c45_polars import (
    C45Classifier,
    C45ForestClassifier,
    C45RulesClassifier,
    C50Classifier,
    GradientBoostedClassifier,
    ID3Classifier,
    ScorecardClassifier,
)
from c45_polars.model.combination import Combination
from tables import random_table

LEARNERS = [
    C45Classifier(),
    C45Classifier(pruning=None, categorical_split="subset"),
    C45Classifier(criterion="gain", class_weight="balanced"),
    C45Classifier(categorical_split="subset", missing="branch", threshold="midpoint"),
    C45Classifier(categorical_split="binary", pruning="pessimistic", laplace=True),
    C45Classifier(pruning="probability", threshold_penalty=False),
    C45RulesClassifier(),
    C45RulesClassifier(categorical_split="subset", missing="branch"),
    ID3Classifier(max_depth=2),
    C50Classifier(),
    C50Classifier(rules=True, missing="branch"),
    C50Classifier(trials=4),
    C50Classifier(trials=3, rules=True, costs={("k0", "k1"): 3}),
]


AWKWARD = [
    "it's",
    'a"b',
    "back\\",
    "--x",
    "<script>",
    "two\nlines",
    "{x}",
    "%s ?",
    "温度",
    "^a.*$",
    "*",
    "a AS b",
]


HOSTILE = [
    *AWKWARD,
    "</script><img src=x onerror=alert(1)>",
    "&lt;",
    "\\N",
    "長い名前" * 15,
    "long words " * 12 + "end",
]


def hostile_model():
    frame = pl.DataFrame({"</script><b>\"'\\": HOSTILE * 3, "<i>y": HOSTILE[::-1] * 3})
    return C45Classifier().fit(frame, "<i>y")


KINDS = [
    *LEARNERS,
    C45Classifier(ordered=["size"]),
    C50Classifier(winnow=True, pruning="reduced_error"),
    ScorecardClassifier(min_cases=3, ordered=["size"]),
    C45ForestClassifier(n_estimators=3, min_cases=6),
    GradientBoostedClassifier(n_estimators=4, learning_rate=0.5, max_leaves=9, ordered=["size"]),
]


@functools.cache
def case(seed, two_classes=False, awkward=tuple(AWKWARD)):
    """A model, and new rows with nulls, NaN and unseen categories."""
    rng, frame = np.random.default_rng(seed), random_table(seed, 360)
    if two_classes:
        commonest = frame["y"].mode().min()
        frame = frame.with_columns(
            y=pl.when(pl.col("y") == commonest).then(pl.lit("k0")).otherwise(pl.lit("k1"))
        )
    hint = frame["y"].rank("dense").to_numpy().astype(int) + rng.integers(3, size=360)
    moments = pl.Series(1_711_843_200_000_000 + hint * 1_800_000_001).cast(pl.Datetime("us", "Europe/Paris"))
    extra = [
        moments,
        moments.dt.replace_time_zone(None),
        pl.Series(hint).cast(pl.Date),
        pl.Series(hint + 2**60),
        pl.Series(hint > 2),
    ]
    frame = frame.with_columns(
        pl.exclude("y").exclude(pl.Int64, pl.Float32, pl.Float64).cast(pl.String).replace("v1", "it's\\ --\n")
    )
    frame = frame.with_columns(
        extra=extra[seed % 5], size=pl.Series(list("SMLX"), dtype=pl.Enum(list("SMLX"))).gather(hint % 4)
    )
    labels = {f"k{c}": f"{awkward[(seed + c) % 12]}{c}" for c in range(7)}
    frame = frame.with_columns(pl.col("y").replace(labels))
    learner = clone(KINDS[seed % len(KINDS)])
    if getattr(learner, "costs", None) or (seed % 4 == 0 and not isinstance(learner, ID3Classifier)):
        learner.set_params(costs={(frame["y"].min(), frame["y"].max()): 3})

    def spoiled(column):
        odd = "new" if column.dtype == pl.String else np.nan if column.dtype.is_float() else None
        lots = pl.Series(rng.random(len(column)))
        return pl.select(
            pl.when(lots > 0.2).then(column).when(lots > 0.1).then(pl.lit(odd, column.dtype))
        ).to_series()

    names = dict(
        zip(
            [name for name in frame.columns if name not in ("y", "size")],
            rng.permutation(awkward).tolist(),
            strict=False,
        )
    )
    fresh = pl.DataFrame([spoiled(column) for column in frame[260:].drop("y")])
    return learner.fit(frame[:300].rename(names), "y"), fresh.rename(names)


def cutoff_case(seed):
    """A model of two classes, new rows, a label, and a probability that some of the rows have exactly."""
    model, fresh = case(seed, two_classes=True)
    place = seed // 2 % 2
    chances = np.unique(model.predict_proba(fresh)[:, place])
    return model, fresh, model.classes_[place], float(chances[len(chances) // 2])


def averaging(estimator, members):
    """An estimator like this one, whose model is the mean of these members."""
    mean = Combination.mean(len(members), len(estimator.classes_))
    return clone(estimator)._adopt(replace(estimator.model_, members=members, combination=mean))
