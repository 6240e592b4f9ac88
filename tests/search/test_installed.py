"""What the user is told of releases, and how that orders the advice."""

import json

import pytest
from support.issues import add_issues, issue, url_of

from knownfix import InputError, KnowledgeBase

CRASH = "AttributeError: 'TupleNode' object has no attribute 'coerce_to_pyobject'"


def released(number, reported, milestone, day):
    body = f"Widget version: {reported}\n\n```\n{CRASH}\n```"
    closing = ("maintainer", f"Fixed by #{number + 100}, which handles case {number}.")
    return issue(number, body, closing, state="closed", milestone={"title": milestone}, day=day)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("db") / "knownfix.db"
    add_issues(
        path,
        released(1, "3.0.1", "3.0.10", "2024-01-01"),
        released(2, "0.27", "0.28", "2024-03-01"),
    )
    return path


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ([CRASH, "--before", "2025"], "Fixed in 3.0.10.\n"),
        ([CRASH, "--before", "2030"], "An old change, which your version probably has\n"),
        ([CRASH, "--have", "Widget=3.0.2"], "Fixed in 3.0.10. You have 3.0.2: upgrade."),
        ([f"widget 3.0.2\n{CRASH}"], "You have 3.0.2: upgrade."),
        ([f"widget 3.0.2\n{CRASH}", "--have", "widget==v3.0.11"], "You have 3.0.11, so this may be something new."),
        ([CRASH, "--have", "tools/widget=3.4"], "Released in 0.28, long before your 3.4, so this may be something new."),
    ],
)  # fmt: skip
def test_the_users_version_is_compared_with_the_release(call, path, arguments, advice):
    assert advice in call("similar", *arguments, "--db", path).stdout


def test_a_long_log_shows_its_version_at_the_start(call, path):
    log = "Using widget 3.0.2 on Python 3.11.4\n" + "Compiling a file\n" * 20_000 + CRASH
    answer = json.loads(call("similar", "--json", "--db", path, stdin=log).stdout)
    assert answer["versions"] == {"widget": "3.0.2", "python": "3.11.4"}
    assert {"widget": "3.0.1"} in [result["versions"] for result in answer["results"]]


def test_the_fix_that_the_user_lacks_comes_first(path):
    with KnowledgeBase(path) as known:
        [best] = known.similar(CRASH, limit=1, have={"widget": "3.0.2"}).advice
    assert (best.threads[0], best.your_version, best.release) == (url_of(1), "3.0.2", "upgrade")


@pytest.mark.parametrize(
    "have", ["widget", ["widget=latest"], ["=3"], {"widget": None}, 3, ["a=1"] * 999]
)
def test_an_unclear_version_is_refused(path, have):
    with KnowledgeBase(path) as known, pytest.raises(InputError):
        known.similar(CRASH, have=have)
