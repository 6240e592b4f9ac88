"""Run the real command for a benchmark, and take its time and memory from outside."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import httpx

KNOWNFIX = [sys.executable, "-m", "knownfix"]


class Cost(NamedTuple):
    seconds: float
    peak_mb: int  # of the largest process, workers included


def knownfix(*arguments: object, quiet: bool = False) -> Cost:
    """Run `knownfix`, discarding its output, and stop the benchmark if it fails."""
    started, command = time.perf_counter(), [*KNOWNFIX, *map(str, arguments)]
    messages = subprocess.DEVNULL if quiet else None
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=messages) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        sys.exit(f"knownfix {arguments[0]} exited with {process.returncode}")
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return Cost(time.perf_counter() - started, usage.ru_maxrss * bytes_per_unit >> 20)


@contextmanager
def served(*arguments: object) -> Iterator[str]:
    """The address of `knownfix serve` on a free port of loopback, once it answers."""
    command = [*KNOWNFIX, "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = process.stderr.readline()
            if not (address := re.search(r"http://\S+", said)):
                sys.exit(said)
            httpx.get(address[0], timeout=None, trust_env=False)
            yield address[0]
        finally:
            process.terminate()
