"""Describe each reply by what it says, where it stands and what was said after it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import log1p

from knownfix.extract.advice.conversation import Conversation, Turn
from knownfix.extract.advice.roles import NO_ROLES
from knownfix.model.scorer import Features


def reply_features(conversation: Conversation) -> list[Features]:
    """The features of each reply, in order. None depends on an accepted mark."""
    replies = conversation.replies
    if not replies:
        return []
    rows = [_content(turn, conversation) for turn in replies]
    _add_later_posts(replies, rows)
    _add_branches(conversation, rows)
    _add_other_replies(replies, rows)
    return rows


def _content(turn: Turn, conversation: Conversation) -> Features:
    question, roles, subject = conversation.opening.keywords, turn.roles, turn.subject
    return roles._asdict() | {
        "answer": roles.answer,
        "length": log1p(len(turn.words)),
        "has_code": turn.has_code,
        "has_name": "CODE" in turn.words,
        "has_link": "has:link" in turn.tags,
        "has_error": bool(turn.errors),
        "asks": "?" in turn.words,
        "by_opener": turn.by_opener,
        "by_staff": turn.post.role == "staff",
        "likes": log1p(max(turn.post.likes, 0)),
        "on_topic": log1p(len(turn.keywords & question)),
        "confirmed": turn.confirmation()[1],
        "disputed": turn.objection()[1],
        "thanked": max([p * other.roles.thanks for other, p in turn.reactions], default=0),
        "credits": subject is not None and roles.success,
        "position": log1p(turn.index),
        "replies": log1p(len(conversation.replies)),
        "in_issue": conversation.is_issue,
        "in_branches": conversation.has_branches,
        "opens_with_error": bool(conversation.opening.errors),
        "question_asks": "?" in conversation.opening.words or "?" in conversation.thread.title,
    }


def _add_later_posts(replies: Sequence[Turn], rows: Sequence[Features]) -> None:
    """What came later, gathered while walking the thread backwards."""
    following: Turn | None = None  # the opener's next post
    last = next((turn for turn in reversed(replies) if turn.by_opener), None)
    ending, speakers = replies[-1].roles, set[str]()
    answers = confirmed = solved = success = 0.0
    for turn, row in zip(reversed(replies), reversed(rows), strict=True):
        next_, final = (t.roles if t and following else NO_ROLES for t in (following, last))
        row.update(
            is_last=turn is replies[-1],
            is_authors_last=turn.speaker not in speakers,
            later_answers=log1p(answers),
            later_confirmed=confirmed,
            later_solved=solved,
            later_success=success,
            opener_returns=following is not None,
            opener_is_next=following is not None and following.index == turn.index + 1,
            opener_takes_it_up=log1p(len(following.keywords & turn.keywords)) if following else 0,
            next_success=next_.success,
            next_thanks=next_.thanks,
            next_failed=next_.failed,
            next_problem=next_.problem,
            next_is_final=following is not None and following is last,
            final_success=final.ended,
            final_thanks=final.thanks,
            final_trouble=final.failed + final.problem + final.progress,
            ends_with_request=ending.request,
            ends_with_trouble=ending.failed + ending.problem,
        )
        speakers.add(turn.speaker)
        answers += turn.roles.answer
        confirmed, solved = max(confirmed, row["confirmed"]), max(solved, turn.roles.solved)
        if turn.by_opener:
            following, success = turn, max(success, turn.roles.success)


def _add_branches(conversation: Conversation, rows: Sequence[Features]) -> None:
    """Where replies nest, askers accept the comment that began the branch with the answer."""
    branches: dict[Turn | None, list[Turn]] = defaultdict(list)
    for turn in conversation.replies:
        branches[turn.branch if conversation.has_branches else None].append(turn)
    openers_last = next((turn for turn in reversed(conversation.replies) if turn.by_opener), None)
    longest = max(map(len, branches.values()))
    for place, (head, turns) in enumerate(branches.items()):
        own = [turn.roles for turn in turns if turn.by_opener] or [NO_ROLES]
        shared = {
            "branch_length": log1p(len(turns) - 1),
            "branch_rivals": log1p(len(branches) - 1),
            "branch_is_first": not place,
            "branch_is_last": place == len(branches) - 1,
            "branch_is_longest": len(turns) == longest,
            "branch_ends_thread": turns[-1] is conversation.replies[-1],
            "branch_has_openers_last": openers_last in turns,
            "branch_answer": max(turn.roles.answer for turn in turns),
            "branch_success": max(roles.ended for roles in own),
            "branch_ends_well": own[-1].ended + own[-1].thanks,
            "branch_likes": log1p(sum(max(turn.post.likes, 0) for turn in turns)),
        }
        if head is None:
            shared = dict.fromkeys(shared, 0)
        for turn in turns:
            rows[turn.index - 1] |= shared | {"opens_branch": turn is head}


def _add_other_replies(replies: Sequence[Turn], rows: Sequence[Features]) -> None:
    """How each reply compares with the best of the thread, and what came before it."""
    posts_by = Counter(turn.speaker for turn in replies)
    best = {
        name: max(row[name] for row in rows)
        for name in ("answer", "likes", "confirmed", "length", "on_topic")
    }
    answers = success = questions = 0.0
    for turn, row in zip(replies, rows, strict=True):
        row |= {f"{name}_behind": most - row[name] for name, most in best.items()}
        row.update(
            posts_by_author=log1p(posts_by[turn.speaker]),
            earlier_answers=log1p(answers),
            earlier_success=success,
            earlier_questions=log1p(questions),
        )
        answers += turn.roles.answer
        if turn.by_opener:
            success = max(success, turn.roles.ended + turn.roles.thanks)
            questions += turn.roles.problem
