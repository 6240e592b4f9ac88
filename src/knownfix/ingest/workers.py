"""How our processes are set up: the command's own, and the workers that it starts."""

import gc
import os
import signal
import threading
import time

_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def collect_garbage_seldom() -> None:
    """We make many objects and few cycles, so Python's usual pace finds nothing, slowly."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


def keep_numpy_to_one_thread() -> None:
    """On import it would start a thread for each core, which takes longer than a lookup."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    collect_garbage_seldom()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
