"""Loading scikit-learn on another core, from the moment that a command starts.

That takes longer than all else in a small update. So a second process does it meanwhile, and
counts the terms of one job. This module imports nothing large, so as to start it at once.
"""

import gc
import os
import pickle
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from subprocess import DEVNULL, PIPE, Popen
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from knownfix.search.index.counting import ThreadText
    from knownfix.search.index.segment import Segment

_counter: ContextVar[Popen[bytes] | None] = ContextVar("counter", default=None)


@contextmanager
def head_start() -> Iterator[None]:
    """Have a process get ready for the first `count_terms` inside, if there is a core for it."""
    if os.cpu_count() == 1 or os.environ.get("LOKY_MAX_CPU_COUNT") == "1":
        yield
        return
    command = [sys.executable, "-P", "-m", __name__]
    same_modules = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=same_modules) as process:
        token = _counter.set(process)
        try:
            yield
        finally:
            _counter.reset(token)
            process.kill()


def count_terms(texts: Sequence["ThreadText"]) -> "Segment":
    """As `counting.count_terms`, in the process with a head start if that is still waiting."""
    from knownfix.search.index import counting

    if (process := _counter.get()) and process.poll() is None:
        output, _ = process.communicate(pickle.dumps(texts))
        if process.returncode == 0:
            segment: Segment = pickle.loads(output)
            return segment
    return counting.count_terms(texts)


def _count_one_job() -> None:
    gc.disable()
    count_terms([])  # which imports all that it needs
    pickle.dump(count_terms(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
    sys.stdout.flush()
    os._exit(0)  # the command is waiting, and unloading scikit-learn takes a while


if __name__ == "__main__":
    _count_one_job()
