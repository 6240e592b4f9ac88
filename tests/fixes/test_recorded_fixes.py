import pytest
from support.conversations import (
    ADVICE,
    DISCUSSION,
    ISSUE,
    NO_SPACE,
    NO_YAML,
    REPOSITORY,
    asked,
    picks,
    said,
    time_of,
)

from knownfix.extract.findings import examine
from knownfix.model.thread import Link
from knownfix.model.urls import thread_key

PULL = f"{REPOSITORY}/pull/9"
COMMIT = f"{REPOSITORY}/commit/0a1b2c3d4e5f60718293"


def link(kind, url, **fields):
    return Link(thread_key=thread_key(ISSUE), kind=kind, url=url, **fields)


def closed(*replies, links=()):
    return asked(*replies, url=ISSUE, state="closed", links=links)


def test_every_accepted_answer_is_a_fix():
    thread = asked(
        said("helper", ADVICE, accepted=True), said("other", "Use conda.", accepted=True)
    )
    assert picks(thread) == [(2, "accepted"), (3, "accepted")]


def test_an_accepted_answer_records_a_later_failure():
    thread = asked(
        said("helper", ADVICE, accepted=True), said("bystander", "This didn't work for me.")
    )
    [fix] = examine(thread).fixes
    assert (fix.evidence, fix.objection) == ("accepted", "This didn't work for me.")


def test_an_accepted_request_for_logs_is_quoted_with_the_answer_beneath_it():
    thread = asked(
        said("helper", "Can you post the log?", accepted=True),
        said("asker", "Attached.", reply_to="2"),
        said("helper", ADVICE, reply_to="2"),
        url=DISCUSSION,
    )
    fix = examine(thread).fixes[0]
    assert fix.post == 2
    assert f"{DISCUSSION}#4" in fix.text
    assert "pip install pyyaml" in fix.text


def test_a_merged_pull_request_comes_before_its_commit():
    pull = link(
        "pull_request", PULL, title="Declare the parser", body="<!-- template -->\nFixes #7"
    )
    first, second = examine(closed(links=(link("commit", COMMIT), pull))).fixes
    assert (first.url, first.evidence, first.text) == (
        PULL,
        "merged",
        "Declare the parser\n\nFixes #7",
    )
    assert (second.url, second.text) == (COMMIT, "Commit 0a1b2c3d4e5f")
    assert len(first.signatures) == 1


def test_a_merged_fix_records_only_failures_that_came_after_it():
    complaint = said("asker", "It still fails for me.")
    for merged_at, objection in [(1, complaint["body"]), (3, "")]:
        pull = link("pull_request", PULL, created_at=time_of(merged_at))
        assert examine(closed(complaint, links=(pull,))).fixes[0].objection == objection


def test_a_workaround_is_kept_beside_the_merged_fix():
    thread = closed(
        said("helper", "As a workaround, install pyyaml by hand."),
        links=(link("pull_request", PULL),),
    )
    assert picks(thread) == [(None, "merged"), (2, "suggested")]


@pytest.mark.parametrize(
    ("comment", "url"),
    [
        ("Fixed by #9.", PULL),
        (f"This was resolved in {PULL}, thanks for the report.", PULL),
        (f"Fixed here:\n\n{COMMIT}", COMMIT),
        ("Fixed in 0a1b2c3d4e5f60718293", COMMIT),
        ("This issue was closed by commit 0a1b2c3d4e5f60718293.", COMMIT),
    ],
)
def test_a_closing_comment_names_the_change(comment, url):
    [fix] = examine(closed(said("maintainer", comment, role="staff"))).fixes
    assert (fix.evidence, fix.url) == ("merged", url)


@pytest.mark.parametrize(
    "comment",
    ["Closing.", "Was this fixed by #9?", "It wasn't fixed by #9.", "This will be fixed by #9."],
)
def test_closed_is_not_fixed(comment):
    assert picks(closed(said("maintainer", comment, role="staff"))) == []


def test_fixed_by_in_an_open_issue_is_only_a_suggestion():
    assert picks(asked(said("helper", "I think this is fixed by #9."), url=ISSUE)) == [
        (2, "suggested")
    ]


def test_a_moderators_fix_comes_first():
    thread = asked(said("helper", ADVICE, accepted=True), said("other", "Same here."))
    assert picks(thread, {"3": "fix"}) == [(3, "moderator"), (2, "accepted")]


def test_a_moderator_can_mark_the_accepted_answer_or_refuse_it():
    thread = asked(said("helper", ADVICE, accepted=True), said("asker", "That worked."))
    assert picks(thread, {"2": "fix"}) == [(2, "moderator")]
    assert picks(thread, {"2": "not_fix"}) == []


def test_a_hidden_post_is_quoted_nowhere():
    secret = f"That worked, hunter2. See #3.\n\n```\n{NO_SPACE}\n```"
    findings = examine(
        asked(said("helper", ADVICE), said("asker", secret), url=ISSUE), {"3": "hide"}
    )
    assert "hunter2" not in repr(findings)
    assert [error.line for error, _ in findings.errors] == [NO_YAML]
    assert findings.referrals == ()


def test_hiding_the_question_leaves_its_answer():
    thread = asked(said("helper", ADVICE), said("asker", "That worked."))
    assert NO_YAML not in repr(examine(thread, {"1": "hide"}))
    assert picks(thread, {"1": "hide"}) == [(2, "confirmed")]
    assert examine(thread, dict.fromkeys("123", "hide")).posts == ()


def test_a_change_read_from_a_refused_comment_falls_with_it():
    told = link("commit", COMMIT, author="maintainer", created_at=time_of(2))
    thread = closed(said("maintainer", "Closed by revision 0a1b2c3d4e5f60718293."), links=(told,))
    assert picks(thread, {"2": "not_fix"}) == []
