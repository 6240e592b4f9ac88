"""How often inference picks the answer that people accepted, beside three simple ways to pick."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sklearn.feature_extraction.text import TfidfVectorizer

from knownfix.evaluation.cases import Case, cases_in
from knownfix.evaluation.trust import share
from knownfix.extract.fixes.conversation import Conversation
from knownfix.extract.fixes.gathering import find_fixes
from knownfix.extract.fixes.model import FixModel, shipped_model
from knownfix.model.fix import VOUCHED, Fix
from knownfix.model.thread import Thread

SURE = 0.8


@dataclass(frozen=True, slots=True, kw_only=True)
class FixFigures:
    """Shares of the cases, from 0 to 1. A share of nothing is 0."""

    cases: int
    top1: float  # our first fix is the accepted answer
    sure_share: float  # our first fix has a confidence of at least `SURE`
    sure_right: float  # of those, how many are the accepted answer
    sure_unsolved: float  # how many get a sure fix when cut off before their answer
    vouched_share: float  # our first fix is called confirmed or self-solved
    vouched_right: float
    vouched_unsolved: float
    first_reply: float
    most_liked: float
    closest_reply: float  # to the question, by plain TF-IDF


def replay_accepted(threads: Iterable[Thread]) -> FixFigures:
    """Hide the accepted marks, and see which reply is picked where there are two or more."""
    return score([(case, shipped_model()) for case in cases_in(threads) if case.has_rivals])


def score(trials: Sequence[tuple[Case, FixModel]]) -> FixFigures:
    """The figures over some cases, each read with its own weights."""
    cases = [case for case, _ in trials]
    picks = [(_first_fix(case.whole(), model), case.answers) for case, model in trials]
    early = [_first_fix(cut, model) for case, model in trials if (cut := case.before_answer())]
    sure = [fix.post in answers for fix, answers in picks if fix and _is_sure(fix)]
    vouched = [fix.post in answers for fix, answers in picks if fix and _is_vouched(fix)]
    return FixFigures(
        cases=len(cases),
        top1=share(fix is not None and fix.post in answers for fix, answers in picks),
        sure_share=share(_is_sure(fix) for fix, _ in picks),
        sure_right=share(sure),
        sure_unsolved=share(_is_sure(fix) for fix in early),
        vouched_share=share(_is_vouched(fix) for fix, _ in picks),
        vouched_right=share(vouched),
        vouched_unsolved=share(_is_vouched(fix) for fix in early),
        first_reply=share(case.thread.posts[1].number in case.answers for case in cases),
        most_liked=share(_most_liked(case) in case.answers for case in cases),
        closest_reply=share(_closest_is_accepted(cases)),
    )


def _first_fix(conversation: Conversation, model: FixModel) -> Fix | None:
    fixes = find_fixes(conversation, model)
    posts = {turn.post.url for turn in conversation.replies} | {conversation.opening.post.url}
    return next((fix for fix in fixes if fix.post and fix.url in posts), None)


def _is_sure(fix: Fix | None) -> bool:
    return fix is not None and fix.confidence >= SURE


def _is_vouched(fix: Fix | None) -> bool:
    return fix is not None and fix.evidence in VOUCHED


def _most_liked(case: Case) -> int:
    return max(case.thread.posts[1:], key=lambda post: post.likes).number


def _closest_is_accepted(cases: Sequence[Case]) -> list[bool]:
    if not cases:
        return []
    texts = [text for case in cases for text in _texts(case)]
    try:
        vectors = TfidfVectorizer().fit_transform(texts)
    except ValueError:  # not one word in any post
        return []
    hits, question = [], 0
    for case in cases:
        end = question + len(case.posts)
        closest = (vectors[question + 1 : end] @ vectors[question].T).toarray().argmax()
        hits.append(case.thread.posts[1 + closest].number in case.answers)
        question = end
    return hits


def _texts(case: Case) -> list[str]:
    question, *replies = ("\n".join(block.text for block in read.blocks) for read in case.posts)
    return [f"{case.thread.title}\n{question}", *replies]
