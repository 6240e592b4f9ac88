"""The features of a branch: on GitHub, a comment with the replies that are nested beneath it."""

from collections.abc import Iterator, Sequence
from math import log1p

from knownfix.extract.fixes.turn import Turn


def describe_branches(replies: Sequence[Turn]) -> dict[Turn, dict[str, float]]:
    """Each branch's features, by its first comment."""
    heads = [turn for turn in replies if not turn.parent]
    openers_last = next((turn for turn in reversed(replies) if turn.by_opener), None)
    longest = max(len(head.children) for head in heads)
    described = {}
    for head in heads:
        branch = [head, *head.children]
        described[head] = {
            "exists": 1,
            "has rivals": log1p(len(heads) - 1),
            "is first": head is heads[0],
            "is last": head is heads[-1],
            "is longest": len(head.children) == longest,
            "ends the thread": replies[-1] is branch[-1],
            "is opener's last": openers_last in branch,
            **dict(_history(branch)),
        }
    return described


def _history(branch: Sequence[Turn]) -> Iterator[tuple[str, float]]:
    head, *rest = branch
    yield "length", log1p(len(rest))
    yield "likes", log1p(sum(max(turn.post.likes, 0) for turn in branch))
    yield "starts with chatter", head.is_chatter
    yield "starts with opener", head.by_opener
    yield "has later advice", any(turn.advises for turn in rest)
    yield "has another helper", any(not t.by_opener and t.speaker != head.speaker for t in rest)
    yield "has confirmation", any(turn.seems_to_have_helped for turn in branch)
    yield "has later reply vouched for", any(turn.confirmation for turn in rest)
    yield "has own fix", any(turn.tells_own_fix for turn in branch)
    yield "ends asking", branch[-1].questions > 0
    yield "ends with opener", branch[-1].by_opener
    if last := next((turn for turn in reversed(rest) if turn.by_opener), None):
        yield f"leaves opener with {last.verdict or 'other'}", 1
        yield "leaves opener content", last.is_content
        yield "leaves opener asking", last.questions > 0
