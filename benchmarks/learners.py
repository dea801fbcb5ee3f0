"""Each learner's fit, from training and test Parquet files whose last column is the target."""

import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import polars as pl

from measure import Result, fit_figures, installed, timed

NOT_RUN = {"note": "not run"}
STAGES = {
    "lower": ("prepared.lower", "prepared.prepare"),
    "grow": ("tree.learning.grow_nodes",),
    "prune": ("tree.learning.set_thresholds", "tree.learning.prune_nodes"),
}


def _stage_seconds(fit: Any) -> Result:
    from pkgutil import resolve_name

    spent = dict.fromkeys(STAGES, 0.0)

    def clocked(stage: str, function: Any) -> Any:
        def call(*arguments: Any, **options: Any) -> Any:
            start = time.perf_counter()
            result = function(*arguments, **options)
            spent[stage] += time.perf_counter() - start
            return result

        return call

    for stage, names in STAGES.items():
        for name in names:
            patch(
                f"c45_polars.learn.{name}", clocked(stage, resolve_name(f"c45_polars.learn.{name}"))
            ).start()
    fit()
    patch.stopall()
    return spent


def ours(train: Path, test: Path, estimator: str = "C45Classifier", parameters: Any = None) -> Result:
    import c45_polars

    frame, held = pl.read_parquet(train), pl.read_parquet(test)
    target, model = frame.columns[-1], getattr(c45_polars, estimator)(**parameters or {})
    model.fit(frame.head(300), target).predict(held.head(300))  # loads the compiled kernels
    result, _ = fit_figures(lambda: model.fit(frame, target))
    result |= {
        "error": 1 - model.score(held, target),
        "size": model.size_,
        "frame_mb": frame.estimated_size() / 1e6,
    }
    if estimator == "C45Classifier" and not parameters:
        row = held.head(1)
        result |= {
            "predict": timed(lambda: model.predict(frame), 1)[0],
            "row": timed(lambda: model.predict(row), 1, 200)[0],
        }
        result |= _stage_seconds(lambda: model.fit(frame, target))
    return result


def _encoded(train: Path, test: Path) -> tuple[Any, Any, Any, Any, list[int]]:
    """Float32 arrays with categories as codes, and which columns those are."""
    frame = pl.read_parquet(train)
    both, rows = pl.concat([frame, pl.read_parquet(test)]), len(frame)
    text = [j for j, dtype in enumerate(both.dtypes[:-1]) if not (dtype.is_numeric() or dtype.is_temporal())]
    columns = [
        column.rank("dense") - 1 if j in text else column.to_physical()
        for j, column in enumerate(both[:, :-1])
    ]
    X, y = (
        pl.DataFrame(columns).cast(pl.Float32).to_numpy(order="c"),
        both[:, -1].rank("dense").to_numpy() - 1,
    )
    return X[:rows], y[:rows], X[rows:], y[rows:], text


def scikit_learn(train: Path, test: Path) -> Result:
    from sklearn.tree import DecisionTreeClassifier

    X, y, held, answers, _ = _encoded(train, test)
    by_column = np.asfortranarray(X)  # its fit is faster on this layout
    model = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=0)
    result, _ = fit_figures(lambda: model.fit(by_column, y))
    predict = timed(lambda: model.predict(X), 1)[0]
    return result | {
        "error": 1 - model.score(held, answers),
        "size": model.get_n_leaves(),
        "predict": predict,
        "row": timed(lambda: model.predict(held[:1]), 1, 200)[0],
    }


def scikit_learn_forest(train: Path, test: Path, trees: int) -> Result:
    from sklearn.ensemble import RandomForestClassifier

    X, y, held, answers, _ = _encoded(train, test)
    by_column = np.asfortranarray(X)
    model = RandomForestClassifier(trees, min_samples_leaf=5, n_jobs=-1, random_state=0)
    result, _ = fit_figures(lambda: model.fit(by_column, y))
    leaves = sum(tree.get_n_leaves() for tree in model.estimators_)
    return result | {"error": 1 - model.score(held, answers), "size": leaves}


