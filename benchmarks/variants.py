"""The other learners and options, reading a CSV file, and scoring through the exports."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl

import databases
import learners
import workloads
from measure import Result, apart, installed, markdown, timed
from peers import cell, figures, ratio, split_files
from plain_case import plain_case

# Our estimator and parameters, and the arguments of the C5.0 run that it is compared with.
LEARNERS = {
    "`C50Classifier(trials=10)`": ("C50Classifier", {"trials": 10}, ", trials=10"),
    "`C50Classifier(rules=True)`": ("C50Classifier", {"rules": True}, ", rules=TRUE"),
    "`C45RulesClassifier()`": ("C45RulesClassifier", {}, ", rules=TRUE"),
}
OPTIONS = [
    {"pruning": "error"},
    {"categorical_split": "subset"},
    {"categorical_split": "binary"},
    {"pruning": "pessimistic"},
    {"pruning": "reduced_error"},
    {"pruning": "probability"},
    {"missing": "branch"},
    {"threshold": "midpoint", "threshold_penalty": False},
]


def against_c50(seed: int) -> str:
    rows = []
    for table in ("fars", "flights"):
        with split_files(workloads.WORKLOADS[table](), seed) as files:
            theirs = {
                own: apart(learners.c50, *files, own) for own in {own for _, _, own in LEARNERS.values()}
            }
            for name, (estimator, parameters, arguments) in LEARNERS.items():
                own, peer = apart(learners.ours, *files, estimator, parameters), theirs[arguments]
                rows.append([table, name, ratio(peer, own), *figures(own), *figures(peer)[:3]])
    header = ["Table", "Learner", "Times faster", "Seconds", "Error %", "Size", "Peak MB"]
    return markdown([*header, "C5.0 seconds", "C5.0 error %", "C5.0 size"], rows)


def options(seed: int) -> str:
    with split_files(workloads.flights(), seed) as files:
        results = {
            f"`flights`, `{own}`": apart(learners.ours, *files, "C45Classifier", own) for own in OPTIONS
        }
    rng = np.random.default_rng(seed)
    codes, frame = rng.integers(1000, size=100_000), workloads.floats(100_000, seed)
    flipped = pl.Series(rng.random(100_000) < rng.random(1000)[codes])
    frame = frame.drop("y").with_columns(
        c=pl.Series(codes).cast(pl.String), y=(frame["y"] == "yes") ^ flipped
    )
    with split_files(frame, seed) as files:
        results["1,000 categories in 100,000 rows, grouped"] = apart(
            learners.ours, *files, "C45Classifier", OPTIONS[1]
        )
    default = results.pop(f"`flights`, `{OPTIONS[0]}`")
    rows = [[name, ratio(result, default), *figures(result)[1:]] for name, result in results.items()]
    return markdown(["", "Times the default's time on `flights`", "Error %", "Leaves", "Peak MB"], rows)


def reading(seed: int) -> str:
    from c45_polars import read_table

    rows = []
    with TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for name in ("floats", "gaps"):
            getattr(workloads, name)(1_000_000, seed).write_csv(path)
            own, theirs = (
                {"seconds": timed(lambda read=read: read(path))[0]} for read in (read_table, pl.read_csv)
            )
            rows.append(
                [name, cell(own, "seconds", ".2f"), cell(theirs, "seconds", ".2f"), ratio(own, theirs)]
            )
    return markdown(["A million rows of", "`read_table` seconds", "`polars.read_csv` seconds", "Ratio"], rows)


def _on_onnx(model: Any, table: pl.DataFrame) -> object:
    import onnxruntime

    session = onnxruntime.InferenceSession(model.to_onnx())
    table = table.with_columns(pl.col(pl.String).fill_null(""), pl.selectors.numeric().cast(pl.Float64))
    return session.run(None, {own.name: table[own.name].to_numpy() for own in session.get_inputs()})


def _score_flights() -> Result:
    from c45_polars import C45Classifier, C50Classifier

    flights, result = workloads.flights(), {}
    for model in (C50Classifier().fit(flights, "late"), C45Classifier().fit(flights, "late")):
        ways = {
            "`predict`": lambda model=model: model.predict(flights),
            "`explain`": lambda model=model: model.explain(flights),
            "Polars, `native=False`": lambda m=model: (
                flights.lazy().select(m.to_polars(native=False)).collect(engine="in-memory")
            ),
            "The same, streaming": lambda m=model: (
                flights.lazy().select(m.to_polars(native=False)).collect(engine="streaming")
            ),
            "Polars, native": lambda model=model: flights.lazy().select(model.to_polars()).collect(),
        }
        if installed("onnx") and installed("onnxruntime"):
            ways["ONNX"] = lambda model=model: _on_onnx(model, flights)
        if installed("duckdb"):
            import duckdb

            database = duckdb.connect().register("flights", flights)
            database.sql("FROM flights").pl()  # so that neither query pays for the first use
            ways["DuckDB"] = lambda m=model, database=database: database.sql(m.to_sql("flights")).pl()
            plain = plain_case(model, "flights")
            ways["DuckDB, a plain nested `CASE`"] = lambda q=plain, database=database: database.sql(q).pl()
        result[f"`{model}`, {model.size_:,} leaves"] = {way: timed(work, 1)[0] for way, work in ways.items()}
    return result


def scoring() -> str:
    result = apart(_score_flights)
    rows = [[name, *(f"{seconds:.3g}" for seconds in own.values())] for name, own in result.items()]
    table = markdown(["Seconds to score `flights`", *next(iter(result.values()))], rows)
    return f"{table}\n\n{databases.scoring()}"


def _contributions(leaves: int, rows: int) -> Result:
    import shap
    from sklearn.tree import DecisionTreeClassifier

    from c45_polars import C45Classifier

    table, depth = workloads.floats(200_000), 16
    X, y = table.drop("y"), table["y"]
    ours = C45Classifier(criterion="gain", max_leaves=leaves, max_depth=depth).fit(X, y)
    theirs = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=ours.size_, max_depth=depth)
    explainer, given = shap.TreeExplainer(theirs.fit(X.to_numpy(), y)), X[:rows]
    return {
        "leaves": ours.size_,
        "ours": timed(lambda: ours.contributions(given), 2)[0],
        "shap": timed(lambda: explainer.shap_values(given.to_numpy(), check_additivity=False), 2)[0],
    }


def contributions() -> str:
    lines = []
    for leaves, rows in ((16, 100_000), (256, 20_000), (4096, 2000)):
        own = apart(_contributions, leaves, rows)
        times = [f"{own['shap'] / own['ours']:.1f}", f"{own['ours']:.3g}", f"{own['shap']:.3g}"]
        lines.append([f"{own['leaves']:,}", f"{rows:,}", *times])
    return markdown(["Leaves", "Rows", "Times faster", "Seconds", "`shap` seconds"], lines)


def scorecard(seed: int) -> str:
    tables = {
        "flights": workloads.flights,
        "gaps": lambda: workloads.gaps(seed=seed),
        "floats": lambda: workloads.floats(seed=seed),
        "floats, a tenth": lambda: workloads.floats(100_000, seed),
    }
    rows = []
    for name, make in tables.items():
        with split_files(make(), seed) as files:
            own = apart(learners.ours, *files, "ScorecardClassifier", {})
            theirs = apart(learners.lightgbm_default, *files)
        seconds, error, size, _ = figures(own)
        memory = f"{own['mb'] / own['frame_mb']:.1f}"
        rows.append([name, ratio(theirs, own), seconds, error, size, memory, *figures(theirs)[:2]])
    header = ["Table", "Times faster", "Seconds", "Error %", "Rules", "Memory, times the frame"]
    return markdown([*header, "LightGBM seconds", "LightGBM error %"], rows)
