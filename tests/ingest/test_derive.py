"""Builds that go in rounds, resume, or run on a Dask cluster give what a plain one gives."""

import json
import sys
from subprocess import DEVNULL, Popen

import pytest
from distributed import LocalCluster
from support.issues import add_issues, duplicate, solved, url_of, write_issues

from knownfix import KnowledgeBase
from knownfix.ingest import derive
from knownfix.ingest.workers import using_cluster
from knownfix.store.connection import writable


def error(number):
    return f"KeyError: 'setting_{number % 20}'"


ISSUES = [duplicate(1, error(1), 41), *(solved(number, error(number)) for number in range(2, 60))]


@pytest.fixture(autouse=True)
def small_rounds(monkeypatch):
    monkeypatch.setattr("knownfix.ingest.workers._THREADS_PER_JOB", 5)
    monkeypatch.setattr(derive, "_FIRST_ROUND", 15)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")


@pytest.fixture
def built(call, db_path):
    """What a database holds and answers."""

    def contents(path=db_path):
        with KnowledgeBase(path) as known:
            return call("export", "--db", path).stdout, known.similar(error(1), limit=20)

    return contents


def test_rounds_give_what_one_transaction_gives(call, built, db_path, monkeypatch):
    add_issues(db_path, *ISSUES)
    in_rounds = built()
    assert json.loads(in_rounds[0].splitlines()[0])["duplicate_of"] == url_of(41)
    monkeypatch.setattr(derive, "_FIRST_ROUND", 1000)
    call("index")
    assert built() == in_rounds


def test_a_rebuild_that_is_cut_short_resumes(built, db_path):
    def stop_late(task, done, total):
        if done > 40:
            raise KeyboardInterrupt

    add_issues(db_path, *ISSUES)
    whole = built()
    with writable(db_path) as db:
        with pytest.raises(KeyboardInterrupt):
            derive.refresh(db, stop_late, everything=True)
        assert derive.refresh(db, everything=True) == len(ISSUES) - 15
        assert built() == whole
        assert derive.refresh(db, everything=True) == len(ISSUES)


@pytest.fixture
def scheduler():
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as local:
        yield local.scheduler_address


@pytest.fixture
def workers(scheduler, tmp_path_factory):
    command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler, "--nthreads=1"]
    command += [
        "--no-nanny",
        "--no-dashboard",
        "--host=127.0.0.1",
        "--dashboard-address=127.0.0.1:0",
    ]
    started = [Popen(command, cwd=tmp_path_factory.mktemp("worker"), stderr=DEVNULL) for _ in "ab"]
    yield started
    for worker in started:
        worker.kill()
        worker.wait()


def test_a_cluster_gives_what_a_local_build_gives_though_a_worker_dies(
    call, built, db_path, tmp_path, scheduler, workers
):
    add_issues(db_path, *ISSUES)
    local, other = built(), tmp_path / "other.db"
    file = write_issues(tmp_path / "issues.jsonl", ISSUES)
    assert call("add", file, "--dask", scheduler, "--db", other).returncode == 0
    assert built(other) == local
    with using_cluster(scheduler), writable(db_path) as db:
        moved = db_path.rename(tmp_path / "out-of-sight.db")
        derive.refresh(db, lambda *_: workers[0].kill(), everything=True)
        moved.rename(db_path)
    assert built() == local


def test_a_cluster_with_no_worker_is_explained(call, db_path, scheduler, monkeypatch):
    add_issues(db_path, *ISSUES)
    monkeypatch.setattr("knownfix.ingest.workers._WAIT_SECONDS", 1)
    done = call("index", "--dask", scheduler)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "needs a running worker" in done.stderr
