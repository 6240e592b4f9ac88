"""Fixes that went into the code: the change that closed an issue, and the release that has it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest

from knownfix.extract.fixes.conversation import Conversation
from knownfix.extract.fixes.excerpt import quote_fix, quote_post
from knownfix.extract.fixes.posts import with_post, with_verdicts
from knownfix.extract.fixes.references import repository_of
from knownfix.extract.fixes.turn import Turn
from knownfix.extract.versions.names import project_of
from knownfix.extract.versions.releases import fixed_in, stated_release
from knownfix.markup.links import urls_in
from knownfix.markup.markdown import markdown_blocks
from knownfix.model.fix import Fix
from knownfix.model.thread import Block, Link
from knownfix.model.urls import thread_key

_RECORDED, _TOLD, _UNSETTLED = 0.95, 0.85, 0.5
# Anyone may guess at what fixed an issue; whoever closes it speaks among the last.
_CLOSING_TURNS = 3
_CLOSING_CUES = frozenset({"released", "solved", "worked", "housekeeping"})
_MOST_CHANGES = 10
_WORDS_OF_A_NOTE = 80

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
_HEDGE = (
    r"(?i)\b(?:potentially|possibly|probably|hopefully|partial?ly|partly|maybe|may|might|should)"
    r"(?: also)? (?:clos|fix|resolv)\w*:? \S{0,200}?[#/-]NUMBER\b"
)


def merged_fixes(conversation: Conversation) -> list[Fix]:
    """The changes that closed a thread, or else the change or the release that it names."""
    thread = conversation.thread
    release = fixed_in(thread, [(turn.post, turn.blocks) for turn in conversation.turns])
    fixes = [_recorded(link, conversation) for link in _changes(conversation)[:_MOST_CHANGES]]
    if not any(link.kind != "duplicate" for link in thread.links):
        fixes = list(_told(conversation)) or list(_released(conversation, release))
    return [
        _judged(replace(fix, fixed_in=release if fix.evidence == "merged" else ""), conversation)
        for fix in fixes
        if conversation.marks.get(fix.url, "fix") == "fix"
    ]


def _changes(conversation: Conversation) -> list[Link]:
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
        if not (link in chosen or conversation.is_struck(link) or _is_vain_hope(link, conversation))
    ]


def _is_vain_hope(link: Link, conversation: Conversation) -> bool:
    """Whether a change only "potentially fixes" an issue, and that was not closed as fixed."""
    thread = conversation.thread
    hedge = _HEDGE.replace("NUMBER", re.escape(thread.url.rpartition("/")[2]))
    return thread.state != "closed" and bool(re.search(hedge, f"{link.title}\n{link.body}"))


def _recorded(link: Link, conversation: Conversation) -> Fix:
    heading = [Block("prose", link.title or _named(link))]
    is_settled = conversation.thread.state not in ("open", "not_planned")
    fix = Fix(
        url=link.url,
        text=f"{quote_fix(heading)}\n\n{quote_fix(markdown_blocks(link.body))}".strip(),
        evidence="merged" if is_settled else "suggested",
        confidence=_RECORDED if is_settled else _UNSETTLED,
        author=link.author,
        created_at=link.created_at,
        signatures=conversation.reports.of_opener(until=link.created_at),
    )
    return fix if link.title else _with_diagnosis(fix, conversation)


def _named(link: Link) -> str:
    name = link.url.rstrip("/").rpartition("/")[2]
    change = f"commit {name[:12]}" if link.kind == "commit" else f"pull request #{name}"
    return f"Fixed by {change}" + (f" on {link.created_at[:10]}" if link.created_at else "")


def _with_diagnosis(fix: Fix, conversation: Conversation) -> Fix:
    """A bare commit or milestone tells nothing, so add what was said of the cause or the cure."""
    earlier = [turn for turn in conversation.replies if turn.post.created_at <= fix.created_at]
    said = [turn for turn in earlier if _diagnoses(turn) and not turn.refused]
    best = max(said, key=lambda turn: ("workaround" in turn.cues, turn.index), default=None)
    return with_post(fix, best) if best else fix


def _diagnoses(turn: Turn) -> bool:
    if turn.questions or turn.says("failed", "asks_more", "ping"):
        return False
    is_note = turn.word_count < _WORDS_OF_A_NOTE
    # A "because" further down is mostly about something else.
    lead = turn.sentences[0].cues if turn.sentences else ()
    gives_cause = ("cause" in lead or "remedy" in lead) and is_note and not turn.by_opener
    return gives_cause or "workaround" in turn.cues


def _told(conversation: Conversation) -> Iterator[Fix]:
    """The last comment of a closed issue that says "fixed by" and names the change."""
    thread, replies = conversation.thread, conversation.replies
    if thread.state != "closed" or not repository_of(thread):
        return
    for turn in reversed(replies):
        closes = turn.post.role == "staff" or turn.index > len(replies) - _CLOSING_TURNS
        url = _change_named(turn, repository_of(thread)) if closes and not turn.refused else ""
        if url and thread_key(url) != thread.key:
            yield replace(_announced_in(turn, conversation), url=url)
            return


def _released(conversation: Conversation, release: str) -> Iterator[Fix]:
    """The reply that says "fixed in" this release, or else the milestone that names it."""
    thread = conversation.thread
    if not release:
        return
    project = project_of(thread.source.name)
    for turn in reversed(conversation.replies):
        if stated_release(turn.blocks, project) == release:
            if not turn.refused and conversation.has_problem_for(turn):
                yield _announced_in(turn, conversation)
            return
    closing = Fix(
        url=thread.url,
        text=quote_fix([Block("prose", f"Closed in milestone {thread.milestone}")]),
        evidence="merged",
        confidence=_TOLD,
        created_at=max(thread.updated_at, conversation.turns[-1].post.created_at),
        signatures=conversation.reports.of_opener(),
    )
    if not conversation.opening.refused:
        yield _with_diagnosis(closing, conversation)


def _announced_in(turn: Turn, conversation: Conversation) -> Fix:
    reports = conversation.reports
    # An issue is about one problem, but a topic in a forum may have gone on to others.
    signatures = (
        reports.of_opener(until=turn.post.created_at)
        if conversation.is_issue
        else reports.solved_by(turn)
    )
    return Fix(
        url=turn.post.url,
        text=quote_post(turn),
        evidence="merged",
        confidence=_TOLD,
        author=turn.post.author,
        created_at=turn.post.created_at,
        post=turn.post.number,
        signatures=signatures,
    )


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
