"""Fixes that went into the code: the change that closed an issue, and the release that has it."""

import re
from collections.abc import Iterator
from dataclasses import replace

from knownfix.extract.advice.conversation import LIKELY, Conversation, Turn
from knownfix.extract.advice.excerpts import parts_of, quoted, without_courtesies
from knownfix.extract.advice.problems import Problems
from knownfix.extract.advice.referrals import repository_of
from knownfix.extract.versions import fixed_in, project_of, stated_release
from knownfix.markup.markdown import markdown_blocks
from knownfix.markup.text import urls_in
from knownfix.model.fix import Fix
from knownfix.model.thread import Block, Link
from knownfix.model.urls import thread_key

# Confidence in a change that the tracker links, that a comment names, and whose issue is not fixed.
_RECORDED, _STATED, _UNSETTLED = 0.95, 0.85, 0.5
# Anyone may guess at what fixed an issue; whoever closes it speaks among the last.
_CLOSING_TURNS = 3
_MOST_CHANGES = 10
_CHARACTERS_READ = 2000

_FIXED_BY = re.compile(
    r"\b(?:fixed|closed|resolved|addressed|solved)(?: \w+){0,3}?"
    r" (?:by|in|with|via|as of|part of|through|here):?"
    r"\s+(?:(?:the|pr|pull|request|commit|revision|rev|changeset)\s+){0,3}[`(<]?"
    r"(?:#(?P<number>\d{1,9})\b|(?P<commit>(?=[a-f]{0,39}\d)[\da-f]{7,40})\b"
    r"|(?P<url>https?://\S{1,200}?/(?:pull|commit|rev|cl)/\w+))",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<!:)\n\n")
_DOUBT = re.compile(
    r"n['’]t\b|\b(?:not|if|will|would|might|may|could|once|when|partial?ly|partly|supposedly)\b|#\d",
    re.IGNORECASE,
)
_HEDGE = (
    r"(?i)\b(?:potentially|possibly|probably|hopefully|partial?ly|partly|maybe|may|might|should)"
    r"(?: also)? (?:clos|fix|resolv)\w*:? \S{0,200}?[#/-]NUMBER\b"
)


def changes_in(conversation: Conversation, problems: Problems) -> list[Fix]:
    """The changes that closed a thread, or else the change or the release that it names."""
    thread = conversation.thread
    release = fixed_in(thread, [(turn.post, turn.blocks) for turn in conversation.turns])
    fixes = [_recorded(link, conversation, problems) for link in _links(conversation)]
    if not any(link.kind != "duplicate" for link in thread.links):
        fixes = [*_named_in_comment(conversation, problems)] or [
            *_released(conversation, problems, release)
        ]
    return [
        replace(fix, fixed_in=release if fix.evidence == "merged" else "")
        for fix in fixes[:_MOST_CHANGES]
        if conversation.marks.get(fix.url, "fix") == "fix"
    ]


def _links(conversation: Conversation) -> list[Link]:
    """Each change once, the last first, as that one finished the job."""
    links = sorted(conversation.thread.links, key=lambda link: link.created_at, reverse=True)
    pulls = [link for link in links if link.kind == "pull_request"]
    # A pull request explains more than its commit. A commit closes an issue, so an earlier one
    # was followed by a reopening.
    days = {pull.created_at[:10] for pull in pulls}
    last_commit = [link for link in links if link.kind == "commit"][:1]
    changes = pulls + [commit for commit in last_commit if commit.created_at[:10] not in days]
    chosen = [link for link in links if conversation.marks.get(link.url) == "fix"]
    return chosen + [
        link
        for link in changes
        if not (
            link in chosen or conversation.is_link_refused(link) or _is_hedged(link, conversation)
        )
    ]


def _is_hedged(link: Link, conversation: Conversation) -> bool:
    """Whether a change only "potentially fixes" an issue, and that was not closed as fixed."""
    thread = conversation.thread
    hedge = _HEDGE.replace("NUMBER", re.escape(thread.url.rpartition("/")[2]))
    return thread.state != "closed" and bool(re.search(hedge, f"{link.title}\n{link.body}"))


