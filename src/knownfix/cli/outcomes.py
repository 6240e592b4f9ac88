"""What became of the threads of an `add` or a `sync`, in words."""

from collections import Counter

from knownfix.model.wording import counted
from knownfix.store.outcomes import Outcome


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
