"""Workers begin on threads while more are stored, and nothing that they began is ever stale."""

import signal
from concurrent.futures import Future
from contextlib import closing

import joblib
import pytest
from support.issues import FULL_DISK, NO_YAML, failing, write_issues

from knownfix import KnownfixError
from knownfix.ingest import derive, jobs, pool
from knownfix.sources.files import read_paths
from knownfix.store.connection import writable
from knownfix.store.threads.saving import save_all


class InstantWorkers:
    """They have finished a job before anything else can happen."""

    def submit(self, work, job):
        future = Future()
        future.set_result(work(job))
        return future

    def close(self, abruptly):
        pass


@pytest.fixture
def derived(monkeypatch):
    """The jobs that were done, in order."""
    done, derive_from_file = [], jobs.derive_from_file

    def noted(path, job):
        done.append(job)
        return derive_from_file(path, job)

    monkeypatch.setattr(jobs, "derive_from_file", noted)
    monkeypatch.setattr(pool._Processes, "if_worthwhile", InstantWorkers)
    monkeypatch.setattr(derive, "_THREADS_PER_JOB", 2)
    return done


@pytest.fixture
def store(tmp_path):
    def store(db, numbers, error, **details):
        issues = [failing(number, error, **details) for number in numbers]
        file = write_issues(tmp_path / "issues.jsonl", issues)
        with db.atomic():
            save_all(db, list(read_paths([file])))

    return store


def error_lines(db):
    return [line for (line,) in db.execute("SELECT line FROM errors ORDER BY thread_id")]


def test_only_a_job_whose_thread_was_stored_again_is_done_again(db_path, derived, store):
    with writable(db_path) as db, derive.deriving(db) as deriver:
        store(db, range(1, 9), FULL_DISK)
        deriver.work_ahead()
        store(db, [3, 9], NO_YAML, day="2024-04-01")
        assert deriver.finish() == 9
        assert error_lines(db) == [*[FULL_DISK] * 2, NO_YAML, *[FULL_DISK] * 5, NO_YAML]
    assert derived == [(1, 2), (3, 4), (5, 6), (7, 8), (3, 4), (9,)]


def test_what_another_writer_changes_meanwhile_counts(db_path, derived, store):
    with writable(db_path) as db, derive.deriving(db) as deriver:
        store(db, range(1, 9), FULL_DISK)
        deriver.work_ahead()
        with writable(db_path) as other:
            store(other, [1], NO_YAML, day="2024-04-01")
        deriver.finish()
        assert error_lines(db) == [NO_YAML, *[FULL_DISK] * 7]


def test_no_job_is_done_twice_for_being_begun_in_the_round_before(
    db_path, derived, store, monkeypatch
):
    monkeypatch.setattr(derive, "_FIRST_ROUND", 8)
    with writable(db_path) as db:
        store(db, range(1, 31), FULL_DISK)
        derive.refresh(db)
    assert derived == [(first, first + 1) for first in range(1, 31, 2)]


@pytest.mark.skipif(joblib.cpu_count() < 2, reason="one core gets no workers")
class TestRealWorkers:
    def test_jobs_can_be_taken_back_and_left_unfinished(self):
        with closing(pool.Pool(abs)) as workers:
            workers.assign(range(-200, 0))
            workers.assign(range(-100, 100))
            assert [workers.outcome(job) for job in (-100, -7, 50)] == [100, 7, 50]

    def test_a_killed_one_is_explained(self):
        with closing(pool.Pool(signal.raise_signal)) as workers:
            workers.assign([signal.SIGKILL, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1])
            with pytest.raises(KnownfixError, match="worker process was killed"):
                workers.outcome(signal.SIGKILL)