def _recorded(link: Link, conversation: Conversation, problems: Problems) -> Fix:
    blocks = [Block("prose", link.title or _name_of(link)), *markdown_blocks(link.body)]
    is_settled = conversation.thread.state not in ("open", "not_planned")
    return Fix(
        url=link.url,
        text=quoted(parts_of([block for block in blocks if block.kind != "quote"]), [0]),
        evidence="merged" if is_settled else "suggested",
        confidence=_RECORDED if is_settled else _UNSETTLED,
        author=link.author,
        created_at=link.created_at,
        signatures=problems.of_opener(until=link.created_at),
    )


def _name_of(link: Link) -> str:
    name = link.url.rstrip("/").rpartition("/")[2]
    change = f"commit {name[:12]}" if link.kind == "commit" else f"pull request #{name}"
    return f"Fixed by {change}" + (f" on {link.created_at[:10]}" if link.created_at else "")


def _named_in_comment(conversation: Conversation, problems: Problems) -> Iterator[Fix]:
    """The last comment of a closed issue that says "fixed by" and names the change."""
    thread, replies = conversation.thread, conversation.replies
    if thread.state != "closed" or not (repository := repository_of(thread)):
        return
    for turn in reversed(replies):
        closes = turn.post.role == "staff" or turn.index > len(replies) - _CLOSING_TURNS
        url = _change_named(turn, repository) if closes and not turn.is_refused else ""
        if url and thread_key(url) != thread.key:
            yield replace(_announced_in(turn, conversation, problems), url=url)
            return


def _released(conversation: Conversation, problems: Problems, release: str) -> Iterator[Fix]:
    """The reply that says "fixed in" this release, or else the milestone that names it."""
    thread = conversation.thread
    if not release:
        return
    project = project_of(thread.source.name)
    for turn in reversed(conversation.replies):
        if stated_release(turn.blocks, project) == release:
            if not turn.is_refused:
                yield _announced_in(turn, conversation, problems)
            return
    if not conversation.opening.is_refused:
        yield Fix(
            url=thread.url,
            text=quoted([[Block("prose", f"Closed in milestone {thread.milestone}")]], [0]),
            evidence="merged",
            confidence=_STATED,
            created_at=max(thread.updated_at, *(t.post.created_at for t in conversation.turns)),
            signatures=problems.of_opener(),
        )


def _announced_in(turn: Turn, conversation: Conversation, problems: Problems) -> Fix:
    # An issue is about one problem, but a topic in a forum may have gone on to others.
    when = turn.post.created_at
    return Fix(
        url=turn.post.url,
        text=quoted(parts_of(without_courtesies(turn.own)), [0]),
        evidence="merged",
        confidence=_STATED,
        author=turn.post.author,
        created_at=when,
        post=turn.post.number,
        signatures=(
            problems.of_opener(until=when) if conversation.is_issue else problems.addressed_by(turn)
        ),
    )


def _change_named(turn: Turn, repository: str) -> str:
    prose = "\n\n".join(block.text for block in turn.own if block.kind == "prose")
    for sentence in _SENTENCE_END.split(prose[:_CHARACTERS_READ]):
        found = _FIXED_BY.search(sentence)
        if not found or sentence.endswith("?") or _DOUBT.search(sentence, 0, found.start()):
            continue
        if found["url"]:
            return urls_in(found["url"])[0]
        if found["number"]:
            return f"{repository}/pull/{found['number']}"
        return f"{repository}/commit/{found['commit']}"
    return ""


def last_report_after(change: Fix, conversation: Conversation) -> Turn | None:
    """The last post, after a change, to say whether the error is gone."""
    since = change.created_at
    later = [turn for turn in conversation.replies if since and turn.post.created_at > since]
    reports = (t for t in reversed(later) if max(t.roles.worked, t.roles.failed) > LIKELY)
    return next(reports, None)
