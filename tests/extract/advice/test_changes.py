from dataclasses import replace

import pytest
from support.conversations import (
    ADVICE,
    DISCUSSION,
    ISSUE,
    NO_SPACE,
    REPOSITORY,
    accepted_request,
    asked,
    known,
    picks,
    said,
    time_of,
)

from knownfix.extract.findings import examine
from knownfix.model.fix import MarkDetails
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
    fix = examine(accepted_request()).fixes[0]
    assert fix.post == 2
    assert f"{DISCUSSION}#4" in fix.text
    assert "pip install pyyaml" in fix.text


def test_a_merged_pull_request_stands_for_its_commit():
    pull = link(
        "pull_request", PULL, title="Declare the parser", body="<!-- template -->\nFixes #7"
    )
    thread = closed(links=(link("commit", COMMIT), pull))
    [fix] = examine(thread).fixes
    assert (fix.url, fix.evidence, fix.text) == (PULL, "merged", "Declare the parser\n\nFixes #7")
    assert len(fix.signatures) == 1
    assert picks(thread, {PULL: "not_fix"}) == []


def test_a_bare_commit_is_named_with_its_date_beside_the_diagnosis():
    cause = "This happens because the wheel does not declare the parser."
    commit = link("commit", COMMIT, created_at=time_of(9))
    undone = link("commit", f"{COMMIT}ff", created_at=time_of(1))
    fixes = examine(closed(said("helper", cause), links=(undone, commit))).fixes
    assert [fix.text for fix in fixes] == ["Fixed by commit 0a1b2c3d4e5f on 2024-01-01", cause]


@pytest.mark.parametrize(
    ("words", "state", "expected"),
    [
        ("Fixes #5. Potentially fixes #7", "open", []),
        ("Fixes #5. Potentially fixes #7", "closed", [(None, "merged")]),
        ("Fixes #7. Potentially fixes #75", "open", [(None, "suggested")]),
        ("Fixes #7", "not_planned", [(None, "suggested")]),
    ],
)
def test_a_change_is_a_known_fix_only_if_the_issue_was_settled(words, state, expected):
    thread = asked(url=ISSUE, state=state, links=(link("pull_request", PULL, body=words),))
    assert picks(thread) == expected
    assert picks(thread, {PULL: "fix"}) == [(None, "moderator")]


def test_the_release_goes_with_the_change_and_not_with_a_workaround():
    workaround = said("helper", "As a workaround, install pyyaml by hand.")
    thread = closed(workaround, links=(link("pull_request", PULL, title="Declare the parser"),))
    fixes = examine(replace(thread, milestone="2.4")).fixes
    assert [fix.fixed_in for fix in fixes] == ["2.4", ""]


def test_a_release_alone_is_a_fix():
    [by_milestone] = examine(replace(closed(), milestone="2.4")).fixes
    [by_word] = examine(closed(said("maintainer", "This is fixed in 2.4.", role="staff"))).fixes
    assert (by_milestone.fixed_in, by_milestone.is_known) == ("2.4", True)
    assert (by_word.fixed_in, by_word.is_known, by_word.post) == ("2.4", True, 2)
    assert picks(replace(closed(), milestone="2.4", state="not_planned")) == []


def test_a_merged_fix_records_only_failures_that_came_after_it():
    complaint = said("asker", "It still fails for me.")
    for merged_at, objection in [(1, complaint["body"]), (3, "")]:
        pull = link("pull_request", PULL, created_at=time_of(merged_at))
        assert examine(closed(complaint, links=(pull,))).fixes[0].objection == objection


def test_a_workaround_is_kept_beside_the_merged_fix():
    thread = closed(
        said("helper", "As a workaround, install pyyaml by hand."),
        links=(link("pull_request", PULL, title="Declare the parser"),),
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
    assert known(closed(said("maintainer", comment, role="staff"))) == []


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


def test_a_moderators_fix_outweighs_inference_and_an_earlier_objection():
    thread = asked(
        said("helper", ADVICE),
        said("asker", "That didn't work."),
        said("other", "Try a reboot."),
        said("asker", "That worked, thanks."),
    )
    for marked_at, objection in [(9, ""), (2, "That didn't work.")]:
        [fix] = examine(thread, {"2": "fix"}, {"2": MarkDetails(time_of(marked_at))}).fixes
        assert (fix.post, fix.is_known, fix.objection) == (2, True, objection)


@pytest.mark.parametrize("line", [NO_SPACE, f"2024-01-01 10:00:00 {NO_SPACE}"])
def test_a_moderator_can_choose_the_errors_of_a_fix(line):
    thread = asked(
        said("helper", ADVICE),
        said("asker", "That worked, thanks."),
        said("other", "Empty the cache."),
        said("bystander", f"```\n{NO_SPACE}\n```"),
    )
    findings = examine(thread, {"4": "fix"}, {"4": MarkDetails(errors=(line,))})
    no_yaml, no_space = ((error.signature,) for error, _ in findings.errors)
    assert [(fix.post, fix.signatures) for fix in findings.fixes] == [(4, no_space), (2, no_yaml)]


def test_a_change_named_in_a_comment_can_be_struck():
    thread = closed(said("maintainer", "Fixed by #9.", role="staff"))
    assert not any(fix.is_known for fix in examine(thread, {PULL: "not_fix"}).fixes)


def test_a_change_read_from_a_refused_comment_falls_with_it():
    told = link("commit", COMMIT, author="maintainer", created_at=time_of(2))
    thread = closed(said("maintainer", "Closed by revision 0a1b2c3d4e5f60718293."), links=(told,))
    assert picks(thread, {"2": "not_fix"}) == []


@pytest.mark.parametrize(
    ("words", "is_known"),
    [
        ("Never mind, I found my mistake. Sorry!", False),
        ("SOLVED", False),
        ("Solved, my PYTHONPATH was stale.", True),
        ("Решено: нужен был пакет", True),
    ],
)
def test_an_opener_s_accepted_post_must_say_more_than_that_it_is_solved(words, is_known):
    assert bool(known(asked(said("asker", words, accepted=True)))) == is_known
