from dataclasses import replace

import pytest
from support.conversations import ADVICE, asked, said

from knownfix.evaluation.cases import cases_in
from knownfix.evaluation.fit_fixes import fit, lessons_of
from knownfix.evaluation.fixes import replay_accepted, score
from knownfix.exceptions import KnownfixError


def answered(number=0):
    thread = asked(
        said("bystander", "My build fails with this too, what am I doing wrong?", likes=2),
        said("other", "Try a reboot."),
        said("helper", ADVICE, accepted=True),
        said("asker", "Installing the parser worked for me."),
    )
    return replace(thread, key=f"forum.example.org/t/{number}")


def test_a_replay_sets_our_pick_beside_the_simple_ones():
    figures = replay_accepted([answered(), asked(said("helper", ADVICE))])
    assert (figures.cases, figures.top1, figures.sure_unsolved) == (1, 1, 0)
    assert (figures.first_reply, figures.most_liked, figures.closest_reply) == (0, 0, 0)


def test_a_replay_cannot_see_the_mark():
    thread = asked(
        said("bystander", "Same here.", accepted=True),
        said("helper", ADVICE),
        title="[Solved] It fails",
    )
    assert replay_accepted([thread]).top1 == 0
    assert next(cases_in([thread])).thread.title == "It fails"


def test_a_replay_of_nothing_has_no_cases():
    assert replay_accepted([]).cases == 0


def test_a_fit_learns_what_a_community_accepts():
    replies = said("first", "Try clearing the cache."), said("second", ADVICE)
    for favourite in (0, 1):
        posts = [reply | {"accepted": index == favourite} for index, reply in enumerate(replies)]
        cases = list(cases_in([asked(*posts)] * 30))
        model = fit([lesson for case in cases for lesson in lessons_of(case)])
        assert score([(case, model) for case in cases]).top1 == 1


def test_a_fit_refuses_answers_without_rivals():
    cases = cases_in([asked(said("helper", ADVICE, accepted=True))] * 30)
    with pytest.raises(KnownfixError, match="other replies"):
        fit([lesson for case in cases for lesson in lessons_of(case)])
