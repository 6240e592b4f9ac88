import pytest
from support.conversations import (
    ADVICE,
    DISCUSSION,
    ISSUE,
    QUESTION,
    TOPIC,
    asked,
    known,
    picks,
    said,
    thread_of,
)

from knownfix.extract.findings import examine

EITHER_PLACE = pytest.mark.parametrize("url", [TOPIC, ISSUE], ids=["forum", "tracker"])


@EITHER_PLACE
@pytest.mark.parametrize(
    "answer",
    [
        "That worked, thanks!",
        "Thanks, it works now.",
        "That did the trick.",
        "That worked—thanks!",
        "Brilliant, the error is gone.",
        "Thank you, the problem is solved",
        "Yes, that fixed it. Sorry for the noise.",
        "Works perfectly, cheers",
    ],
)
def test_the_askers_word_confirms_a_reply(answer, url):
    fix = examine(asked(said("helper", ADVICE), said("asker", answer), url=url)).fixes[0]
    assert (fix.post, fix.evidence, fix.url) == (2, "confirmed", f"{url}#2")
    assert (fix.confirmation, fix.confirmation_url) == (answer, f"{url}#3")
    assert "```\npip install pyyaml\n```" in fix.text


def test_a_plain_confirmation_is_sure():
    thread = asked(said("helper", ADVICE), said("asker", "That worked, thanks!"))
    assert examine(thread).fixes[0].confidence >= 0.8


@EITHER_PLACE
@pytest.mark.parametrize(
    "answer",
    [
        "Thanks, I'll try that tomorrow.",
        "Thank you so much!",
        "Thanks, I will let you know if that fixed it.",
        "I hope it works now.",
        "Has that worked for anybody else?",
    ],
)
def test_thanks_and_hopes_confirm_nothing(answer, url):
    assert picks(asked(said("helper", ADVICE), said("asker", answer), url=url)) == [
        (2, "suggested")
    ]


@EITHER_PLACE
@pytest.mark.parametrize(
    "answer",
    [
        "Thanks, still fails.",
        "Thanks, but that didn't work.",
        "No luck, I get the same error.",
        "That has not fixed it.",
        "Thanks. It still doesn’t work, although it worked before.",
    ],
)
def test_advice_that_failed_is_no_fix(answer, url):
    assert picks(asked(said("helper", ADVICE), said("asker", answer), url=url)) == []


@EITHER_PLACE
@pytest.mark.parametrize(
    "reply",
    [
        said("bystander", "Same here."),
        said("bystander", "I have the same problem on a fresh laptop, with the newest release."),
        said("bystander", "Any update on this?"),
        said("bystander", "Did you ever find a solution?"),
        said("bystander", "Is there a workaround?"),
        said("maintainer", "Can you post the full log?", role="staff"),
        said("maintainer", "Please share the output of:\n\n```\npip list\n```", role="staff"),
        said("maintainer", "Thanks for the report. Which version are you using?", role="staff"),
        said("maintainer", "Could you run it with `--verbose` and paste the output?", role="staff"),
        said("maintainer", "Thanks, I will look into it.", role="staff"),
        said("maintainer", "I can't reproduce this. Closing.", role="staff"),
        said("maintainer", "Please open a new issue for that.", role="staff"),
        said("stale", "This is stale. Remove the label or it will be closed.", role="bot"),
        said("janitor", "2 posts were split to a new topic: Saving a profile"),
        said("maintainer", "Do you have an example?", role="staff"),
        said(
            "maintainer", "Is this still an issue? Could you try narrowing it down?", role="staff"
        ),
        said("asker", "Bump."),
        said("asker", "I forgot to say that this is on Debian 12."),
        said("asker", "Never mind, I solved it."),
    ],
    ids=lambda reply: reply["body"][:30],
)
def test_an_unsolved_thread_gets_no_fix(reply, url):
    assert picks(asked(reply, url=url, state="closed")) == []


@EITHER_PLACE
@pytest.mark.parametrize(
    "reply",
    [
        said("bystander", "+1"),
        said("janitor", "This topic was automatically closed 30 days after the last reply."),
        said("bystander", "I just hit this with:\n\n```\nimport yaml\n```"),
        said("bystander", "Smaller:\n\n```\nimport yaml\n```"),
        said("asker", "Sorry, I fixed the example above, which had lost its indentation."),
        said("maintainer", "This was fixed in 2.1, but it regressed again."),
        said("maintainer", "Sadly the fix was wrong. More to come."),
    ],
    ids=lambda reply: reply["body"][:30],
)
def test_what_only_resembles_advice_is_no_known_fix(reply, url):
    assert known(asked(reply, url=url, state="closed")) == []


@EITHER_PLACE
@pytest.mark.parametrize(
    "account",
    [
        "I fixed it by installing pyyaml into the virtual environment.",
        "Turns out that my editor was using the system interpreter.",
        "Solved:\n\n```\npython -m pip install pyyaml\n```",
        "Never mind, I had to activate the environment first.",
    ],
)
def test_an_asker_who_says_how_has_solved_it(account, url):
    thread = asked(said("helper", "Can you post the log?"), said("asker", account), url=url)
    assert picks(thread) == [(3, "self_solved")]


def test_solving_it_another_way_confirms_nobody():
    own = "I solved it by deleting a stale lock file from the checkout."
    found = picks(asked(said("helper", ADVICE), said("asker", own)))
    assert found[0] == (3, "self_solved")
    assert (2, "confirmed") not in found


