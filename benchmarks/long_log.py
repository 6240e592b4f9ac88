"""Look up logs of growing length, to show time in proportion and memory that stays flat.

python benchmarks/long_log.py --megabytes 10 100
"""

import argparse
import random
import tempfile
from pathlib import Path

from commands import knownfix

from knownfix.ingest.bundle import examples_database

_NOISE = "{stamp} [{n}/9000] Building CXX object src/CMakeFiles/core.dir/unit_{n}.cpp.o\n"
_HARMLESS = "{stamp} probe_{n}.c:4:10: fatal error: feature_{n}.h: No such file or directory\n"
_CAUSE = "OSError: [Errno 28] No space left on device\n"
_LINES_PER_ERROR = 200


def write_log(path: Path, megabytes: int) -> None:
    """A build log with a different harmless error now and then, and its cause at the end."""
    dice, written = random.Random(0), 0
    with path.open("w", encoding="utf-8") as log:
        while written < megabytes * 1_000_000:
            line = _NOISE if dice.randrange(_LINES_PER_ERROR) else _HARMLESS
            written += log.write(line.format(stamp="2026-03-02T09:00:00.0000000Z", n=written))
        log.write(_CAUSE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", nargs="+", type=int, default=[10, 100])
    sizes = parser.parse_args().megabytes
    db = examples_database()
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "build.log")
        for megabytes in sizes:
            write_log(log, megabytes)
            cost = knownfix("similar", "--file", log, "--db", db)
            print(f"{megabytes:>5} MB: {cost.seconds:.1f} s, peak {cost.peak_mb} MB", flush=True)


if __name__ == "__main__":
    main()
