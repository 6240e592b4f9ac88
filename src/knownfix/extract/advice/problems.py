"""Which of a thread's errors each reply speaks to.

An asker often gets past one error and hits the next, and bystanders bring their own.
"""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from knownfix.extract.advice.conversation import LIKELY, Conversation, Turn
from knownfix.model.error import Error, is_specific

# A later error counts as over once its asker has written so many posts without it.
_POSTS_TO_FORGET = 3
_TIME_TO_MOVE_ON = timedelta(days=14)
_FIRST_REPLIES = 3
_MAYBE = 0.35  # after what may be advice, or with what may be progress, an error is a new problem
_RECENT_PROBLEMS = 20
# Such as `libfoo.so`, `CUDA_HOME` or `InflowBC`: no two people write these by chance.
_NAME = re.compile(r"\b(?=\w*(?:[a-z][A-Z_]|[A-Z]_|[a-z]\.[a-z]))[A-Za-z][\w.]{4,40}\w")


@dataclass(slots=True, eq=False)
class _Problem:
    """The errors that one person had at one time."""

    first: Turn
    last: Turn  # their last post that still had it
    errors: dict[str, Error]
    posts_since: int = 0
    is_advised: bool = False
    is_settled: bool = False

    def is_named_in(self, turn: Turn) -> bool:
        lines = " ".join(error.signature for error in self.errors.values() if is_specific(error))
        return any(name in block.text for name in _NAME.findall(lines) for block in turn.own)


class Problems:
    """Follows each person's errors through a thread. A reply addresses its asker's current ones."""

    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        opening = conversation.opening
        self._first = self._latest = _Problem(opening, opening, _by_signature(opening))
        self._by_asker = {opening.speaker: [self._first]}
        self._seen = set(self._first.errors)
        self._addressed: dict[Turn, tuple[str, ...]] = {opening: tuple(self._first.errors)}
        for turn in conversation.replies:
            self._addressed[turn] = self._signatures_for(turn)
            if turn.is_marked or turn.roles.answer - turn.roles.solved > _MAYBE:
                for problems in self._by_asker.values():
                    problems[-1].is_advised |= problems[-1].last.speaker != turn.speaker
            self._add_errors(turn)

    def addressed_by(self, turn: Turn) -> tuple[str, ...]:
        """The signatures that a post solves, supposing that it is a fix."""
        return self._addressed[turn]

    def of_opener(self, until: str = "") -> tuple[str, ...]:
        """Those of the problem that the thread was opened for, as known at some time.

        Others add to them by saying "same here", or by showing at once what the opener did not.
        """
        replies = self._conversation.replies
        shown = [t for t in replies if t.errors and not (until and t.post.created_at > until)]
        others = [turn for turn in shown if "same" in turn.words and not turn.by_opener]
        if not self._first.errors:
            others += [turn for turn in shown[:1] if turn.index <= _FIRST_REPLIES]
        theirs = (error.signature for turn in others for error in turn.errors)
        return tuple(dict.fromkeys([*self._first.errors, *theirs]))

    def _signatures_for(self, turn: Turn) -> tuple[str, ...]:
        if self._conversation.ranks_by_votes or turn.post is self._conversation.opening.post:
            return tuple(self._first.errors)
        *earlier, current = self._by_asker[self._asker_of(turn)][-_RECENT_PROBLEMS:]
        meant = [
            problem
            for problem in earlier
            if (problem.is_named_in(turn) and not problem.is_settled)
            or (problem is self._first and _is_final_report(turn, problem))
        ]
        if self._is_current(current, turn) or current.is_named_in(turn):
            meant.append(current)
        # A fix may be the first post to spell out the error that it is for.
        if not (self._seen or turn.roles.progress > LIKELY):
            return tuple(_by_signature(turn))
        return tuple(signature for problem in meant for signature in problem.errors)

    def _asker_of(self, turn: Turn) -> str:
        opener = self._conversation.opening.speaker
        if turn.post.accepted and not turn.mark:  # it is the opener who accepts
            return opener
        confirmer, chance = turn.confirmation()
        clues = [
            confirmer if chance > LIKELY else None,
            turn if turn.roles.solved > LIKELY else None,
        ]
        for clue in filter(None, [*clues, turn.addressee]):
            if any(problem.errors for problem in self._by_asker.get(clue.speaker, ())[-2:]):
                return clue.speaker
        own = self._by_asker[opener][-1]
        return opener if own.errors and not own.is_settled else self._latest.first.speaker

    def _is_current(self, problem: _Problem, turn: Turn) -> bool:
        """Whether the talk has neither moved on, nor gone to another branch."""
        if problem is self._first and problem.first.errors:
            return True
        branch = problem.last.parent if self._conversation.has_branches else None
        is_elsewhere = branch is not None and turn.parent not in (None, branch)
        return problem.posts_since < _POSTS_TO_FORGET and not is_elsewhere

    def _add_errors(self, turn: Turn) -> None:
        """Take in a post's errors, as a new problem or as more about its author's last."""
        new = {key: error for key, error in _by_signature(turn).items() if key not in self._seen}
        self._seen.update(new)
        problems, roles = self._by_asker.get(turn.speaker), turn.roles
        if not problems:
            if new and roles.advice + roles.explanation < LIKELY:  # else a helper's illustration
                self._begin(turn, new)
            return
        last = problems[-1]
        is_repeated = any(e.signature in last.errors for e in turn.errors[:1] if is_specific(e))
        last.is_settled |= max(roles.ended, roles.progress) > LIKELY
        if is_repeated or (new and _continues(turn, last)):
            last.errors.update(new)
            last.last, last.posts_since, last.is_settled = turn, 0, False
        elif new or roles.progress > LIKELY or (last.is_settled and "?" in turn.words):
            self._begin(turn, new)
        else:
            last.posts_since += roles.reaction < LIKELY

    def _begin(self, turn: Turn, errors: dict[str, Error]) -> None:
        self._latest = _Problem(turn, turn, errors)
        self._by_asker.setdefault(turn.speaker, []).append(self._latest)


def _by_signature(turn: Turn) -> dict[str, Error]:
    return {error.signature: error for error in turn.errors}


def _is_final_report(turn: Turn, problem: _Problem) -> bool:
    """Whether the opener tells how it all ended, which goes for their first problem too."""
    is_ending = turn.is_marked or turn.roles.solved + turn.roles.worked > LIKELY
    return turn.by_opener and is_ending and not problem.is_settled


def _continues(turn: Turn, problem: _Problem) -> bool:
    """Whether a post with new errors tells more of its author's last problem."""
    start, end = problem.last.post.created_at, turn.post.created_at
    pause = datetime.fromisoformat(end) - datetime.fromisoformat(start) if start and end else None
    if problem.is_settled or (pause and pause > _TIME_TO_MOVE_ON):
        return False
    if not problem.errors:  # a log that was asked for
        return problem.posts_since < _POSTS_TO_FORGET
    return not problem.is_advised and turn.roles.progress < _MAYBE
