"""Jobs that run in other processes."""

import signal

import joblib
import pytest

from knownfix import KnownfixError
from knownfix.ingest.workers import run_locally

pytestmark = pytest.mark.skipif(joblib.cpu_count() < 2, reason="one core gets no workers")


def test_outcomes_come_in_the_order_of_their_jobs():
    assert list(run_locally(abs, range(-50, 0))) == list(range(50, 0, -1))


def test_jobs_can_be_left_unfinished_without_a_warning(recwarn):
    outcomes = run_locally(abs, range(-5000, 0))
    assert next(outcomes) == 5000
    outcomes.close()
    assert not recwarn


def test_a_killed_worker_is_explained():
    with pytest.raises(KnownfixError, match="worker process was killed"):
        list(run_locally(signal.raise_signal, [signal.SIGKILL] * 4))
