"""Fixes that went into the code: merged pull requests, and commits that closed an issue."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from knownfix.extract.fixes.conversation import Conversation
from knownfix.extract.fixes.excerpt import quote_fix
from knownfix.extract.fixes.posts import with_verdicts
from knownfix.extract.fixes.references import repository_of
from knownfix.extract.fixes.turn import Turn
from knownfix.markup.links import urls_in
from knownfix.markup.markdown import markdown_blocks
from knownfix.model.fix import Fix
from knownfix.model.thread import Block, Link
from knownfix.model.urls import thread_key

_RECORDED, _TOLD, _REOPENED = 0.95, 0.85, 0.6
# Anyone may guess at what fixed an issue; whoever closes it speaks among the last.
_CLOSING_TURNS = 3
_CLOSING_CUES = frozenset({"released", "solved", "worked", "housekeeping"})
_MOST_CHANGES = 10

_FIXED_BY = re.compile(
    r"\b(?:fixed|closed|resolved|addressed|solved)(?: \w+){0,3}?"
    r" (?:by|in|with|via|as of|part of|through|here):?"
    r"\s+(?:(?:the|pr|pull|request|commit|revision|rev|changeset)\s+){0,3}[`(<]?"
    r"(?:#(?P<number>\d{1,9})\b|(?P<commit>(?=[a-f]{0,39}\d)[\da-f]{7,40})\b"
    r"|(?P<url>https?://\S{1,200}?/(?:pull|commit|rev|cl)/\w+))",
    re.IGNORECASE,
)
_DOUBT = re.compile(
    r"n['’]t\b|\b(?:not|if|will|would|might|may|could|once|when|partial?ly|partly|supposedly)\b|#\d",
    re.IGNORECASE,
)


def merged_fixes(conversation: Conversation, links: Sequence[Link]) -> list[Fix]:
    """The changes that the source says closed a thread, or else those that its comments name."""
    changes = [link for link in links if link.kind != "duplicate"]
    # A pull request explains more than its commit, and the last change finished the job.
    changes.sort(key=lambda link: (link.kind == "pull_request", link.created_at), reverse=True)
    fixes = [_recorded(link, conversation) for link in changes[:_MOST_CHANGES]]
    return [_judged(fix, conversation) for fix in fixes or _told(conversation)]


def _recorded(link: Link, conversation: Conversation) -> Fix:
    heading = [Block("prose", link.title or _named(link))]
    return Fix(
        url=link.url,
        text=f"{quote_fix(heading)}\n\n{quote_fix(markdown_blocks(link.body))}".strip(),
        evidence="merged",
        confidence=_REOPENED if conversation.thread.state == "open" else _RECORDED,
        author=link.author,
        created_at=link.created_at,
        signatures=conversation.reports.of_opener(),
    )


def _named(link: Link) -> str:
    name = link.url.rstrip("/").rpartition("/")[2]
    return f"Commit {name[:12]}" if link.kind == "commit" else f"Pull request #{name}"


def _told(conversation: Conversation) -> Iterator[Fix]:
    """The last comment of a closed issue that says "fixed by" and names the change."""
    thread, replies = conversation.thread, conversation.replies
    if thread.state != "closed" or not repository_of(thread):
        return
    for turn in reversed(replies):
        closes = turn.post.role == "staff" or turn.index > len(replies) - _CLOSING_TURNS
        url = _change_named(turn, repository_of(thread)) if closes and not turn.refused else ""
        if url and thread_key(url) != thread.key:
            yield Fix(
                url=url,
                text=quote_fix(turn.blocks),
                evidence="merged",
                confidence=_TOLD,
                author=turn.post.author,
                created_at=turn.post.created_at,
                post=turn.post.number,
                signatures=conversation.reports.of_opener(),
            )
            return


def _change_named(turn: Turn, repository: str) -> str:
    for sentence, following in zip_longest(turn.sentences, turn.sentences[1:]):
        if sentence.asks or _CLOSING_CUES.isdisjoint(sentence.cues):
            continue
        leads_on = following and sentence.text.endswith(":")
        text = f"{sentence.text} {following.text}" if leads_on else sentence.text
        found = _FIXED_BY.search(text)
        if not found or _DOUBT.search(text, 0, found.start()):
            continue
        if found["url"]:
            return urls_in(found["url"])[0]
        if found["number"]:
            return f"{repository}/pull/{found['number']}"
        return f"{repository}/commit/{found['commit']}"
    return ""


def _judged(fix: Fix, conversation: Conversation) -> Fix:
    """Add the last word that anyone said, after the change, on whether the error is gone."""
    since = fix.created_at
    later = [t for t in conversation.replies if since and t.post.created_at > since]
    last = next(filter(_reports_outcome, reversed(later)), None)
    if last and last.verdict == "worked":
        return with_verdicts(fix, last, None)
    return with_verdicts(fix, None, last)


def _reports_outcome(turn: Turn) -> bool:
    """A pasted error alone may be an old one, so failure must be put into words."""
    failed = turn.verdict == "failed" and turn.says("failed", "regressed")
    return failed or (turn.verdict == "worked" and not turn.tells_own_fix)
