"""Time and memory of the real command, taken from outside."""

import os
import subprocess
import sys
import time
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    peak_mb: int  # of the largest process, workers included


def knownfix(*arguments: object) -> Cost:
    """Run `knownfix`, discarding its output, and stop the benchmark if it fails."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "knownfix", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        sys.exit(f"knownfix {arguments[0]} exited with {process.returncode}")
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return Cost(time.perf_counter() - started, usage.ru_maxrss * bytes_per_unit >> 20)