def yggdrasil(train: Path, test: Path, trees: int | None = None) -> Result:
    """Its CART, or its forest of this many trees, with their defaults and all cores."""
    if not installed("ydf"):
        return NOT_RUN
    import ydf
    from joblib import cpu_count

    X, y, held, answers, text = _encoded(train, test)

    def columns(matrix: Any) -> dict[str, Any]:
        return {
            f"x{j}": np.nan_to_num(column, nan=-1).astype(np.int32) if j in text else column.copy()
            for j, column in enumerate(matrix.T)
        }

    ydf.verbose(0)
    settings = {
        "label": "y",
        "features": [(f"x{j}", ydf.Semantic.CATEGORICAL) for j in text],
        "include_all_columns": True,
        "num_threads": cpu_count(),
    }
    learner = ydf.RandomForestLearner(num_trees=trees, **settings) if trees else ydf.CartLearner(**settings)
    data = columns(X) | {"y": y.astype(np.int32)}
    result, model = fit_figures(lambda: learner.train(data))
    result["error"] = np.mean(model.predict_class(columns(held)).astype(np.int64) != answers)
    return result | {"size": (model.num_nodes() + model.num_trees()) // 2}


def lightgbm(train: Path, test: Path, leaves: int) -> Result:
    """One tree. With more than two classes it fits their numbers, and has no comparable error."""
    if not installed("lightgbm"):
        return NOT_RUN
    import lightgbm
    from joblib import cpu_count

    X, y, held, answers, text = _encoded(train, test)
    parameters = {
        "objective": "binary" if y.max() == 1 else "regression",
        "num_leaves": min(max(leaves, 2), 131_072),
        "min_data_in_leaf": 2,
    }
    parameters |= {"learning_rate": 1, "num_threads": cpu_count(), "verbose": -1}
    result, model = fit_figures(
        lambda: lightgbm.train(parameters, lightgbm.Dataset(X, y, categorical_feature=text), 1)
    )
    result["size"] = int(re.findall(r"num_leaves=(\d+)", model.model_to_string())[0])
    return result | ({"error": np.mean((model.predict(held) > 0.5) != answers)} if y.max() == 1 else {})


def lightgbm_default(train: Path, test: Path) -> Result:
    """Its default 100 rounds, on all cores."""
    if not installed("lightgbm"):
        return NOT_RUN
    import lightgbm

    X, y, held, answers, text = _encoded(train, test)
    model = lightgbm.LGBMClassifier(n_jobs=-1, verbose=-1)
    result, _ = fit_figures(lambda: model.fit(X, y, categorical_feature=text))
    return result | {"error": 1 - model.score(held, answers)}


def _as_text(train: Path, test: Path) -> tuple[pl.DataFrame, int, list[int]]:
    """Both tables with plain names and categories, for programs that read text."""
    X, y, held, answers, text = _encoded(train, test)
    frame = (
        pl.DataFrame(np.concatenate([X, held])).fill_nan(None).with_columns(y=np.concatenate([y, answers]))
    )
    text.append(frame.width - 1)
    return (
        frame.with_columns(pl.format("v{}", pl.nth(j).cast(pl.Int64)).alias(frame.columns[j]) for j in text),
        len(y),
        text,
    )


_R = """
library(C50); d <- read.csv("d.csv", stringsAsFactors=TRUE, na.strings=""); own <- seq_len({rows})
m <- C5.0(d[own, -ncol(d)], d$y[own]{arguments})
cat(regmatches(m$output, regexpr("Time: [0-9.]+", m$output)), "\n")
cat("Size:", sum(m$size), "Error:", mean(predict(m, d[-own, -ncol(d)]) != d$y[-own]), "\n")
"""


def _figures(command: list[str], folder: str, patterns: dict[str, str]) -> Result:
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    found = {key: re.findall(pattern, run.stdout) for key, pattern in patterns.items()}
    return (
        {key: float(values[-1]) for key, values in found.items()}
        if all(found.values())
        else {"note": "failed"}
    )


def c50(train: Path, test: Path, arguments: str = "") -> Result:
    """R's C50, by the time that it reports itself."""
    if (
        not shutil.which("Rscript")
        or subprocess.run(["Rscript", "-e", "library(C50)"], capture_output=True).returncode
    ):
        return NOT_RUN
    frame, rows, _ = _as_text(train, test)
    with tempfile.TemporaryDirectory() as folder:
        frame.write_csv(Path(folder, "d.csv"))
        Path(folder, "fit.R").write_text(_R.format(rows=rows, arguments=arguments))
        return _figures(
            ["Rscript", "fit.R"],
            folder,
            {"seconds": r"Time: (\S+)", "size": r"Size: (\S+)", "error": r"Error: (\S+)"},
        )


def weka(train: Path, test: Path) -> Result:
    jar = Path("/usr/share/java/weka.jar")
    if not jar.exists():
        return NOT_RUN
    frame, rows, text = _as_text(train, test)
    kinds = [
        "{" + ",".join(c.drop_nulls().unique().sort()) + "}" if j in text else "numeric"
        for j, c in enumerate(frame)
    ]
    header = "".join(f"@attribute {name} {kind}\n" for name, kind in zip(frame.columns, kinds, strict=True))
    with tempfile.TemporaryDirectory() as folder:
        for name, part in (("train", frame[:rows]), ("test", frame[rows:])):
            data = part.write_csv(include_header=False, null_value="?")
            Path(folder, f"{name}.arff").write_text(f"@relation r\n{header}@data\n{data}")
        command = [
            "java",
            "-Xmx8g",
            "-cp",
            str(jar),
            "weka.classifiers.trees.J48",
            "-t",
            "train.arff",
            "-T",
            "test.arff",
        ]
        patterns = {
            "seconds": r"build model: (\S+)",
            "size": r"Leaves\s*:\s*(\d+)",
            "error": r"Incorrectly Classified Instances\s+(\d+)",
        }
        result = _figures(command, folder, patterns)
    return result | ({"error": result["error"] / (len(frame) - rows)} if "error" in result else {})


def c50py(train: Path, test: Path) -> Result:
    if not installed("c50py"):
        return NOT_RUN
    from c50py import C5Classifier

    X, y, held, answers, text = _encoded(train, test)
    result, model = fit_figures(lambda: C5Classifier(categorical_features=text).fit(X, y))
    return result | {"error": np.mean(model.predict(held) != answers)}
