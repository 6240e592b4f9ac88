"""The release that fixed a thread."""

import pytest

from knownfix.extract.versions import fixed_in
from knownfix.markup.blocks import blocks_of
from knownfix.model.thread import Post, Source, Thread


def release(*replies, role="staff", state="closed", **details):
    bodies = ["Widget version: 2.1\n\nPython version: 3.12", *replies]
    posts = tuple(
        Post(key=str(at), number=at + 1, url="", body=body, markup="markdown", role=role)
        for at, body in enumerate(bodies)
    )
    source = Source("tools/widget", "github")
    thread = Thread(key="", source=source, url="", title="", posts=posts, state=state, **details)
    return fixed_in(thread, [(post, blocks_of(post)) for post in posts])


@pytest.mark.parametrize(
    ("milestone", "version"),
    [
        ("2.4", "2.4"),
        ("v2.4.1", "2.4.1"),
        ("Widget2.4", "2.4"),
        ("Release 2.4.0.Final", "2.4.0"),
        ("2.4 - main", "2.4"),
        ("2.4.x", ""),
        ("wishlist", ""),
        ("Sprint 12.1", ""),
    ],
)
def test_a_milestone_may_name_a_release(milestone, version):
    assert release(milestone=milestone) == version


@pytest.mark.parametrize(
    "outcome",
    [
        {"state": "open"},
        {"state": "not_planned"},
        {"state": "duplicate"},
        {"tags": ("R: wontfix",)},
    ],
)
def test_what_was_not_fixed_has_no_release(outcome):
    assert release(milestone="2.4", **outcome) == ""


@pytest.mark.parametrize(
    "words",
    [
        "Fixed in 2.4.",
        "Thanks! This was resolved in Widget `v2.4`, so I am closing it.",
        "Fixed by #12 in version 2.4",
        "The fix will be in the 2.4 release.",
    ],
)
def test_a_maintainer_may_say_it(words):
    assert release(words, state="open") == "2.4"


@pytest.mark.parametrize(
    "words",
    [
        "This is not fixed in 2.4.",
        "Is it fixed in 2.4?",
        "It might be fixed in 2.4.",
        "That was fixed in Gadget 2.4.",
        "This is fixed in 3.12.1.",
        "It was fixed in 1.8.",
        "> Fixed in 2.4.\n\nNo.",
    ],
)
def test_doubt_and_the_releases_of_others_do_not_count(words):
    assert release(words) == ""


def test_anybody_else_counts_only_as_the_issue_closes():
    assert release("Fixed in 2.4.", role="member") == "2.4"
    assert release("Fixed in 2.4.", role="member", state="open") == ""
