"""How often inference picks the answer that people accepted, beside three simple ways to pick."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from sklearn.feature_extraction.text import TfidfVectorizer

from knownfix.evaluation import share
from knownfix.extract.advice.conversation import ReadPost
from knownfix.extract.advice.model import AdviceModel, shipped_model
from knownfix.extract.findings import examine, read_post
from knownfix.model.fix import VOUCHED, Fix
from knownfix.model.thread import Post, Thread

_SURE = 0.8
_SOLVED_TAG = re.compile(r"[\[(]? ?\b(?:re)?solved\b ?[\]):]?", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class AnsweredThread:
    """A thread without its marks, and the numbers of the replies that had them."""

    thread: Thread
    posts: tuple[ReadPost, ...]
    answers: frozenset[int]

    @property
    def has_several_replies(self) -> bool:
        """Whether there are two or more replies to pick from."""
        return len(self.posts) > 2

    def before_answer(self) -> "AnsweredThread | None":
        """The thread as it stood until its answer came, if anyone had replied by then."""
        opening, *replies = self.posts
        answered = min(_moment(read.post) for read in replies if read.post.number in self.answers)
        posts = (opening, *(read for read in replies if _moment(read.post) < answered))
        thread = replace(self.thread, posts=tuple(read.post for read in posts))
        return AnsweredThread(thread, posts, frozenset()) if posts[1:] else None


def without_marks(threads: Iterable[Thread]) -> Iterator[AnsweredThread]:
    """The threads that have an accepted answer, with every sign of that removed."""
    for thread in threads:
        answers = frozenset(post.number for post in thread.posts[1:] if post.accepted)
        if answers:
            posts = tuple(replace(post, accepted=False) for post in thread.posts)
            title = _SOLVED_TAG.sub("", thread.title).strip()
            unmarked = replace(thread, title=title, posts=posts, links=())
            yield AnsweredThread(unmarked, tuple(map(read_post, posts)), answers)


def _moment(post: Post) -> tuple[str, int]:
    return post.created_at, post.number


@dataclass(frozen=True, slots=True, kw_only=True)
class FixFigures:
    """Shares of the cases, from 0 to 1."""

    cases: int
    top1: float  # our first fix is the accepted answer
    sure_share: float  # our first fix has a confidence of at least `_SURE`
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
    return score(
        [case for case in without_marks(threads) if case.has_several_replies], shipped_model()
    )


def score(cases: Sequence[AnsweredThread], model: AdviceModel) -> FixFigures:
    picks = [(_first_fix(case, model), case.answers) for case in cases]
    early = [_first_fix(cut, model) for case in cases if (cut := case.before_answer())]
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


def _first_fix(case: AnsweredThread, model: AdviceModel) -> Fix | None:
    fixes = examine(case.thread, read=case.posts, model=model).fixes
    urls = {post.url for post in case.thread.posts}
    return next((fix for fix in fixes if fix.post and fix.url in urls), None)


def _is_sure(fix: Fix | None) -> bool:
    return fix is not None and fix.confidence >= _SURE


def _is_vouched(fix: Fix | None) -> bool:
    return fix is not None and fix.evidence in VOUCHED


def _most_liked(case: AnsweredThread) -> int:
    return max(case.thread.posts[1:], key=lambda post: post.likes).number


def _closest_is_accepted(cases: Sequence[AnsweredThread]) -> list[bool]:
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


def _texts(case: AnsweredThread) -> list[str]:
    question, *replies = ("\n".join(block.text for block in read.blocks) for read in case.posts)
    return [f"{case.thread.title}\n{question}", *replies]
