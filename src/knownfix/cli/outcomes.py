"""What became of the threads of an `add` or a `sync`, in words."""

from collections import Counter
from collections.abc import Sequence

from knownfix.cli.terminal import warn
from knownfix.model.wording import counted
from knownfix.store.save import Outcome

_MOST_WARNINGS = 20


def clauses_for(outcomes: Counter[Outcome], *wanted: Outcome) -> list[str]:
    """A clause for each of the wanted outcomes that happened."""
    clauses: dict[Outcome, str] = {
        "added": f"added {counted(outcomes['added'], 'thread')}",
        "updated": f"updated {outcomes['updated']:,}",
        "unchanged": f"found {outcomes['unchanged']:,} unchanged",
        "deleted": f"deleted {outcomes['deleted']:,}",
        "removed": f"left out {outcomes['removed']:,} that you removed",
        "link": f"noted {counted(outcomes['link'], 'link')} to merged fixes",
    }
    return [clauses[outcome] for outcome in wanted if outcomes[outcome]]


def show_warnings(warnings: Sequence[str]) -> None:
    for warning in warnings[:_MOST_WARNINGS]:
        warn(warning)
    if more := warnings[_MOST_WARNINGS:]:
        warn(f"… and {counted(len(more), 'more warning')} of this kind.")
