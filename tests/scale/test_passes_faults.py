"""What a fit in passes refuses, how it fails, and the commands that read in batches."""

import json
import resource
import tempfile
from contextlib import contextmanager

import numpy as np
import polars as pl
import pytest

from c45_polars import (
    C45Classifier,
    C45RulesClassifier,
    C50Classifier,
    GradientBoostedClassifier,
    ScorecardClassifier,
    load,
)
from c45_polars.scale import budget, subtrees
from tables import DATA, assert_same_model, in_files, random_table

FRAME = random_table(3, 3000)


@pytest.fixture
def scratch(tmp_path_factory, monkeypatch):
    """The temporary folder. Nothing may be left in it, with a name or without."""
    folder = tmp_path_factory.mktemp("scratch")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    files, make = [], tempfile.TemporaryFile
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **named: files.append(make(**named)) or files[-1])
    yield folder
    assert not list(folder.iterdir())
    assert all(file.closed for file in files)


@contextmanager
def full_disk(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize(
    ("text", "size"), [("1GB", 10**9), ("1.5 gib", 3 * 2**29), ("512M", 512 * 10**6), (2_000_000, 2 * 10**6)]
)
def test_sizes(text, size):
    assert budget.parse_limit(text) == size


@pytest.mark.parametrize(
    ("estimator", "arguments", "limit", "message"),
    [
        (C45RulesClassifier(), (FRAME, "y"), "1GB", "rules must be fitted in memory"),
        (C50Classifier(rules=True), (FRAME, "y"), "1GB", "rules must be fitted in memory"),
        (C50Classifier(trials=3), (FRAME, "y"), "1GB", r"\(trials\) must be fitted in memory"),
        (C50Classifier(winnow=True), (FRAME, "y"), "1GB", "winnow must be fitted in memory"),
        (C45Classifier(), (DATA / "textbook" / "weather.csv", "play"), "1GB", "cannot be read in passes"),
        (C45Classifier(), (FRAME.drop("y"), FRAME["y"]), "1GB", "must be names of columns"),
        (C45Classifier(), (FRAME, "Y"), "1GB", "did you mean 'y'"),
        (C45Classifier(), (FRAME, "y"), "plenty", "a size such as '512MB'"),
        (C45Classifier(), (FRAME, "y"), "1KB", "'1KB' is too small"),
        (C45Classifier(), (FRAME.clear(), "y"), "1GB", "has no rows"),
        (C45Classifier(), (FRAME.with_columns(y=None), "y"), "1GB", "has no labels"),
        (C45Classifier(), (FRAME.with_columns(w=0), "y", "w"), "1GB", "must not be zero for all rows"),
        (C45Classifier(), (FRAME.with_columns(w=2500 - np.arange(3000)), "y", "w"), "1MB", "-1 in row 2501"),
        (C45Classifier(), (FRAME.with_columns(y=np.arange(3000) / 7), "y"), "1MB", "is continuous"),
        (C45Classifier(), (FRAME.with_columns(n=pl.lit([1])), "y"), "1GB", "'n' has the nested type"),
        (
            C45Classifier(),
            (FRAME.with_columns(id=pl.int_range(3000).floordiv(2).cast(pl.String)), "y"),
            "1MB",
            "too small for the 1,500 categories of 'id'",
        ),
        (
            C45Classifier(),
            (pl.DataFrame(np.eye(500)).with_columns(y=1), "y"),
            "1MB",
            "too small for 500 columns",
        ),
    ],
)
def test_refusals(estimator, arguments, limit, message, scratch):
    with pytest.raises(ValueError, match=message):
        estimator.fit(*arguments, memory_limit=limit)


def test_warnings_are_those_of_a_fit_in_memory():
    frame = FRAME.with_columns(id=pl.int_range(3000).cast(pl.String), w=100)
    with pytest.warns(
        UserWarning, match="'id' is left out as an identifier|the weights average 100"
    ) as found:
        C45Classifier().fit(frame, "y", "w", memory_limit="100MB")
    assert len(found) == 2


def truncate(path):
    path.write_bytes(path.read_bytes()[:-100])


def scribble(path):
    data = path.read_bytes()
    path.write_bytes(data[:4] + b"\xff" * 300 + data[304:])


def retype(path):
    pl.read_parquet(path).with_columns(y=1).write_parquet(path)


def drop_column(path):
    pl.read_parquet(path).drop("y").write_parquet(path)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (truncate, "cannot read"),
        (scribble, "cannot read"),
        (retype, "the files disagree: column 'y' is Int32 in"),
        (drop_column, "the files disagree: column 'y' is absent in"),
    ],
)
def test_a_bad_file_is_named_and_the_earlier_model_stays(spoil, message, c45, tmp_path, scratch):
    files = in_files(FRAME, tmp_path / "t", row_group_size=500)
    assert c45("fit", files, "--memory-limit", "1MB", "-o", "m.json")[0] == 0
    before = (tmp_path / "m.json").read_bytes()
    spoil(tmp_path / "t" / "1.parquet")
    for command in (
        ("fit", files, "--memory-limit", "1MB", "-o", "m.json"),
        ("predict", "m.json", files, "-o", "p.parquet"),
    ):
        code, _, error = c45(*command)
        assert code == 1
        assert message in error
        assert "1.parquet" in error
    assert (tmp_path / "m.json").read_bytes() == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.json", "t"]


