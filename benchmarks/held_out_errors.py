"""Measure the error model on communities and CI projects that were left out of its fit.

    python benchmarks/held_out_errors.py rust.db go.db --cases pick-rust.jsonl.xz --logs ci.jsonl.xz

Case files hold JSON lines, and are named KIND-COMMUNITY, after a database. A case with an `answer`
is a hit if the first error has 30 letters of it, or most of a short one; a case without one
should give no error. A log has `project`, `log` and `reason`.
"""

import argparse
import json
import lzma
import re
from difflib import SequenceMatcher
from pathlib import Path

from knownfix.cli.options import reading
from knownfix.evaluation.error_labels import label_logs, mine_threads
from knownfix.evaluation.fit_errors import held_out_models, measure
from knownfix.extract.errors import candidates_in_log
from knownfix.store.threads import load_thread, thread_ids


def rows(path):
    with (lzma.open if path.suffix == ".xz" else open)(path, "rb") as lines:
        yield from map(json.loads, lines)


def labels_of(database):
    with reading(database) as conn:
        return mine_threads(load_thread(conn, thread) for thread in [*thread_ids(conn)])


def quotes(line, answer):
    line, answer = (re.sub(r"[^A-Za-z0-9]", "", text) for text in (line, answer))
    shared = SequenceMatcher(None, line[:2000], answer, autojunk=False).find_longest_match().size
    return shared >= min(30, 0.6 * len(answer))


def show(name, cases, model):
    found = [candidates_in_log([case["text"]]).errors(model) for case in cases]
    if "answer" not in cases[0]:
        print(f"{name}: an error in {sum(map(bool, found))} of {len(cases)}")
        return
    hits = [
        [quotes(error.line, case["answer"]) for error in errors[:3]]
        for case, errors in zip(cases, found, strict=True)
    ]
    first, three = (sum(any(hit[:count]) for hit in hits) for count in (1, 3))
    print(f"{name}: first in {first}, among three in {three}, of {len(cases)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("databases", nargs="+", type=Path)
    parser.add_argument("--cases", nargs="*", type=Path, default=[])
    parser.add_argument("--logs", nargs="*", type=Path, default=[])
    args = parser.parse_args()
    communities = {database.stem: labels_of(database) for database in args.databases}
    logs = (row for path in args.logs for row in rows(path))
    projects = label_logs((row["project"], row["log"], row["reason"]) for row in logs)
    models = held_out_models(communities, projects)
    for path in args.cases:
        name = path.name.partition(".")[0]
        show(name, [*rows(path)], models[name.partition("-")[2]])
    if projects:
        print("logs:", measure(projects, models))


if __name__ == "__main__":
    main()
