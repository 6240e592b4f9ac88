import pytest
from support.conversations import ISSUE, REPOSITORY, asked, said, thread_of, time_of

from knownfix.extract.findings import examine
from knownfix.model.thread import Link
from knownfix.model.urls import thread_key

ORIGINAL = f"{REPOSITORY}/issues/3"
OTHER_TOPIC = "https://help.example.org/t/missing-parser/31/4"


def referrals(thread):
    return [
        (referral.kind, referral.target_key)
        for referral in examine(thread).referrals
        if referral.kind != "link"
    ]


def commented(comment, state="closed"):
    return asked(said("maintainer", comment), url=ISSUE, state=state)


@pytest.mark.parametrize(
    "comment",
    [
        "Duplicate of #3",
        "I think this is a dup of #3.",
        f"Closing as a dupe of {ORIGINAL}.",
        "Closing in favour of #3",
        "_Merged into issue #3._",
        "Merged into issue 3",
        f"Duplicate of [the older report]({ORIGINAL})",
        "Duplicate of team/tool#3",
    ],
)
def test_a_duplicate_points_to_its_original(comment):
    [referral] = examine(commented(comment)).referrals
    assert (referral.kind, referral.target_key) == ("duplicate", thread_key(ORIGINAL))
    assert referral.created_at == time_of(2)


@pytest.mark.parametrize(
    "comment",
    [
        "#3 is a duplicate of this.",
        "_Issue #3 has been merged into this issue._",
        "Closed #3 as a duplicate of this one.",
        "This is not a duplicate of #3.",
        "Is this a duplicate of #3?",
        "> Duplicate of #3\n\nI disagree.",
        "Related to #3.",
    ],
)
def test_other_talk_of_a_thread_is_no_referral(comment):
    assert referrals(commented(comment)) == []


def test_a_guess_counts_once_the_issue_is_closed():
    assert referrals(commented("Possibly a duplicate of #3", "open")) == []
    assert referrals(commented("Possibly a duplicate of #3", "closed"))[0][0] == "duplicate"


def test_a_duplicate_can_be_taken_back():
    thread = asked(
        said("maintainer", "Dup of #3"), said("maintainer", "Sorry, not a duplicate."), url=ISSUE
    )
    assert referrals(thread) == []


def test_the_sources_own_record_of_a_duplicate_is_not_doubled():
    link = Link(thread_key=thread_key(ISSUE), kind="duplicate", url=ORIGINAL, created_at=time_of(5))
    thread = asked(said("helper", "See #3"), url=ISSUE, state="duplicate", links=(link,))
    [referral] = examine(thread).referrals
    assert (referral.kind, referral.created_at) == ("duplicate", time_of(5))


@pytest.mark.parametrize(
    "reply", [f"Solved here: {OTHER_TOPIC}", f"Try the steps in [this topic]({OTHER_TOPIC})."]
)
def test_solved_here_carries_the_errors_to_another_source(reply):
    findings = examine(asked(said("helper", reply), url=ISSUE))
    [referral] = findings.referrals
    assert (referral.kind, referral.target_key) == ("solved_there", "help.example.org/t/31")
    assert referral.signatures == (findings.errors[0].error.signature,)


def test_an_accepted_answer_that_is_a_link_is_solved_there():
    assert (
        referrals(asked(said("helper", f"See {OTHER_TOPIC}", accepted=True)))[0][0]
        == "solved_there"
    )


def test_a_solution_that_the_question_has_tried_is_no_referral():
    thread = thread_of(said("asker", f"I followed the solution in {OTHER_TOPIC} and it fails."))
    assert referrals(thread) == []


def test_what_names_no_other_thread_is_no_referral():
    comment = f"Solved here: https://example.org/docs, comment #2, #7, #12ab34 and {ISSUE}#top.\n\n```\n#4 main()\n```"
    assert referrals(commented(comment)) == []
    assert referrals(asked(said("helper", "Solved in #3."))) == []


def test_a_link_in_passing_is_kept_as_one():
    [referral] = examine(commented("Related to #3.")).referrals
    assert (referral.kind, referral.target_key) == ("link", thread_key(ORIGINAL))
