"""`KnowledgeBase` over several databases, with versions, and as a writer."""

import json

import pytest
from support.issues import (
    FULL_DISK,
    NO_SYMBOL,
    NO_YAML,
    add_issues,
    failing,
    solved,
    url_of,
    write_issues,
)

from knownfix import DatabaseError, InputError, KnowledgeBase

OTHER = "https://git.example.org/tools/gadget"


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    """The second has a later copy of the first one's unsolved thread."""
    first, second = (tmp_path_factory.mktemp("db") / "knownfix.db" for _ in range(2))
    add_issues(first, solved(1, FULL_DISK), failing(2, NO_YAML))
    later = solved(2, NO_YAML, "pip install pyyaml", updated_at="2024-04-01T00:00:00Z")
    add_issues(second, later, solved(3, NO_SYMBOL, "cc main.c -lz", repository=OTHER))
    return first, second


@pytest.fixture
def both(paths):
    with KnowledgeBase(*paths) as known:
        yield known


def test_each_database_answers_for_its_own_threads(both):
    assert both.similar(FULL_DISK).results[0].url == url_of(1)
    assert both.similar(NO_SYMBOL).results[0].url == url_of(3, OTHER)


def test_a_thread_in_two_databases_shows_once_with_its_fix(both):
    answer = both.similar(NO_YAML)
    assert (answer.verdict, [result.url for result in answer.offered]) == ("fixed", [url_of(2)])
    assert len(both.thread(url_of(2))["posts"]) == 3
    assert url_of(2) not in [result.url for result in both.similar_to_thread(url_of(2)).results]


def test_a_source_need_only_be_in_one_database(both):
    assert both.similar(NO_SYMBOL, source="gadget").verdict == "fixed"
    with pytest.raises(InputError, match="No source is called"):
        both.similar(NO_SYMBOL, source="gizmo")


def test_the_commands_take_several_databases(call, paths):
    named = [part for path in paths for part in ("--db", path)]
    for text in (FULL_DISK, NO_SYMBOL):
        assert json.loads(call("similar", text, "--json", *named).stdout)["verdict"] == "fixed"
    assert "cc main.c -lz" in call("show", url_of(3, OTHER), *named).stdout
    assert call("show", url_of(9), *named).returncode == 2


def test_one_error_of_a_log_may_be_chosen(both):
    log = f"{FULL_DISK}\n\n{NO_YAML}"
    for error in both.similar(log).errors:
        answer = both.similar(log, error=error.signature)
        assert (answer.errors[0], len(answer.errors)) == (error, 2)
        assert [result.line for result in answer.offered] == [error.line]


def test_an_error_is_read_by_its_line_or_its_signature(both):
    error = both.error(FULL_DISK)
    assert [(one["url"], one["fix"]["known"]) for one in error["threads"]] == [(url_of(1), True)]
    assert both.error(error["signature"]) == error
    assert both.error("ZebraError: no stripes")["threads"] == []


def test_files_are_added_and_posts_marked(db_path, tmp_path):
    issues = write_issues(tmp_path / "issues.jsonl", [solved(1, FULL_DISK)])
    with pytest.raises(DatabaseError):
        KnowledgeBase(db_path)
    with KnowledgeBase(db_path, create=True) as known:
        assert known.similar(FULL_DISK).verdict == "unknown"
        with pytest.raises(InputError, match="missing"):
            known.add(tmp_path / "missing.json", issues)
        assert known.add(issues) == 0
        known.mark(known.similar(FULL_DISK).results[0].fix.url, "not_fix")
        assert known.similar(FULL_DISK).verdict == "reported"
        with pytest.raises(InputError, match="A mark is"):
            known.mark(url_of(1), "great")
