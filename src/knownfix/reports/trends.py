"""Errors that are new or rising, and errors that came back after their fix."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import sqrt

from knownfix.extract.versions import compare, project_of
from knownfix.model.note import Note
from knownfix.reports.groups import ErrorGroup, by_family, by_signature, grouped
from knownfix.reports.periods import Period
from knownfix.store.queries.reports import ErrorThread

# In standard deviations of the difference between two counts: 0 to 3 is a rise, as is 4 to 10.
_LEAST_RISE = 1.5


def rising(
    threads: Sequence[ErrorThread], notes: Mapping[str, Note], period: Period, before: Period
) -> list[ErrorGroup]:
    """The clearest rise first. An error that nobody had before needs only two threads."""
    earlier = Counter(by_family(thread) for thread in threads if before.holds(thread.created_at))
    old = {by_family(thread) for thread in threads if thread.created_at < period.start}
    rises = []
    for group in grouped((t for t in threads if period.holds(t.created_at)), notes):
        key, count = group.key, len(group.threads)
        rise = (count - earlier[key]) / sqrt(count + earlier[key])
        if rise >= _LEAST_RISE or (count > 1 and key not in old):
            remark = f"up from {earlier[key]:,}" if key in old else "new"
            rises.append((rise, replace(group, remark=remark)))
    return [group for _, group in sorted(rises, key=lambda pair: -pair[0])]


def returned(
    threads: Sequence[ErrorThread], notes: Mapping[str, Note], period: Period
) -> list[ErrorGroup]:
    """Only the threads whose version should have the fix count toward each row."""
    released = defaultdict(list)
    for thread in threads:
        if thread.fixed_in:
            released[thread.source, thread.signature].append(thread)
    releases = {}
    for thread in threads:
        if period.holds(thread.created_at):
            fixed = released.get((thread.source, thread.signature), [])
            if release := _release_that_failed(thread, fixed, notes.get(thread.note)):
                releases[thread] = release
    return [
        replace(group, remark=f"fixed in {releases[newest]}, reported on {newest.version}")
        for group in grouped(releases, notes, by_signature)
        for newest in group.threads[:1]
    ]


def _release_that_failed(
    thread: ErrorThread, fixed: Sequence[ErrorThread], note: Note | None
) -> str:
    """The release of the latest earlier fix for this very error, if the asker had it already."""
    if not thread.version or thread.version_of != project_of(thread.source):
        return ""
    earlier = [
        other
        for other in fixed
        if max(other.created_at, other.fixed_at) < thread.created_at
        and other.fix_url != thread.fix_url
    ]
    latest = max(earlier, key=lambda other: other.fixed_at, default=None)
    release = (note and note.fixed_in) or (latest.fixed_in if latest else "")
    return release if compare(thread.version, release) in ("installed", "long_installed") else ""
