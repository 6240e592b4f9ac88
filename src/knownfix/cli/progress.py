"""Progress on standard error: one line that changes in a terminal, a line now and then in a log."""

import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from knownfix.cli.terminal import plain, warn
from knownfix.model.progress import Progress

_BAR_WIDTH = 24
_SECONDS_IN_TERMINAL = 0.2
_SECONDS_IN_LOG = 5.0


@contextmanager
def progress_shown() -> Iterator[Progress]:
    """Show the progress of work that lasts. Quick work shows none."""
    in_terminal = sys.stderr.isatty()
    pause = _SECONDS_IN_TERMINAL if in_terminal else _SECONDS_IN_LOG
    due = time.monotonic() + pause

    def show(task: str, done: int, total: int | None) -> None:
        nonlocal due
        if time.monotonic() < due:
            return
        due = time.monotonic() + pause
        amount = f"{done:,} of {total:,}" if total else f"{done:,}"
        if in_terminal:
            overwrite(f"{plain(task)} {_bar(done / total) if total else ''}{amount}")
        else:
            warn(f"{task}: {amount}")

    try:
        yield show
    finally:
        if in_terminal:
            overwrite("")


def _bar(share: float) -> str:
    return f"[{'=' * round(min(share, 1) * _BAR_WIDTH):{_BAR_WIDTH}}] "


def overwrite(line: str) -> None:
    """Replace the terminal's current line."""
    sys.stderr.write(f"\r\x1b[K{line[: shutil.get_terminal_size().columns - 1]}")
    sys.stderr.flush()
