"""A wait that shows how long it has left: each second in a terminal, now and then in a log."""

import math
import sys
import time

from knownfix.cli.progress import overwrite
from knownfix.cli.terminal import plain, warn

_SECONDS_IN_LOG = 300


def count_down(seconds: float, reason: str) -> None:
    in_terminal = sys.stderr.isatty()
    show = overwrite if in_terminal else warn
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        minutes, rest = divmod(math.ceil(left), 60)
        show(f"Waiting {f'{minutes} min ' if minutes else ''}{rest} s ({plain(reason)})")
        time.sleep(min(left, 1 if in_terminal else _SECONDS_IN_LOG))
    clear_line()


def clear_line() -> None:
    if sys.stderr.isatty():
        overwrite("")
