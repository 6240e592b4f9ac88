"""Find the unanswered threads whose answer is known, and draft their replies."""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from knownfix.knowledge_base import KnowledgeBase
from knownfix.maintain.periods import Period
from knownfix.maintain.replies import LAST_SENTENCE, draft_reply, sure_advice
from knownfix.model.answer import Advice, Json, fix_json
from knownfix.model.wording import counted
from knownfix.search.query import sources_called
from knownfix.store.queries.reports import (
    WaitingThread,
    has_post_saying,
    load_waiting_threads,
)

DEFAULT_PERIOD = "month"


class ReplyDraft(NamedTuple):
    thread: WaitingThread
    advice: Advice
    reply: str  # Markdown

    def to_json(self) -> Json:
        names = ("url", "title", "source", "created_at", "replies")
        return {name: getattr(self.thread, name) for name in names} | {
            "private": bool(self.thread.private),
            "error": self.advice.asked,
            "answered_in": self.advice.threads[0],
            "chance": self.advice.chance,
            "fix": fix_json(self.advice),
            "reply": self.reply,
        }


def waiting_threads(conn: sqlite3.Connection, source: str, period: Period) -> list[WaitingThread]:
    """`source` chooses who is waiting. Their answers may come from any source."""
    source_ids = sources_called(conn, source) if source else []
    return load_waiting_threads(conn, source_ids, period.start, period.end)


def drafts_for(
    threads: Iterable[WaitingThread], known: KnowledgeBase, conn: sqlite3.Connection
) -> Iterator[ReplyDraft]:
    for thread in threads:
        answer = known.similar_to_thread(thread.url, public=True)
        advice = sure_advice(answer)
        if advice and not _was_told(conn, thread, advice):
            yield ReplyDraft(thread, advice, draft_reply(answer))


def summary(waiting: int, drafted: int, period: Period, among: str = "") -> str:
    """`among` names those that were looked up, if not all were."""
    threads = counted(waiting, "unanswered thread") if waiting else "No unanswered thread"
    when = f" from {period.label}" if period.start else ""
    ready = f", and a reply is ready for {drafted or 'none'}{among}" if waiting else ""
    return f"{threads}{when} began with an error{ready}."


def _was_told(conn: sqlite3.Connection, thread: WaitingThread, advice: Advice) -> bool:
    """Whether the reply was posted already. Its words tell, since few sources name their staff."""
    signs = filter(None, (advice.url, LAST_SENTENCE))
    return any(has_post_saying(conn, thread.thread_id, words) for words in signs)
