"""The passages of a thread that a lookup may quote, each with its evidence and its features."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import log1p

from knownfix.extract.advice.conversation import LIKELY, Conversation, ReadPost, Turn
from knownfix.extract.advice.excerpts import (
    parts_of,
    quoted,
    remark,
    with_needed_quote,
    without_courtesies,
)
from knownfix.extract.advice.features import reply_features
from knownfix.extract.advice.model import AdviceModel
from knownfix.extract.advice.problems import Problems
from knownfix.extract.advice.referrals import pointed_to, section_pointed_to
from knownfix.extract.advice.roles import RoleModel, Roles, role_terms, words_of
from knownfix.model.fix import PASSAGE_FEATURES, VOUCHED, Evidence, Fix, Passage
from knownfix.model.scorer import Features
from knownfix.model.thread import Block, Thread

_LEAST_USEFUL = 0.35  # of its chances to answer and to help, for a reply to be stored
_LEAST_ANSWER = 0.2
_SHORTEST = 16  # characters: "Yes" means nothing away from its thread
_OF_THE_POST = ("url", "text", "author", "created_at", "post")
_MOST_PARTS = 3
_MOST_PARTS_READ = 30
_MOST_PASSAGES = 24
_MOST_CONFIDENCE = 0.94  # below what is on record
_ACCEPTED = 0.97
_CLEAR = 0.55  # more than a toss-up between two replies
_VOTED_AND_VOUCHED = 0.85
_DOUBT_WITHOUT_VOTES, _VOTES = 0.7, 3
# Advice that failed for somebody is still worth trying, but is no longer sure.
_MOST_CONFIDENCE_WHEN_DISPUTED = 0.7
# A section of documentation is ranked as a maintainer's first answer, which nobody confirmed.
_SECTION_FEATURES = {
    "advice": 0.6, "explanation": 0.3, "other": 0.1, "part_advice": 0.6, "part_answer": 0.9,
    "helpful": 0.85, "acceptable": 0.75, "by_staff": 1, "on_topic": log1p(4),
    "position": log1p(1), "replies": log1p(1),
}  # fmt: skip


@dataclass(eq=False)
class Reply:
    """A reply with what the models make of it."""

    turn: Turn
    features: Features
    helpful: float
    acceptable: float
    signatures: tuple[str, ...]
    role_model: RoleModel
    is_for_other_error: bool = False  # than those of the likeliest reply

    @cached_property
    def parts(self) -> list[list[Block]]:
        turn = self.turn
        own = with_needed_quote(without_courtesies(turn.own), turn.post, turn.blocks)
        return parts_of(own or turn.blocks)

    @cached_property
    def part_roles(self) -> list[Roles]:
        if len(self.parts) == 1:
            return [self.turn.roles]
        terms = (role_terms(words_of(p), self.turn.tags) for p in self.parts[:_MOST_PARTS_READ])
        return [*map(self.role_model.roles, terms)]

    @property
    def best_parts(self) -> list[int]:
        """The places of the parts that most likely say what to do, best first."""
        worth = [roles.answer + roles.advice + roles.solved for roles in self.part_roles]
        return sorted(range(len(worth)), key=lambda at: -worth[at])

    @property
    def is_english(self) -> bool:
        """The roles know no other language."""
        return "".join(self.turn.words).isascii()

    @property
    def says_something(self) -> bool:
        answer = self.turn.roles.answer
        return answer + min(self.helpful, answer) >= _LEAST_USEFUL or self.turn.is_voted_answer

    @property
    def evidence(self) -> Evidence:
        """What the conversation says of it, apart from any mark."""
        roles = self.turn.roles
        if self.features["confirmed"] > _CLEAR and self.says_something:
            return "confirmed"
        meets_new_error = "has:new error" in self.turn.tags and bool(self.signatures)
        is_own_answer = self.turn.is_voted_answer and self.turn.by_opener
        if (roles.solved > LIKELY and not meets_new_error) or is_own_answer:
            return "self_solved"
        is_explained = roles.explanation > roles.advice and self.turn.post.role == "staff"
        return "explained" if is_explained else "suggested"

    def quotation(self, parts: Sequence[int]) -> Fix:
        turn, post = self.turn, self.turn.post
        fix = Fix(
            url=post.url,
            text=quoted(self.parts, parts),
            evidence="accepted" if turn.is_marked else self.evidence,
            confidence=_ACCEPTED if turn.is_marked else round(self.confidence, 3),
            author=post.author,
            created_at=post.created_at,
            post=post.number,
            signatures=self.signatures,
        )
        reports = (t if p > LIKELY else None for t, p in (turn.confirmation(), turn.objection()))
        return with_reports(fix, *reports)

    @property
    def confidence(self) -> float:
        """The models learn one answer a thread, so they underrate the fix of any other error."""
        vouched = max(self.features["confirmed"], self.turn.roles.solved)
        by_word = vouched if self.is_for_other_error and vouched > LIKELY else 0
        if self.turn.is_voted_answer:  # its votes say more than its place in the thread
            votes = max(self.turn.post.likes, 0)
            by_votes = 1 - _DOUBT_WITHOUT_VOTES * (_VOTES + votes / 3) / (_VOTES + votes)
            return max(by_votes, _VOTED_AND_VOUCHED * (self.evidence in VOUCHED))
        return min(max(self.acceptable, by_word), _MOST_CONFIDENCE)


def score_replies(
    conversation: Conversation, problems: Problems, model: AdviceModel
) -> list[Reply]:
    """The replies that no moderator refused, in order."""
    features = reply_features(conversation)
    chances = (scorer.chances(features).tolist() for scorer in (model.helpful, model.accepted))
    replies = [
        Reply(turn, row, helpful, acceptable, problems.addressed_by(turn), model.roles)
        for turn, row, helpful, acceptable in zip(
            conversation.replies, features, *chances, strict=True
        )
        if not turn.is_refused
    ]
    answered = max(((reply.acceptable, reply.signatures) for reply in replies), default=(0, ()))[1]
    for reply in replies:
        reply.is_for_other_error = not set(answered).issuperset(reply.signatures)
    return replies


def with_reports(fix: Fix, confirmation: Turn | None, objection: Turn | None) -> Fix:
    """Add the words of whoever said that it worked, and of whoever said that it failed."""
    if confirmation:
        fix = replace(
            fix, confirmation=_summary(confirmation), confirmation_url=confirmation.post.url
        )
    if objection:
        fix = replace(fix, objection=_summary(objection), objection_url=objection.post.url)
        fix = replace(fix, confidence=min(fix.confidence, _MOST_CONFIDENCE_WHEN_DISPUTED))
    return fix


def find_passages(
    conversation: Conversation, replies: Sequence[Reply], fixes: Sequence[Fix]
) -> list[Passage]:
    """The likeliest parts of the replies, and the changes. `fixes` are the thread's own."""
    best = max((reply.helpful for reply in replies), default=0)
    known = [fix for fix in fixes if fix.is_known]
    ranked = sorted(replies, key=lambda reply: (not reply.turn.is_marked, -reply.helpful))
    on_record = {
        reply: next((fix for fix in known if _is_for(fix, reply)), None) for reply in ranked
    }
    useful = [reply for reply in ranked if reply.says_something or on_record[reply]]
    passages = [_of_change(fix, conversation) for fix in fixes if fix.post is None]
    for reply in useful[:_MOST_PASSAGES]:
        passages += _of_reply(reply, best, on_record[reply], conversation)
    return [one for one in passages if _stands_alone(one.quotation)][:_MOST_PASSAGES]


