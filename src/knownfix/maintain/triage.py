"""The queue of threads that wait for an answer, with a draft reply where one is known."""

import re
import sqlite3
from collections.abc import Callable, Sequence
from typing import NamedTuple

from knownfix.extract.advice.conversation import LIKELY, Conversation, ReadPost
from knownfix.extract.advice.model import shipped_model
from knownfix.knowledge_base import KnowledgeBase
from knownfix.maintain.periods import Period
from knownfix.maintain.replies import LAST_SENTENCE, draft_reply, may_be_posted, sure_advice
from knownfix.markup.blocks import blocks_of
from knownfix.model.answer import Advice, Json, fix_json
from knownfix.model.progress import Progress, quietly
from knownfix.model.wording import counted
from knownfix.search.query import sources_called
from knownfix.store.queries.triage import WaitingThread, has_reply_saying, load_waiting_threads
from knownfix.store.threads import load_thread

DEFAULT_PERIOD = "month"

_SOLVED_TITLE = re.compile(
    r"[\[(](?:re)?solved[\])]|[\[(](?:fixed|answered)[\])]|^(?:re)?solved\b", re.IGNORECASE
)
# Categories in which nobody expects an answer.
_ANNOUNCEMENTS = re.compile(
    r"announcements?|news|show and tell|showcase|polls|jobs|opportunities", re.IGNORECASE
)


class ReplyDraft(NamedTuple):
    advice: Advice
    reply: str  # Markdown


class QueueItem(NamedTuple):
    thread: WaitingThread
    draft: ReplyDraft | None

    def to_json(self) -> Json:
        names = ("url", "title", "source", "created_at", "replies")
        facts = {name: getattr(self.thread, name) for name in names}
        facts["private"] = bool(self.thread.private)
        if not self.draft:
            return facts | dict.fromkeys(("error", "answered_in", "chance", "fix", "reply"))
        advice, reply = self.draft
        return facts | {
            "error": advice.asked,
            "answered_in": advice.threads[0],
            "chance": advice.chance,
            "fix": fix_json(advice),
            "reply": reply,
        }


class Queue(NamedTuple):
    items: list[QueueItem]  # those with a draft first, and then the newest
    looked_up: int
    dismissed: int
    period: Period

    @property
    def drafted(self) -> int:
        return sum(bool(item.draft) for item in self.items)

    @property
    def summary(self) -> str:
        waiting = len(self.items)
        threads = counted(waiting, "thread") if waiting else "No thread"
        when = f" from {self.period.label}" if self.period.start else ""
        ready = f", and a reply is drafted for {self.drafted or 'none'}" * bool(waiting)
        among = f" of the newest {self.looked_up:,}" * (self.looked_up < waiting)
        dismissed = f" Dismissed: {self.dismissed:,}." * bool(self.dismissed)
        return f"{threads}{when} {'are' if waiting > 1 else 'is'} waiting{ready}{among}.{dismissed}"


def waiting_threads(conn: sqlite3.Connection, source: str, period: Period) -> list[WaitingThread]:
    """`source` chooses who is waiting. Their answers may come from any source."""
    source_ids = sources_called(conn, source) if source else []
    threads = load_waiting_threads(conn, source_ids, period.start, period.end)
    return [
        thread
        for thread in threads
        if not (_SOLVED_TITLE.search(thread.title) or _ANNOUNCEMENTS.fullmatch(thread.category))
        and not (thread.replies and _asker_says_solved(conn, thread.thread_id))
    ]


def _asker_says_solved(conn: sqlite3.Connection, thread_id: int) -> bool:
    """An asker who does not say how leaves no fix, and yet waits no longer."""
    thread = load_thread(conn, thread_id)
    if all(post.author != thread.posts[0].author for post in thread.posts[1:]):
        return False
    conversation = Conversation(thread, [ReadPost(p, blocks_of(p), ()) for p in thread.posts], {})
    conversation.classify(shipped_model().roles)
    own = [turn.roles for turn in conversation.replies if turn.by_opener]
    return any(last.ended > LIKELY for last in own[-1:])


def queue_of(
    conn: sqlite3.Connection,
    threads: Sequence[WaitingThread],
    period: Period,
    draft: Callable[[str], ReplyDraft | None],
    most_lookups: int | None = None,
    progress: Progress = quietly,
) -> Queue:
    """`draft` is given a thread's address. A thread that has had its draft no longer waits."""
    waiting = [thread for thread in threads if not thread.is_dismissed]
    looked_up, items = waiting[:most_lookups], []
    for done, thread in enumerate(looked_up):
        progress("Drafting replies", done, len(looked_up))
        found = draft(thread.url)
        if not (found and _was_told(conn, thread, found.advice)):
            items.append(QueueItem(thread, found))
    items.sort(key=lambda item: not item.draft)
    older = [QueueItem(thread, None) for thread in waiting[len(looked_up) :]]
    return Queue(items + older, len(items), len(threads) - len(waiting), period)


def draft_for(known: KnowledgeBase, url: str) -> ReplyDraft | None:
    # Most threads get none, and cleaning an answer takes longer than finding it.
    if not any(map(may_be_posted, known.similar_to_thread(url).advice)):
        return None
    answer = known.similar_to_thread(url, public=True)
    advice = sure_advice(answer)
    return ReplyDraft(advice, draft_reply(answer)) if advice else None


def _was_told(conn: sqlite3.Connection, thread: WaitingThread, advice: Advice) -> bool:
    """Whether the reply was posted already. Its words tell, since few sources name their staff."""
    signs = filter(None, (advice.url, LAST_SENTENCE))
    return any(has_reply_saying(conn, thread.thread_id, words) for words in signs)