@pytest.mark.parametrize("label", ["Update:", "**EDIT**:", "Edit 2 -", "[SOLVED]"])
def test_an_edit_of_the_question_can_hold_the_fix(label):
    body = f"{QUESTION}\n\n{label} fixed by running\n\n```\npip install pyyaml\n```"
    [fix] = examine(thread_of(said("asker", body))).fixes
    assert (fix.post, fix.evidence, len(fix.signatures)) == (1, "self_solved", 1)
    assert "pip install pyyaml" in fix.text
    assert "My build fails" not in fix.text


def test_an_edit_that_only_adds_detail_is_no_fix():
    body = f"{QUESTION}\n\nUpdate: after reinstalling it still fails, also on another machine."
    assert picks(thread_of(said("asker", body))) == []


@pytest.mark.parametrize(
    ("answer", "fields"),
    [
        ("That worked, thanks.", {"reply_to": "2"}),
        ("@first that worked, thanks.", {}),
        ("> Try installing the parser into that environment\n\nThat worked, thanks.", {}),
    ],
    ids=["reply", "mention", "quotation"],
)
def test_a_confirmation_goes_to_the_reply_that_it_means(answer, fields):
    other = said("second", "You could try clearing your cache.")
    found = picks(asked(said("first", ADVICE), other, said("asker", answer, **fields)))
    assert found[0] == (2, "confirmed")
    assert (3, "confirmed") not in found


def test_a_confirmation_passes_over_chatter():
    thread = asked(
        said("helper", ADVICE), said("bystander", "Same here."), said("asker", "That fixed it.")
    )
    assert picks(thread) == [(2, "confirmed")]


def test_the_advice_that_worked_beats_the_advice_that_failed():
    thread = asked(
        said("helper", "Try clearing your cache."),
        said("asker", "Thanks, still fails."),
        said("helper", ADVICE),
        said("asker", "That worked."),
    )
    assert picks(thread) == [(4, "confirmed")]


def test_in_a_discussion_a_confirmation_means_the_last_advice_of_its_branch():
    thread = asked(
        said("helper", "Can you post the log?"),
        said("asker", "Attached.", reply_to="2"),
        said("helper", ADVICE, reply_to="2"),
        said("asker", "That worked!", reply_to="2"),
        url=DISCUSSION,
    )
    assert picks(thread) == [(4, "confirmed")]


def test_yes_confirms_a_claim_that_something_works():
    claim = said("helper", "The import is working with the 2.4 release.")
    assert picks(asked(claim, said("asker", "Indeed, I moved to it last week."))) == [
        (2, "confirmed")
    ]


def test_a_later_failure_is_recorded_and_makes_the_fix_unsure():
    complaint = "This doesn't work for me, I still get the same error."
    thread = asked(
        said("helper", ADVICE),
        said("asker", "That worked!"),
        said("bystander", complaint, reply_to="2"),
    )
    [fix] = examine(thread).fixes
    assert (fix.evidence, fix.objection, fix.objection_url) == (
        "confirmed",
        complaint,
        f"{TOPIC}#4",
    )
    assert fix.confidence < 0.8


def test_an_objection_can_be_taken_back():
    thread = asked(
        said("helper", ADVICE),
        said("asker", "That didn't work."),
        said("asker", "Ignore that. It works now, thanks!"),
    )
    fix = examine(thread).fixes[0]
    assert (fix.post, fix.evidence, fix.objection) == (2, "confirmed", "")


def test_finding_the_cause_is_not_solving_it_and_thanks_go_to_the_patch():
    thread = asked(
        said("first", ADVICE),
        said("asker", "Figured out why it is missing. The wheel does not declare it."),
        said("second", "I just opened a PR to fix this: https://example.org/patches/4"),
        said("first", "Yes, a sensible change, @second."),
        said("asker", "Thank you so much!"),
    )
    assert (known(thread), (4, "suggested") in picks(thread)) == ([], True)


def test_design_talk_in_a_tracker_is_no_fix():
    talk = said("maintainer", "I think we should use a lazy import here, because it is cheaper.")
    assert picks(asked(talk, url=ISSUE)) == []


def test_working_in_passing_confirms_nothing_in_a_tracker():
    musing = (
        "On the spare machine it works now, which makes the first one odder yet, since both came"
        " from one image and have had each of the updates in the very same order."
    )
    thread = asked(said("helper", ADVICE), said("asker", musing), url=ISSUE)
    assert (2, "confirmed") not in picks(thread)


def test_in_a_branch_yes_answers_the_reply_before_it():
    thread = asked(
        said("helper", "Can you post the log?"),
        said("asker", "Attached. Is the parser a separate package?", reply_to="2"),
        said("helper", "Yes, the parser ships apart from the tool, as pyyaml.", reply_to="2"),
        url=DISCUSSION,
    )
    assert "the parser ships apart" in examine(thread).fixes[0].text


def test_a_mail_is_judged_by_its_own_words_and_not_by_what_it_quotes():
    thread = thread_of(
        said("Asker", "How do I get rid of the NOTE about global variables?", markup="mail"),
        said("Helper", "You can declare them with globalVariables().", markup="mail", reply_to="1"),
        said(
            "Asker",
            "That did it, thanks.\n\n> It still fails for some.\n",
            markup="mail",
            reply_to="2",
        ),
    )
    assert picks(thread) == [(2, "confirmed")]