@pytest.mark.parametrize("room", [0.5, 1.02])  # for half of the table; or for all, but not to divide it
def test_a_full_disk(room, tiny, scratch):
    frame = pl.DataFrame({"x": np.arange(3000.0), "y": np.arange(3000) // 700})
    tiny(500, batch=1000)
    model = C45Classifier().fit(frame, "y", memory_limit="1MB")  # with the kernels' cache written
    before = model.to_dict()
    with (
        full_disk(int(room * 18 * 3000)),
        pytest.raises(OSError, match=f"temporary data in {scratch}.*TMPDIR"),
    ):
        model.fit(frame, "y", memory_limit="1MB")
    assert model.to_dict() == before


@pytest.mark.parametrize("room", [20_000, 75_000])  # for some of the bins; or for all, but not for the scores
def test_a_full_disk_in_boosting(room, as_if_large, scratch):
    as_if_large(room=0)
    model = GradientBoostedClassifier(n_estimators=2, n_jobs=1).fit(FRAME, "y", memory_limit="1GB")
    before = model.to_dict()
    with full_disk(room), pytest.raises(OSError, match=f"temporary data in {scratch}.*TMPDIR"):
        model.fit(FRAME, "y", memory_limit="1GB")
    assert model.to_dict() == before


@pytest.mark.parametrize("learner", [GradientBoostedClassifier(), ScorecardClassifier()])
def test_a_damaged_file_among_those_of_a_learner_on_gradients(learner, as_if_large, tmp_path, scratch):
    as_if_large(room=0)
    files = in_files(FRAME, tmp_path, row_group_size=500)
    scribble(tmp_path / "1.parquet")
    with pytest.raises((OSError, ValueError), match=r"cannot read .*1\.parquet"):
        learner.fit(files, "y", memory_limit="1GB")


def test_ctrl_c_leaves_nothing(c45, tiny, tmp_path, scratch, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    tiny(500, batch=1000)
    monkeypatch.setattr(subtrees.Job, "run", interrupt)
    assert c45("fit", in_files(FRAME, tmp_path / "t"), "--memory-limit", "1MB", "-o", "m.json")[0] == 130
    assert not (tmp_path / "m.json").exists()


def test_the_command_fits_and_shows_passes_and_rows(c45, tmp_path, scratch, monkeypatch):
    stages = []
    monkeypatch.setattr("c45_polars.progress.Progress.start", lambda _, stage, total: stages.append(stage))
    files = in_files(FRAME, tmp_path / "t", row_group_size=500)
    in_passes = c45("fit", files, "--memory-limit", "1MB", "-o", "m.json")[:2], load(tmp_path / "m.json")
    assert "Pass 1: reading 3,000 rows" in stages
    assert in_passes[0] == c45("fit", files, "-o", "m.json")[:2]
    assert_same_model(in_passes[1], load(tmp_path / "m.json"))
    assert "--cv needs the table in memory" in c45("fit", files, "--memory-limit", "1MB", "--cv", 3)[2]


def test_predict_and_evaluate_in_batches(c45, tmp_path, scratch, monkeypatch):
    monkeypatch.setattr("c45_polars.data.stream._BATCH_CELLS", 0)
    frame = FRAME.with_columns(c=pl.Series(["a", "b", None] * 1000), id=pl.int_range(3000).cast(pl.Int128))
    frame = frame.with_columns(y=pl.when(pl.col("c") == "a").then(pl.lit("k0")).otherwise("y"))
    model = C45Classifier(ignore=["id"]).fit(frame, "y")
    model.save(tmp_path / "m.json")
    late = pl.int_range(3000) >= 1200  # the first batch has no labels
    new = frame.with_columns(c=pl.col("c").replace("b", "new"), y=pl.when(late).then("y"))
    new.drop("id").write_csv(tmp_path / "whole.csv")

    for files, kept in (
        (in_files(new.drop("id"), tmp_path / "t"), "c"),
        (in_files(new, tmp_path / "u"), "id"),
    ):
        for out, read in (("p.parquet", pl.read_parquet), ("p.csv", pl.read_csv)):
            code, _, error = c45("predict", "m.json", files, "--proba", "--keep", kept, "-o", out)
            assert (code, error.count("warning"), "1,000 in 'c'" in error) == (0, 1, True)
            with pytest.warns(UserWarning, match="not seen in training"):
                labels, shares = model.predict(new), model.predict_proba(new)
            written = read(tmp_path / out)
            assert written[kept].to_list() == new[kept].to_list()
            assert written["prediction"].to_list() == labels.tolist()
            np.testing.assert_allclose(written[:, 2:].to_numpy(), shares)

        runs = [c45("evaluate", "m.json", data, "--json") for data in (files, "whole.csv")]
        assert runs[0][2].count("dropped 1,200 of 3,000 rows") == 1
        batched, whole = (json.loads(out, parse_float=lambda x: round(float(x), 9)) for _, out, _ in runs)
        assert batched == whole


def test_auc_of_very_many_scores_is_close(c45, tmp_path, monkeypatch):
    FRAME.write_parquet(tmp_path / "t.parquet")
    c45("fit", "t.parquet", "--laplace", "-o", "m.json")
    exact = json.loads(c45("evaluate", "m.json", "t.parquet", "--json")[1])["test"]["classes"]
    monkeypatch.setattr("c45_polars.evaluation.predictions._MOST_SCORES", 1)
    rounded = json.loads(c45("evaluate", "m.json", "t.parquet", "--json")[1])["test"]["classes"]
    assert [own["auc"] for own in rounded] == pytest.approx([own["auc"] for own in exact], abs=1e-4)
