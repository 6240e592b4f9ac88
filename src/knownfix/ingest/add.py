"""Adding files to the database: read, store, then index."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from sqlite_utils import Database

from knownfix.ingest.derive import refresh
from knownfix.model.progress import Progress, quietly
from knownfix.model.thread import Record
from knownfix.sources.document import Item, PassedOver, Problem
from knownfix.sources.files import read_paths
from knownfix.store.outcomes import Outcome, Outcomes
from knownfix.store.saving import save_all

_RECORDS_PER_TRANSACTION = 2000


@dataclass(slots=True)
class AddCounts:
    """What became of the things that were read."""

    outcomes: Counter[Outcome]
    passed_over: int = 0
    problems: int = 0


def add_files(
    db: Database,
    paths: Sequence[Path],
    *,
    site: str | None = None,
    progress: Progress = quietly,
    report: Callable[[Problem], None] = lambda problem: None,
) -> AddCounts:
    """Store all that can be read from these files and folders, and make it searchable."""
    outcomes = Outcomes()
    tally = AddCounts(outcomes.counts)
    findings = read_paths(
        paths, site, lambda done, size: progress("Reading kB", done >> 10, size >> 10)
    )
    for records in _batches(findings, tally, report):
        with db.atomic():
            save_all(db, records, outcomes=outcomes)
    refresh(db, progress)
    return tally


def _batches(
    findings: Iterable[Item], tally: AddCounts, report: Callable[[Problem], None]
) -> Iterator[list[Record]]:
    records: list[Record] = []
    omissions: set[str] = set()
    for finding in findings:
        if isinstance(finding, Problem):
            tally.problems += 1
            if finding.reason not in omissions:
                report(finding)
            if finding.is_omission:
                omissions.add(finding.reason)
        elif isinstance(finding, PassedOver):
            tally.passed_over += 1
        else:
            records.append(finding)
        if len(records) == _RECORDS_PER_TRANSACTION:
            yield records
            records = []
    yield records
