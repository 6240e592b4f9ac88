"""Walking a HyperKitty (Mailman 3) archive, which exports any span of days as an mbox."""

import re
from collections.abc import Generator, Iterator
from datetime import UTC, date, datetime, timedelta

from knownfix.http.response import RefusedError, Response, UnavailableError
from knownfix.sources.fetching import Batch, Job
from knownfix.sources.mail.downloads import LARGEST_DOWNLOAD, mails_in, threads_of
from knownfix.sources.mail.lists import HYPERKITTY_LIST

# Exports go by a mail's own date, and a moderator may let it through days later.
OVERLAP = timedelta(days=14)

_DAWN = date(1970, 1, 1)
_SHORTEST_SPAN = timedelta(days=7)
_ONE_THREAD = re.compile(r"/(thread|message)/(\w+)")


class ExportRefusedError(RefusedError):
    wording = (
        "{host} refused to export this list, with {summary}: it is private, or exports are"
        " switched off. Ask the list's owner for an mbox, and add that file."
    )


def serves(address: str) -> bool:
    """An export whose address already says what it holds is a plain file."""
    return bool(HYPERKITTY_LIST.fullmatch(address)) and not (
        "/export/" in address and "?" in address
    )


def fetch(job: Job) -> Iterator[Batch]:
    if one := _ONE_THREAD.search(job.address):
        yield from _export(job, f"{one[1]}={one[2]}")
        return
    next_year = date(datetime.now(UTC).year + 1, 1, 1) + OVERLAP
    if job.full or "reached" not in job.memory:
        yield from _go_back(job, next_year)
        return
    newest = date.fromisoformat(job.memory.get("newest") or job.memory["reached"])
    if latest := (yield from _export_days(job, newest - OVERLAP, next_year)):
        yield Batch(remember=_newest(job, latest))
    yield from _go_back(job, date.fromisoformat(job.memory["reached"]))


def _go_back(job: Job, end: date) -> Iterator[Batch]:
    """A year at a time, so that no export is huge. After a silent year, all that is left."""
    floor = max(date.fromisoformat(job.since[:10]), _DAWN) if job.since else _DAWN
    latest = "unknown"
    while end > floor:
        start = max(date((end - OVERLAP - timedelta(days=1)).year, 1, 1), floor)
        start = start if latest else floor
        latest = yield from _export_days(job, start, end)
        reached = min(start.isoformat(), job.memory.get("reached", "9999"))
        yield Batch(remember={"reached": reached, **_newest(job, latest)})
        end = start


def _newest(job: Job, latest: str) -> dict[str, str]:
    today = datetime.now(UTC).date().isoformat()
    return {"newest": max(min(latest, today), job.memory.get("newest", ""))}


def _export_days(job: Job, start: date, end: date) -> Generator[Batch, None, str]:
    """A busy list's export can be too large, or outlast the server's patience: then halve it."""
    try:
        return (yield from _export(job, f"start={start}&end={end}"))
    except UnavailableError:
        if end - start <= _SHORTEST_SPAN:
            raise
    middle = start + (end - start) / 2
    later = yield from _export_days(job, middle, end)
    earlier = yield from _export_days(job, start, middle)
    return later or earlier


def _export(job: Job, query: str) -> Generator[Batch, None, str]:
    """Yield an export's threads, and return the day of its latest mail."""
    mails, problems = mails_in(_download(job, query))
    threads = threads_of(job, mails)
    yield from (Batch(records=pieces) for pieces in threads)
    if problems:
        yield Batch(problems=problems)
    return max((piece.updated_at[:10] for pieces in threads for piece in pieces), default="")


def _download(job: Job, query: str) -> Response:
    archive = HYPERKITTY_LIST.fullmatch(job.address)
    assert archive is not None
    file = f"{archive[1]}/export/{archive[2]}@{archive[3]}.mbox.gz"
    url = job.address if "/export/" in job.address else file
    try:
        return job.http.get(f"{url}?{query}", max_bytes=LARGEST_DOWNLOAD)
    except RefusedError as refusal:
        if type(refusal) is RefusedError and refusal.response.status in (400, 403):
            raise ExportRefusedError(refusal.response) from None
        raise
