"""Score fix inference on accepted answers that its weights were not fitted on.

python benchmarks/cross_validation.py index/knownfix.db
"""

import argparse
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path

from knownfix.evaluation.cases import Case, cases_in
from knownfix.evaluation.fit import Lesson, fit, lessons_of
from knownfix.evaluation.fixes import score
from knownfix.store.connection import readable
from knownfix.store.loading import answered_threads

_FOLDS = 5
_MEASURES = "top1", "sure_share", "sure_right", "sure_unsolved"


def validate(
    cases: Sequence[Case], lessons: Sequence[list[Lesson]], fold_of: Callable[[int], Hashable]
) -> None:
    """Score each case with weights fitted on all the other folds, and print a row a source."""
    folds = [fold_of(index) for index in range(len(cases))]
    models = {
        held_out: fit(
            [
                one
                for fold, some in zip(folds, lessons, strict=True)
                if fold != held_out
                for one in some
            ]
        )
        for held_out in set(folds)
    }
    for source in sorted({case.thread.source.name for case in cases}):
        figures = score(
            [
                (case, models[fold])
                for case, fold in zip(cases, folds, strict=True)
                if case.thread.source.name == source and case.has_rivals
            ]
        )
        cells = (f"{name} {getattr(figures, name):.3f}" for name in _MEASURES)
        print(f"  {source:24} cases {figures.cases:5}", *cells, sep="  ", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("db", type=Path, help="a database with accepted answers")
    with readable(parser.parse_args().db) as conn:
        cases = list(cases_in(answered_threads(conn)))
    lessons = [list(lessons_of(case)) for case in cases]
    print(f"{_FOLDS} folds of threads")
    validate(cases, lessons, lambda index: index % _FOLDS)
    if len({case.thread.source.name for case in cases}) > 1:
        print("Each source left out of the fit")
        validate(cases, lessons, lambda index: cases[index].thread.source.name)


if __name__ == "__main__":
    main()
