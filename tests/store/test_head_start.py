"""A second process counts the terms of a small update, and nothing depends on its surviving."""

import os

import psutil
import pytest

from knownfix.ingest.head_start import count_where_ready, head_start
from knownfix.search.index import counting

TEXTS = [counting.ThreadText((7, 1, 0), "loadLibrary fails: no lib.so", [(0, "It fails")])]


def plain(segment):
    return [part.tolist() for part in (segment.threads, segment.lines, *segment.entries)]


@pytest.fixture
def counter(monkeypatch):
    """The process that has a head start."""
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    before = set(psutil.Process().children())
    with head_start():
        [process] = set(psutil.Process().children()) - before
        yield process
    assert not process.is_running()


def test_it_counts_the_first_job_as_this_process_would(counter, monkeypatch):
    expected = plain(counting.count_terms(TEXTS))
    with monkeypatch.context() as only_there:
        only_there.setattr(counting, "count_terms", None)
        assert plain(count_where_ready(TEXTS)) == expected
    assert plain(count_where_ready(TEXTS)) == expected


def test_the_job_is_done_here_if_it_was_killed(counter):
    counter.kill()
    assert plain(count_where_ready(TEXTS)) == plain(counting.count_terms(TEXTS))


def test_none_is_started_where_workers_are_not_wanted(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    before = psutil.Process().children()
    with head_start():
        assert psutil.Process().children() == before


def test_what_python_prints_as_it_starts_is_no_part_of_the_result(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("print('Welcome', flush=True)")
    monkeypatch.syspath_prepend(tmp_path)
    with head_start():
        assert plain(count_where_ready(TEXTS)) == plain(counting.count_terms(TEXTS))
