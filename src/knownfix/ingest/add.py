"""Add files to the database: read, store, then index."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sqlite_utils import Database

from knownfix.ingest.derive import refresh
from knownfix.ingest.notes import NoteChange, store_notes
from knownfix.model.note import NoteFile
from knownfix.model.progress import Progress, quietly
from knownfix.model.thread import Record
from knownfix.sources.document import Item, Manual, Notice, PassedOver, Problem, Replies
from knownfix.sources.files import read_paths
from knownfix.store.save import Outcome, Outcomes, as_piece, delete_thread, save_all
from knownfix.store.threads import delete_if_empty, keys_from, was_removed

Report = Callable[[Problem | Notice], None]

_RECORDS_PER_TRANSACTION = 2000
_NO_THREAD = "comments on an issue that is not stored; add the issues too"


@dataclass(slots=True)
class AddCounts:
    """What became of the things that were read."""

    outcomes: Counter[Outcome]
    warnings: list[str]
    passed_over: int = 0
    problems: int = 0
    notes: list[NoteChange] = field(default_factory=list)
    sections: Counter[Outcome] = field(default_factory=Counter)  # of documentation


def add_files(
    db: Database,
    paths: Sequence[Path],
    *,
    site: str | None = None,
    progress: Progress = quietly,
    report: Report = lambda remark: None,
) -> AddCounts:
    """Store all that can be read from these files and folders, and make it searchable."""
    intake = _Intake(db, report)
    for item in read_paths(paths, site, progress):
        intake.take(item)
        if intake.is_full:
            intake.commit()
    intake.commit()
    intake.commit_notes()
    sources = intake.commit_manuals()
    refresh(db, progress)
    with db.atomic():
        for source in sources:
            delete_if_empty(db.conn, source)
    return intake.counts


class _Intake:
    """Stores records many to a transaction, and counts all else."""

    def __init__(self, db: Database, report: Report) -> None:
        self._db = db
        self._report = report
        self._outcomes = Outcomes()
        self._records: list[Record] = []
        self._replies: list[Replies] = []
        self._notes: list[NoteFile] = []
        self._manuals: list[Manual] = []
        self._omissions: set[str] = set()
        self.counts = AddCounts(self._outcomes.counts, self._outcomes.warnings)

    def take(self, item: Item) -> None:
        match item:
            case Problem():
                self._note(item)
            case Notice():
                self._report(item)
            case PassedOver():
                self.counts.passed_over += 1
            case Replies():
                self._replies.append(item)
            case NoteFile():
                self._notes.append(item)
            case Manual():
                self._manuals.append(item)
            case _:
                self._records.append(item)

    @property
    def is_full(self) -> bool:
        return len(self._records) + len(self._replies) == _RECORDS_PER_TRANSACTION

    def commit(self) -> None:
        with self._db.atomic():
            save_all(self._db, self._records, outcomes=self._outcomes)
            for replies in self._replies:
                if piece := as_piece(self._db.conn, replies.thread_key, replies.posts):
                    save_all(self._db, [piece], outcomes=self._outcomes)
                elif not was_removed(self._db.conn, replies.thread_key):
                    self._note(Problem(replies.where, _NO_THREAD, is_omission=True))
        self._records, self._replies = [], []

    def commit_notes(self) -> None:
        with self._db.atomic():
            self.counts.notes, refused = store_notes(self._db.conn, self._notes)
        for problem in refused:
            self._note(problem)

    def commit_manuals(self) -> set[str]:
        """Store the sections, and delete those that are gone. Returns the sources touched."""
        db = self._db
        sections = {one.key: one for manual in self._manuals for one in manual.sections}
        replaced = {place for manual in self._manuals for place in manual.replaces}
        with db.atomic():
            self.counts.sections = save_all(db, [*sections.values()], current=True)
            for source, prefix in replaced:
                for key, thread_id in keys_from(db.conn, source, prefix).items():
                    if key not in sections:
                        delete_thread(db, thread_id)
                        self.counts.sections["deleted"] += 1
        return {source for source, _ in replaced}

    def _note(self, problem: Problem) -> None:
        self.counts.problems += 1
        if problem.reason not in self._omissions:
            self._report(problem)
        if problem.is_omission:
            self._omissions.add(problem.reason)