def with_answer(text: str, answer: Fix) -> str:
    """A fix's text, followed by the reply that its post stands for, under that one's address."""
    return f"{text}\n\n{answer.url}\n\n{answer.text}"


def _is_for(fix: Fix, reply: Reply) -> bool:
    """Whether a fix's evidence speaks for this reply, and not for a mere request or thanks."""
    if f"\n\n{reply.turn.post.url}\n\n" in fix.text and fix.post is not None:
        return True
    stands_for_another = fix.evidence != "moderator" and reply.turn.roles.answer < _LEAST_ANSWER
    return fix.post == reply.turn.post.number and not (stands_for_another and reply.is_english)


def section_passages(section: Thread, read: ReadPost) -> list[Passage]:
    """The parts of a section of documentation."""
    parts, passages = parts_of(read.blocks), []
    for at, blocks in enumerate(parts[:_MOST_PASSAGES]):
        quotation = Fix(
            url=section.url,
            text=quoted(parts, [at]),
            evidence="documentation",
            confidence=LIKELY,
            signatures=tuple(dict.fromkeys(error.signature for error in read.errors)),
        )
        features = _SECTION_FEATURES | _form_features(quotation, blocks, at)
        values = tuple(features.get(name, 0) for name in PASSAGE_FEATURES)
        passages.append(Passage(quotation, at, section.key, values))
    return passages


def _form_features(quotation: Fix, blocks: Sequence[Block], part: int) -> Features:
    return {
        "is_later_part": part > 0,
        "length": log1p(len(quotation.text)),
        "has_code": any(block.kind == "code" for block in blocks),
        "has_name": any("`" in block.text for block in blocks),
        "has_link": any(block.links for block in blocks),
    }


def _stands_alone(quotation: Fix) -> bool:
    return len(quotation.text) >= _SHORTEST or quotation.is_known


def _of_reply(
    reply: Reply, best: float, known: Fix | None, conversation: Conversation
) -> Iterator[Passage]:
    turn = reply.turn
    target = pointed_to(turn, conversation.thread)
    first, *others = reply.best_parts[:_MOST_PARTS]
    for at in first, *(at for at in others if reply.part_roles[at].answer > LIKELY):
        blocks, roles, quotation = reply.parts[at], reply.part_roles[at], reply.quotation([at])
        if known:
            quotation = replace(known, **{name: getattr(quotation, name) for name in _OF_THE_POST})
        elif quotation.is_known:  # the thread's fixes have the last word
            quotation = replace(quotation, evidence="suggested")
        features = reply.features | {
            "part_advice": roles.advice + roles.solved,
            "part_answer": roles.answer,
            "part_behind": reply.part_roles[first].answer - roles.answer,
            "is_change": quotation.evidence == "merged",
            "is_accepted": turn.is_marked or (conversation.has_branches and turn.branch.is_marked),
            "helpful": reply.helpful,
            "helpful_behind": best - reply.helpful,
            "acceptable": reply.acceptable,
            **_form_features(quotation, blocks, at),
            "is_pointer": bool(target),
        }
        points_to = target or section_pointed_to(turn)
        yield Passage(quotation, at, points_to, tuple(features[name] for name in PASSAGE_FEATURES))


def _of_change(fix: Fix, conversation: Conversation) -> Passage:
    features = {
        "patched": 1,
        "part_answer": 1,
        "is_change": 1,
        "helpful": LIKELY,
        "confirmed": bool(fix.confirmation),
        "disputed": bool(fix.objection),
        "length": log1p(len(fix.text)),
        "position": log1p(len(conversation.turns)),
        "replies": log1p(len(conversation.replies)),
        "in_issue": conversation.is_issue,
    }
    return Passage(fix, 0, "", tuple(features.get(name, 0) for name in PASSAGE_FEATURES))


def _summary(turn: Turn) -> str:
    return remark(turn.own) or (turn.errors[0].line if turn.errors else "")
