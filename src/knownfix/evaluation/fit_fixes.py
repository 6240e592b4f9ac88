"""Fit the models that read a thread, on labelled replies and on accepted answers."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from knownfix.evaluation.fixes import AnsweredThread, FixFigures, score, without_marks
from knownfix.evaluation.labels import ReplyLabels, example_replies, label_key, reply_labels
from knownfix.evaluation.training import Examples, as_columns, fit_scorer
from knownfix.exceptions import InputError
from knownfix.extract.advice.conversation import Conversation, Turn
from knownfix.extract.advice.features import reply_features
from knownfix.extract.advice.model import AdviceModel, shipped_model
from knownfix.extract.advice.roles import WEIGHT_UNIT, RoleModel, Roles, role_terms, words_of
from knownfix.extract.findings import read_post
from knownfix.model.progress import Progress
from knownfix.model.scorer import Features, Scorer
from knownfix.model.thread import Block, Thread
from knownfix.store.queries.reports import thread_keys
from knownfix.store.threads import answered_threads, load_thread

_FOLDS = 3
_LEAST_CASES = 20
_LEAST_LABELLED = 300  # with fewer threads, the shipped models are kept
# A term must be in so many posts, of so many communities, so that it is no project's jargon.
_LEAST_POSTS, _LEAST_COMMUNITIES = 5, 3
_MOST_TERMS = 10_000
_ROLES_C = 4
_EXAMPLE_WEIGHT = 3
# Where a written example is said to stand. Each gets the next in turn, so that no tag tells a role.
_PLACE_TAGS = (
    (), ("is:last",), ("in:tracker",), ("is:first", "is:last"), ("in:tracker", "is:last"),
    ("in:tracker", "is:first"), ("is:last",),
)  # fmt: skip
_PENALTY = 15


class LabelledThread(NamedTuple):
    """A thread whose replies have labels in `labels/replies.tsv`."""

    conversation: Conversation
    labels: ReplyLabels

    @property
    def source(self) -> str:
        return self.conversation.thread.source.name

    def turns(self) -> Iterator[tuple[Turn, str]]:
        roles = self.labels.roles
        return ((t, roles[n]) for t in self.conversation.replies if (n := t.post.number) in roles)


class TrainingData(NamedTuple):
    """The threads with labelled replies, and those with an accepted answer."""

    labelled: list[LabelledThread]
    accepted: list[AnsweredThread]

    @classmethod
    def of(cls, threads: Iterable[Thread]) -> "TrainingData":
        threads, labels = sorted(threads, key=lambda thread: thread.key), reply_labels()
        labelled = [
            LabelledThread(Conversation(thread, [*map(read_post, thread.posts)], {}), labels[key])
            for thread in threads
            if (key := label_key(thread.key)) in labels
        ]
        return cls(labelled, [*without_marks(threads)])

    def without(self, source: str) -> "TrainingData":
        return TrainingData(
            [one for one in self.labelled if one.source != source],
            [case for case in self.accepted if case.thread.source.name != source],
        )


def training_threads(conn: sqlite3.Connection, progress: Progress) -> list[Thread]:
    """The threads that have an accepted answer, or labelled replies."""
    threads, labels = {t.key: t for t in answered_threads(conn, progress)}, reply_labels()
    for thread_id, key in thread_keys(conn).items():
        if label_key(key) in labels and key not in threads:
            threads[key] = load_thread(conn, thread_id)
    return [*threads.values()]


def fit_and_measure(data: TrainingData) -> tuple[AdviceModel, dict[str, FixFigures]]:
    """The models fitted on all the data, and the figures of each source under a fit without it."""
    model, figures = fit(data), {}
    for source in sorted({case.thread.source.name for case in data.accepted}):
        cases = [case for case in data.accepted if case.thread.source.name == source]
        if len((others := data.without(source)).accepted) >= _LEAST_CASES:
            figures[source] = score(
                [case for case in cases if case.has_several_replies], fit(others)
            )
    return model, figures


def fit(data: TrainingData) -> AdviceModel:
    labelled, accepted = data
    if len(accepted) < _LEAST_CASES:
        raise InputError(
            f"There are {len(accepted)} accepted answers to learn from; a fit needs {_LEAST_CASES}."
        )
    if not any(case.has_several_replies for case in accepted):
        raise InputError("A fit needs accepted answers that have other replies beside them.")
    if len(labelled) < _LEAST_LABELLED:
        roles, subject, helpful, _ = shipped_model()
        return AdviceModel(roles, subject, helpful, _fit_accepted(accepted, [], roles, subject))
    # The later models must learn from roles as uncertain as those of a thread never seen.
    for fold in range(_FOLDS):
        unseen = _fit_roles([one for at, one in enumerate(labelled) if at % _FOLDS != fold])
        for conversation, _ in labelled[fold::_FOLDS]:
            conversation.classify(unseen)
    whole = [one for one in labelled if one.labels.answers is not None]
    roles, subject = _fit_roles(labelled), _fit_subject(whole)
    answers = []
    for conversation, labels in whole:
        conversation.link_reactions(subject)
        rows = zip(reply_features(conversation), conversation.replies, strict=True)
        answers.append([(row, turn.post.number in (labels.answers or ())) for row, turn in rows])
    # In sources that have no accepted answers, the labelled answers take their place.
    marking = {case.thread.source.name for case in accepted}
    unmarked = [rows for rows, one in zip(answers, whole, strict=True) if one.source not in marking]
    return AdviceModel(
        roles, subject, _fit_rows(answers), _fit_accepted(accepted, unmarked, roles, subject)
    )


_Rows = list[tuple[Features, bool]]  # each with its label


def _fit_rows(threads: Iterable[_Rows]) -> Scorer:
    features, labels = zip(*(row for rows in threads for row in rows), strict=True)
    return fit_scorer(
        Examples(as_columns(features), np.array(labels), np.ones(len(labels))), _PENALTY
    )


def _fit_roles(labelled: Sequence[LabelledThread]) -> RoleModel:
    posts, roles, sources = [], [], defaultdict(list)
    for one in labelled:
        for turn, role in one.turns():
            posts.append(role_terms(turn.words, turn.tags))
            roles.append(Roles._fields.index(role))
            for term in posts[-1]:
                sources[term].append(one.source)
    real = len(posts)
    for at, (role, by_opener, text) in enumerate(example_replies()):
        tags = ["by:opener" if by_opener else "by:other", *_PLACE_TAGS[at % len(_PLACE_TAGS)]]
        posts.append(role_terms(words_of([Block("prose", text)]), tags))
        roles.append(Roles._fields.index(role))
        for term in posts[-1]:
            sources[term].append(f"examples {at % _LEAST_COMMUNITIES}")
    communities = min(_LEAST_COMMUNITIES, len({one.source for one in labelled}))
    terms = sorted(
        term
        for term, users in sources.items()
        if len(users) >= _LEAST_POSTS and len(set(users)) >= communities
    )
    counts = CountVectorizer(analyzer=iter, lowercase=False, vocabulary=terms).transform(posts)
    table = counts.multiply(np.array([[len(post) ** -0.5] for post in posts])).tocsr()
    fitted = LogisticRegression(C=_ROLES_C, max_iter=400, tol=5e-4)
    fitted.fit(table, roles, np.where(np.arange(len(posts)) < real, 1, _EXAMPLE_WEIGHT))
    weights = np.rint(fitted.coef_.T * WEIGHT_UNIT).astype(int)
    kept = np.sort(np.argsort(-(weights**2).sum(axis=1), kind="stable")[:_MOST_TERMS])
    base = np.rint(fitted.intercept_ * WEIGHT_UNIT).astype(int).tolist()
    return RoleModel({terms[at]: weights[at].tolist() for at in kept}, base)


def _fit_subject(labelled: Sequence[LabelledThread]) -> Scorer:
    reactions = {"thanks", "worked", "solved", "progress", "failed"}
    return _fit_rows(
        [
            (features, other.post.number == one.labels.subjects.get(turn.post.number))
            for other, features in one.conversation.subjects(turn).items()
        ]
        for one in labelled
        for turn, role in one.turns()
        if role in reactions
    )


def _fit_accepted(
    cases: Sequence[AnsweredThread], others: Sequence[_Rows], roles: RoleModel, subject: Scorer
) -> Scorer:
    def rows(case: AnsweredThread) -> _Rows:
        conversation = Conversation(case.thread, case.posts, {})
        conversation.classify(roles)
        conversation.link_reactions(subject)
        pairs = zip(reply_features(conversation), conversation.replies, strict=True)
        return [(features, turn.post.number in case.answers) for features, turn in pairs]

    # Threads that were cut off show what an unsolved one looks like.
    cut_off = filter(None, (case.before_answer() for case in cases))
    return _fit_rows([*others, *map(rows, cases), *map(rows, cut_off)])
