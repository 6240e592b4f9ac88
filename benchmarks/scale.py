"""Build, search and update databases of several sizes, grown from any corpus.

python benchmarks/scale.py issues.jsonl.xz --threads 50000 1000000
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from commands import knownfix
from joblib import Parallel, delayed

from corpus import Seed, read_seeds, write_corpus
from knownfix import KnowledgeBase
from knownfix.extract.errors import find_errors
from knownfix.ingest.bundle import EXAMPLES_SITE, bundled

_PASTES = 300
_ROUNDS = 3
_UPDATE = 20


def prepare(paths: Sequence[Path], site: str, sizes: Sequence[int], folder: Path) -> list[str]:
    """Write a corpus of each size and a small update, and return errors to look up."""
    seeds = read_seeds(paths, site)
    if not seeds:
        raise SystemExit("The corpus holds no thread.")
    for size in sizes:
        write_corpus(seeds, size, folder / f"{size}.jsonl")
    update = folder / "update.jsonl"
    write_corpus(seeds, _UPDATE, update)
    update.write_text(update.read_text("utf-8").replace("/copy/", "/update/"), "utf-8")
    return _pastes(seeds)


def measure(size: int, pastes: Sequence[str], folder: Path) -> dict[str, float]:
    db = folder / f"{size}.db"
    build = knownfix("add", folder / f"{size}.jsonl", "--db", db)
    cold = [knownfix("similar", "--db", db, "--", paste).seconds for paste in pastes[:9]]
    return {
        "build s": build.seconds,
        "peak MB": build.peak_mb,
        "file MB": db.stat().st_size >> 20,
        "warm ms": warm_ms(db, pastes, fixed=False),
        "fixed ms": warm_ms(db, pastes, fixed=True),
        "cold ms": 1000 * statistics.median(cold),
        "update s": knownfix("add", folder / "update.jsonl", "--db", db).seconds,
    }


def warm_ms(db: Path, pastes: Sequence[str], *, fixed: bool) -> float:
    """The mean time of a lookup, in the median round."""
    rounds = []
    with KnowledgeBase(db) as known:
        for _ in range(_ROUNDS):
            started = time.perf_counter()
            for paste in pastes:
                known.similar(paste, limit=10, fixed=fixed)
            rounds.append(time.perf_counter() - started)
    return 1000 * statistics.median(rounds) / len(pastes)


def _pastes(seeds: Sequence[Seed]) -> list[str]:
    found = (find_errors(seed.texts[1]) for seed in seeds)
    pastes = list(islice((errors[0].context for errors in found if errors), _PASTES))
    return pastes or [seed.texts[0] for seed in seeds[:_PASTES]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="*", type=Path, default=[bundled("corpus/examples")])
    parser.add_argument("--site", default=EXAMPLES_SITE, help="as for `knownfix add`")
    parser.add_argument("--threads", nargs="+", type=int, default=[50_000, 1_000_000])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # In another process, since a child's peak memory counts that of its parent at the start.
        job = delayed(prepare)(options.corpus, options.site, options.threads, folder)
        [pastes] = Parallel(n_jobs=2)([job])
        first: dict[str, float] = {}
        for size in options.threads:
            figures = measure(size, pastes, folder)
            first = first or figures
            cells = (
                f"{name} {x:.1f} (x{x / (first[name] or 1):.1f})" for name, x in figures.items()
            )
            print(f"{size:>9,} threads:", "  ".join(cells), flush=True)


if __name__ == "__main__":
    main()
