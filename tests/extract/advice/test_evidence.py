"""What it takes to be called a fix, and what is only suggested, explained or not shown."""

import pytest
from support.conversations import (
    ADVICE,
    DISCUSSION,
    ISSUE,
    NO_SPACE,
    QUESTION,
    VOTED,
    accepted_request,
    asked,
    known,
    picks,
    said,
    thread_of,
)

from knownfix import Fix
from knownfix.extract.findings import examine

RULING = "This is expected. The tool no longer bundles a parser, as it is a library of its own."


@pytest.mark.parametrize(
    ("evidence", "confidence", "objection", "is_known", "is_weak"),
    [
        ("accepted", 0.97, "", True, False),
        ("accepted", 0.7, "It fails for me.", False, False),
        ("moderator", 1, "It fails for me.", True, False),
        ("explained", 0.9, "", False, False),
        ("suggested", 0.9, "", False, False),
        ("suggested", 0.1, "", False, True),
    ],
)
def test_the_rule(evidence, confidence, objection, is_known, is_weak):
    fix = Fix(url="", text="", evidence=evidence, confidence=confidence, objection=objection)
    assert (fix.is_known, fix.is_weak) == (is_known, is_weak)


@pytest.mark.parametrize(
    "answer",
    [
        "I upgraded the system. Something is off, since last year the import worked.",
        "Done that. I didn't get past the first part without it, but that won't build.",
        "That worked, but the import fails with an error all the same.",
        "It only works as root.",
        f"During handling of the above exception, another exception occurred:\n\n{NO_SPACE}",
        f"Now I get a different error:\n\n```\n{NO_SPACE}\n```",
    ],
)
def test_words_of_success_are_not_yet_a_confirmation(answer):
    assert known(asked(said("helper", ADVICE), said("asker", answer))) == []


def test_only_someone_who_had_the_error_can_confirm():
    advice = said("helper", ADVICE)
    assert known(asked(advice, said("maintainer", "Yes, that fixes it.", role="staff"))) == []
    assert known(asked(advice, said("other", "Same error here, and that fixed it for me."))) == [
        (2, "confirmed")
    ]


def test_a_bystander_who_had_the_error_can_solve_it():
    account = (
        "I had the same error and what worked for me was this:\n\n```\npip install pyyaml\n```"
    )
    assert known(asked(said("helper", "Try a reboot."), said("other", account))) == [
        (3, "self_solved")
    ]


@pytest.mark.parametrize("reply", ["Can you post the log?", "@maintainer"])
def test_an_accepted_request_with_no_answer_is_no_known_fix(reply):
    thread = asked(said("helper", reply, accepted=True))
    assert (picks(thread), known(thread)) == ([(2, "accepted")], [])


@pytest.mark.parametrize(("role", "evidence"), [("staff", "explained"), ("member", "suggested")])
def test_an_explanation_is_shown_and_is_no_fix(role, evidence):
    fixes = examine(asked(said("maintainer", RULING, role=role), url=ISSUE)).fixes
    assert [(fix.evidence, fix.is_known, fix.is_weak) for fix in fixes] == [
        (evidence, False, False)
    ]


@pytest.mark.parametrize(
    "advice",
    [
        "Give the user write access to the folder.",
        "Share the cache between the two jobs.",
        "Provide an absolute path in the settings.",
        "Send the token in the header.",
        "Upload the archive without compressing it again.",
    ],
)
def test_accepted_advice_that_opens_like_a_request_is_a_fix(advice):
    assert known(asked(said("helper", advice, accepted=True))) == [(2, "accepted")]


def test_an_accepted_first_try_is_known_once_its_branch_ends_well():
    replies = [
        said("helper", ADVICE, accepted=True),
        said("asker", "I still get the same error.", reply_to="2"),
        said("helper", "You need to activate the environment first.", reply_to="2"),
        said("asker", "That did it, thanks!", reply_to="2"),
    ]
    assert known(asked(*replies[:2], url=DISCUSSION)) == []
    fix = examine(asked(*replies, url=DISCUSSION)).fixes[0]
    assert (fix.post, fix.is_known) == (2, True)
    assert "activate the environment" in fix.text


def test_voted_answers_are_rivals_and_only_their_comments_judge_them():
    thread = thread_of(
        said("asker", QUESTION),
        said("passer-by", "Try to give more detail.", reply_to="1"),
        said("first", "Use the bundled interpreter.", likes=9),
        said("second", f"That didn't work for me. {ADVICE}", likes=1),
        said("asker", "Thanks, that worked!", reply_to="4"),
        said("third", "Reinstall everything.", likes=-2),
        said("fourth", "Vendor the parser.", likes=0),
        url=VOTED,
    )
    assert picks(thread) == [(4, "confirmed"), (3, "suggested"), (7, "suggested")]
    assert all(fix.signatures and not fix.objection for fix in examine(thread).fixes)


def test_an_askers_own_voted_answer_is_their_fix():
    assert known(asked(said("asker", "The parser was missing."), url=VOTED)) == [(2, "self_solved")]


@pytest.mark.parametrize(
    ("finding", "fixes"),
    [
        ("It turns out that `Cell` is invariant anyway, so the pointer does not matter.", []),
        ("I got it working after I removed the stale `build` folder.", [(2, "self_solved")]),
    ],
)
def test_a_finding_in_an_issue_with_no_error_is_a_fix_only_if_it_cured_something(finding, fixes):
    opening = said("asker", "The program hangs at the start. What is wrong?")
    assert known(thread_of(opening, said("asker", finding), url=ISSUE)) == fixes


def test_an_accepted_request_lends_its_evidence_to_the_answer_beneath_it():
    [passage] = examine(accepted_request()).passages
    assert (passage.quotation.text, passage.quotation.post) == (ADVICE, 4)
    assert passage.quotation.evidence == "accepted"
