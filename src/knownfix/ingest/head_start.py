"""Loading scikit-learn on another core, from the moment that a command starts.

That takes longer than all else in a small update. So a second process does it meanwhile, and
counts the terms of one job. This module imports nothing large, so as to start it at once.
"""

import gc
import os
import pickle
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from subprocess import DEVNULL, PIPE, Popen
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from knownfix.search.index.counting import ThreadText
    from knownfix.search.index.segment import Segment

# A command that needs no count this soon is no small update, and the memory is better freed.
_PATIENCE_SECONDS = 20
_RESULT_MARK = b"\0"  # Python may print something of its own as it starts

_counter: ContextVar[Popen[bytes] | None] = ContextVar("counter", default=None)


@contextmanager
def head_start() -> Iterator[None]:
    """Have a process get ready for the first `count_where_ready` inside."""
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


def count_where_ready(texts: Sequence["ThreadText"]) -> "Segment":
    """`count_terms`, in the process with a head start if that is still waiting."""
    from knownfix.search.index.counting import count_terms

    if (process := _counter.get()) and process.poll() is None:
        output, _ = process.communicate(pickle.dumps(texts))
        if process.returncode == 0:
            segment: Segment = pickle.loads(output.partition(_RESULT_MARK)[2])
            return segment
    return count_terms(texts)


def _count_one_job() -> None:
    from knownfix.search.index.counting import count_terms

    gc.disable()
    impatience = threading.Timer(_PATIENCE_SECONDS, os._exit, [1])
    impatience.daemon = True
    impatience.start()
    count_terms([])  # which imports all that it needs
    segment = count_terms(pickle.load(sys.stdin.buffer))
    sys.stdout.buffer.write(_RESULT_MARK + pickle.dumps(segment))
    sys.stdout.flush()
    os._exit(0)  # the command is waiting, and unloading scikit-learn takes a while


if __name__ == "__main__":
    _count_one_job()
