from support.conversations import (
    ADVICE,
    DISCUSSION,
    ISSUE,
    NO_SPACE,
    NO_YAML,
    QUESTION,
    asked,
    picks,
    said,
    solutions,
    thread_of,
)

from knownfix.extract.findings import examine
from knownfix.model.thread import Link

NEXT_ERROR = f"That got me further, but now I get a different error:\n\n```\n{NO_SPACE}\n```"
MAKE_ROOM = "Point `TMPDIR` at a larger disk."


def test_errors_solved_in_turn_each_get_their_own_fix():
    thread = asked(
        said("helper", ADVICE),
        said("asker", NEXT_ERROR),
        said("helper", MAKE_ROOM),
        said("asker", "That worked, thanks."),
    )
    assert solutions(thread) == {NO_YAML: 2, NO_SPACE: 4}
    assert [len(fix.signatures) for fix in examine(thread).fixes] == [1, 1]
    assert picks(thread) == [(4, "confirmed"), (2, "suggested")]


def test_an_error_that_came_after_the_fix_is_unsolved():
    assert solutions(asked(said("helper", ADVICE), said("asker", NEXT_ERROR))) == {
        NO_YAML: 2,
        NO_SPACE: None,
    }


def test_an_accepted_answer_leaves_an_earlier_error_its_own_fix():
    thread = asked(
        said("helper", ADVICE), said("asker", NEXT_ERROR), said("helper", MAKE_ROOM, accepted=True)
    )
    assert picks(thread) == [(4, "accepted"), (2, "suggested")]
    assert solutions(thread) == {NO_YAML: 2, NO_SPACE: 4}


def test_a_log_sent_on_request_belongs_to_the_question():
    thread = thread_of(
        said("asker", "The build fails. Why?"),
        said("helper", "Can you post the log?"),
        said("asker", f"```\n{NO_YAML}\n```"),
        said("helper", ADVICE),
    )
    assert solutions(thread) == {NO_YAML: 4}


def test_a_bystanders_error_is_not_solved_by_the_openers_answer():
    thread = asked(
        said("bystander", f"Mine says:\n\n```\n{NO_SPACE}\n```"),
        said("helper", ADVICE, accepted=True),
    )
    assert solutions(thread) == {NO_YAML: 3, NO_SPACE: None}


def test_whoever_reports_an_error_is_its_asker():
    thread = thread_of(
        said("maintainer", "This topic follows our packaging work."),
        said("member", f"I get this:\n\n```\n{NO_SPACE}\n```"),
        said("helper", MAKE_ROOM),
        said("member", "Thanks, it works."),
    )
    assert picks(thread) == [(3, "confirmed")]
    assert solutions(thread) == {NO_SPACE: 3}


def test_a_question_without_an_error_can_have_a_fix():
    [fix] = examine(thread_of(said("asker", "How do I read YAML?"), said("helper", ADVICE))).fixes
    assert (fix.post, fix.signatures) == (2, ())


def test_an_error_is_listed_once_where_it_first_appears():
    errors = examine(asked(said("bystander", QUESTION))).errors
    assert [(error.line, post.number) for error, post in errors] == [(NO_YAML, 1)]


def test_on_a_page_without_authors_the_asker_is_told_by_who_is_greeted():
    thread = thread_of(
        said("", QUESTION),
        said("", f"Hi @newcomer,\n\n{ADVICE}"),
        said("", f"@maintainer {NEXT_ERROR}"),
        said("", "@newcomer I have not seen that before."),
        said("", "@maintainer I fixed it by emptying the build folder."),
    )
    assert solutions(thread) == {NO_YAML: 2, NO_SPACE: 5}


def test_on_a_page_without_any_names_the_asker_is_told_by_what_they_say():
    assert picks(thread_of(said("", QUESTION), said("", ADVICE), said("", "That worked!"))) == [
        (2, "confirmed")
    ]


def test_a_very_long_thread_keeps_a_bounded_number_of_fixes():
    replies = []
    for turn in range(300):
        replies += [
            said("helper", ADVICE),
            said("asker", f"Now I get:\n\n```\nKeyError: 'name{turn}x'\n```"),
        ]
    assert 0 < len(examine(asked(*replies)).fixes) <= 30


def accepted_for(thread):
    findings = examine(thread)
    [fix] = [fix for fix in findings.fixes if fix.evidence in ("accepted", "merged")]
    return [error.line for error, _ in findings.errors if error.signature in fix.signatures]


def test_a_fix_answers_the_last_error_and_not_those_whose_fate_is_unknown():
    replies = said("helper", ADVICE), said("asker", f"```\n{NO_SPACE}\n```")
    assert accepted_for(asked(*replies, said("helper", MAKE_ROOM, accepted=True))) == [NO_SPACE]


def test_an_error_weeks_later_is_another_problem():
    later = {"created_at": "2024-03-20T00:00:00Z"}
    thread = asked(
        said("asker", f"```\n{NO_SPACE}\n```", **later),
        said("helper", MAKE_ROOM, accepted=True, **later),
    )
    assert accepted_for(thread) == [NO_SPACE]


def test_a_fix_that_names_an_earlier_error_answers_it():
    missing = "ImportError: libfrob.so: cannot open shared object file: No such file or directory"
    thread = thread_of(
        said("asker", f"Why this?\n\n```\n{missing}\n```"),
        said("helper", "Try a clean build."),
        said("asker", f"```\n{NO_SPACE}\n```"),
        said("helper", f"{MAKE_ROOM} Then build libfrob.so again.", accepted=True),
    )
    assert accepted_for(thread) == [missing, NO_SPACE]


def test_an_answer_to_a_later_question_fixes_no_error():
    thread = asked(
        said("helper", ADVICE),
        said("asker", "That worked, thanks."),
        said("asker", "Could the build be split in two?"),
        said("helper", "You can build each part on its own.", accepted=True),
    )
    assert accepted_for(thread) == []
    assert solutions(thread) == {NO_YAML: 2}


def test_an_error_along_the_way_is_forgotten_when_the_asker_goes_on_without_it():
    talk = [said("asker", "The flow is too slow near the wall. Is that the mesh?")] * 3
    thread = thread_of(
        said("asker", "How do I model the inflow?"),
        *talk,
        said("asker", f"```\n{NO_SPACE}\n```"),
        *talk,
        said("helper", "Use a finer mesh.", accepted=True),
    )
    assert accepted_for(thread) == []


def test_an_error_in_one_branch_is_not_fixed_in_another():
    thread = thread_of(
        said("asker", "How do I model the inflow?"),
        said("first", "Use a field."),
        said("asker", f"```\n{NO_SPACE}\n```", reply_to="2"),
        said("second", "Use my kernel."),
        said("second", "You need a boundary condition too.", reply_to="4", accepted=True),
        url=DISCUSSION,
    )
    assert accepted_for(thread) == []


def test_a_merged_change_fixes_the_report_and_not_a_mishap_on_the_way():
    change = Link(thread_key="", kind="commit", url="https://git.example.org/commit/0a1b2c3")
    thread = asked(
        said("maintainer", "You could send a patch."),
        said("asker", f"Uploading it gives:\n\n```\n{NO_SPACE}\n```"),
        url=ISSUE,
        state="closed",
        links=(change,),
    )
    assert accepted_for(thread) == [NO_YAML]


def test_an_account_of_a_cure_does_not_fix_the_next_error_that_it_brings():
    account = f"I fixed it by installing pyyaml. The run ends with:\n\n```\n{NO_SPACE}\n```"
    assert solutions(asked(said("asker", account))) == {NO_YAML: 2, NO_SPACE: None}
