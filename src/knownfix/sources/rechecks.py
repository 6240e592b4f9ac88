"""Reading stored threads again, in turn, since no site lists its edits and deletions."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence

from knownfix.sources.fetching import Batch, Job

# A sixth each night comes round within a week, even while a source grows.
_NIGHTS = 6
_MOST_IN_A_RUN = 3_000
_FEWEST_THREADS = 30
FEWEST_PERIODS = 3  # of a mail archive, each of which may be a large download
# A further run within this time takes only the fewest, so that an hourly sync stays cheap.
_REST_SECONDS = 16 * 60 * 60
_LAST_NAME, _LAST_SHARE = "recheck after", "recheck time"


def recheck_in_turn(
    job: Job,
    names: Iterable[str],
    recheck: Callable[[Sequence[str]], Iterable[Batch]],
    *,
    fewest: int = _FEWEST_THREADS,
    together: int = 1,
    may_go_on: Callable[[], bool] = lambda: True,
) -> Iterator[Batch]:
    """Give `recheck` this run's share of these memos' names, `together` at a time."""
    last = job.memory.get(_LAST_NAME, "")
    queue = sorted(names, key=lambda name: (name <= last, name))
    if not queue:
        return
    share = fewest
    if abs(time.time() - job.memory.get(_LAST_SHARE, 0)) > _REST_SECONDS:
        share = min(max(math.ceil(len(queue) / _NIGHTS), share), _MOST_IN_A_RUN)
        yield Batch(remember={_LAST_SHARE: time.time()})
    chosen = [name for name in queue[:share] if name not in job.fresh]
    for start in range(0, len(chosen), together):
        if not may_go_on():
            return
        group = chosen[start : start + together]
        yield from recheck(group)
        yield Batch(remember={_LAST_NAME: group[-1]})
    yield Batch(remember={_LAST_NAME: queue[:share][-1]})
