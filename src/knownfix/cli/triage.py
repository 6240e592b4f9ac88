"""`knownfix triage`."""

import typer

from knownfix.cli.databases import reading
from knownfix.cli.formats import chosen_format
from knownfix.cli.options import (
    DatabaseOption,
    FormatOption,
    JsonOption,
    PeriodOption,
    SourceOption,
)
from knownfix.cli.screen import clipped, width
from knownfix.cli.terminal import NOTHING_FOUND, say, say_json, styled, warn
from knownfix.knowledge_base import KnowledgeBase
from knownfix.maintain.periods import period_called
from knownfix.maintain.triage import (
    DEFAULT_PERIOD,
    ReplyDraft,
    drafts_for,
    summary,
    waiting_threads,
)
from knownfix.markup.output import code, link
from knownfix.model.wording import PRIVATE, counted
from knownfix.privacy import Privacy
from knownfix.store.connection import file_of


def triage(
    source: SourceOption = "",
    period: PeriodOption = DEFAULT_PERIOD,
    form: FormatOption = None,
    wants_json: JsonOption = False,
    db: DatabaseOption = None,
) -> None:
    """Draft replies to the unanswered threads whose answer is known. Nothing is posted.

    knownfix triage --period week
    """
    chosen, covered = chosen_format(form, wants_json), period_called(period)
    drafted = 0
    with reading(db) as conn, KnowledgeBase(file_of(conn)) as known:
        waiting = waiting_threads(conn, source, covered)
        if chosen == "markdown":  # a list to hand around
            waiting = [thread for thread in waiting if not thread.private]
        for draft in drafts_for(waiting, known, conn):
            _show(draft, chosen, Privacy(conn))
            drafted += 1
    warn(summary(len(waiting), drafted, covered))
    if not drafted:
        raise typer.Exit(NOTHING_FOUND)


def _show(draft: ReplyDraft, form: str, privacy: Privacy) -> None:
    thread = draft.thread
    if form == "json":
        say_json(draft.to_json())
        return
    if form == "markdown":
        thread = privacy.public(thread, thread.source)
        say(f"## {link(code(thread.title) or 'Untitled', thread.url)}")
    else:
        replies = counted(thread.replies, "reply", "replies")
        facts = (PRIVATE * thread.private, thread.url, thread.created_at[:10], replies)
        say(styled(clipped(f"── {thread.title}", width()), "bold", "blue"))
        say(styled(" · ".join(filter(None, facts)), "dim"))
    # Neither indented nor wrapped, so that it can be copied as it stands.
    say(f"\n{draft.reply}\n")
