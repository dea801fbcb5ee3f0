"""Fits on worker processes."""

import os
import signal

import dask
import polars as pl
import pytest
from distributed import Client, LocalCluster

import streamed_cases
from c45_polars import C45Classifier, load
from c45_polars.scale import cluster
from large_cases import LEARNERS, case, many_branches
from programs import ON_LOOPBACK
from streamed_cases import saved
from tables import assert_same_model, in_files, random_table

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def client():
    C45Classifier().fit(random_table(3, 3000), "y", memory_limit="1MB")  # compiles once for all workers
    with (
        # By default, a worker that is away 15 seconds after any of its deaths is given up for good.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"}),
        LocalCluster(n_workers=2, threads_per_worker=1, **ON_LOOPBACK) as workers,
        Client(workers, set_as_default=False) as connected,
    ):
        yield connected


@pytest.fixture(autouse=True)
def nothing_left(client):
    yield
    client.wait_for_workers(2, timeout=90)
    assert not any(client.run(lambda: sum(len(own.shards) for own in cluster._FITS.values())).values())


@pytest.mark.parametrize("seed", range(len(LEARNERS)))
def test_same_tree(seed, client, tiny, tmp_path):
    frame, make = case(seed, 200)
    tiny(60, batch=40)
    source = frame.lazy() if seed == 1 else in_files(frame, tmp_path)
    assert_same_model(make().fit(source, "y", "w", client=client), make().fit(frame, "y", "w"))


@pytest.mark.parametrize(
    "name",
    ["three classes", "claims", "tree of counts", "tree of a quantile", "card of bins", "card of amounts"],
)
def test_the_same_model_on_gradients(name, client, as_if_large, tmp_path):
    frame, learner, target, weights = streamed_cases.case(name)
    as_if_large()
    expected, files = (
        saved(learner.fit(frame, target, weights)),
        in_files(frame, tmp_path, row_group_size=400),
    )
    assert saved(learner.fit(files, target, weights, client=client)) == expected


def test_boosting_stops_early_though_one_worker_has_no_rows(client, as_if_large):
    frame, learner, target, _ = streamed_cases.case("two classes")
    as_if_large(nodes=100)
    later = streamed_cases.mixed(1500, seed=1)
    expected = saved(learner.fit(frame, target, validation=later))
    assert saved(learner.fit(frame, target, validation=later, client=client)) == expected
    assert 1 < learner.n_estimators_ < 100


@pytest.mark.slow
@pytest.mark.parametrize("call", [3, 28])
def test_a_worker_that_dies_while_boosting_changes_nothing(call, client, as_if_large, tmp_path, monkeypatch):
    (frame, learner, target, weights), calls, original = (
        streamed_cases.case("three classes"),
        [],
        cluster.Cluster._relayed,
    )
    pids = client.run(os.getpid)

    def after_a_death(site, work):
        calls.append(work)
        if len(calls) == call:
            os.kill(pids[site._places[-1]], signal.SIGKILL)
        return original(site, work)

    monkeypatch.setattr(cluster.Cluster, "_relayed", after_a_death)
    as_if_large(nodes=100)
    got = saved(learner.fit(in_files(frame, tmp_path, row_group_size=400), target, weights, client=client))
    assert len(calls) > call
    assert got == saved(learner.fit(frame, target, weights))


def test_an_error_in_a_brief_message_reaches_the_user(client, as_if_large, monkeypatch):
    def fail(*_):
        raise OSError("the disk is full")

    frame, learner, target, weights = streamed_cases.case("three classes")
    as_if_large()
    monkeypatch.setattr("c45_polars.scale.sweeps.count", fail)
    with pytest.raises(OSError, match="the disk is full"):
        learner.fit(frame, target, weights, client=client)


def test_each_worker_reads_its_own_shard_and_the_client_none(client, tiny, tmp_path, monkeypatch):
    frame, streams, start = many_branches(0, 0.05), [], cluster.Cluster.__init__
    monkeypatch.setattr(cluster.Cluster, "__init__", lambda c, *a: start(c, *a) or streams.extend(c._streams))
    monkeypatch.setattr("c45_polars.data.stream.Stream.batches", None)
    tiny(200, batch=300)
    got = C45Classifier().fit(in_files(frame, tmp_path, files=2), "y", client=client, memory_limit="1MB")
    assert_same_model(got, C45Classifier().fit(frame, "y"))
    assert [stream.rows for stream in streams] == [450, 450]


@pytest.mark.slow
@pytest.mark.parametrize(("method", "call"), [("ask", 2), ("ask", 9), ("_wave", 2)])
def test_a_killed_worker_changes_nothing(method, call, client, tiny, tmp_path, monkeypatch):
    frame, calls, original = random_table(3, 300), [], getattr(cluster.Cluster, method)
    pids = client.run(os.getpid)

    def after_a_death(site, *arguments):
        calls.append(method)
        if len(calls) == call:
            os.kill(pids[site._places[-1]], signal.SIGKILL)
        return original(site, *arguments)

    monkeypatch.setattr(cluster.Cluster, method, after_a_death)
    tiny(80, batch=100)
    got = C45Classifier().fit(in_files(frame, tmp_path), "y", client=client)
    assert len(calls) > call
    assert_same_model(got, C45Classifier().fit(frame, "y"))


@pytest.mark.slow
def test_checks_on_the_workers_do_not_disturb_the_client(client, tiny, tmp_path, monkeypatch):
    """With so short a pause, checks fall at every stage of fetching a result."""
    monkeypatch.setattr(cluster, "_CHECK_SECONDS", 1e-5)
    frame = random_table(3, 300)
    tiny(80, batch=100)
    got = C45Classifier().fit(in_files(frame, tmp_path), "y", client=client)
    assert_same_model(got, C45Classifier().fit(frame, "y"))
    assert client.submit(abs, -1).result() == 1


def test_an_error_on_a_worker_reaches_the_user(client, tmp_path):
    frame = random_table(3, 300).with_columns(w=250 - pl.int_range(300))
    with pytest.raises(ValueError, match="'w' has -1 in row 251"):
        C45Classifier().fit(in_files(frame, tmp_path), "y", "w", client=client)
    with pytest.raises(ValueError, match=r"client must be a dask\.distributed\.Client"):
        C45Classifier().fit(frame, "y", client="somewhere")


def test_a_timeout_on_a_worker_is_an_error_like_any_other(client, monkeypatch):
    def stall(*_):
        raise TimeoutError("the disk did not answer")

    monkeypatch.setattr(cluster, "_answer", stall)
    with pytest.raises(TimeoutError, match="the disk did not answer"):
        C45Classifier().fit(random_table(3, 300), "y", client=client)


def test_the_command(client, c45, tmp_path):
    frame = random_table(3, 3000)
    files = in_files(frame, tmp_path / "t", row_group_size=500)
    code, out, _ = c45(
        "fit", files, "--scheduler", client.scheduler.address, "--memory-limit", "1MB", "-o", "m"
    )
    assert (code, "Size: " in out) == (0, True)
    assert_same_model(load(tmp_path / "m"), C45Classifier().fit(frame, "y"))
