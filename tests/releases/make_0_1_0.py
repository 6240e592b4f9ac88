"""How `0.1.0.db.xz` was made. It needs that release, so it is no part of the tests.

git worktree add old ad23375
PYTHONPATH=old/src:old/tests python tests/releases/make_0_1_0.py old/corpus/examples
"""

import lzma
import subprocess
import sys
import tempfile
from pathlib import Path

from support.discourse_site import Forum
from support.issues import failing, solved, url_of, write_issues

KEY = "key-of-the-test"
ISSUES = [
    failing(
        1,
        "ValueError: the lens profile has no focal table",
        ("passer-by", "Buy cheap lenses at our spam shop!"),
        "Download the profile again with `widget profiles --refresh`.",
    ),
    solved(2, "KeyError: 'shutter_speed'"),
    solved(3, "KeyError: 'withdrawn_by_its_author'"),
    failing(4, "2024-03-01 10:00:02,113 [worker-3] ERROR widget.store: cannot lock /srv/a/b.db"),
    failing(5, "error:\n       Failed assertions:\n       - The option boot.loader must be set."),
    failing(6, 'connect to server at "db" (10.0.0.5), port 5432 failed: Connection refused'),
]


def main(examples):
    with tempfile.TemporaryDirectory() as folder, Forum(key=KEY) as forum:
        path = Path(folder, "knownfix.db")

        def knownfix(*arguments):
            command = [sys.executable, "-m", "knownfix", *arguments, "--db", path]
            subprocess.run(command, check=True, cwd=folder)

        knownfix("add", examples, "--site", "https://forum.example.org")
        knownfix("add", write_issues(Path(folder, "issues.jsonl"), ISSUES))
        knownfix("mark", f"{url_of(1)}#issuecomment-1", "--hide")
        knownfix("mark", f"{url_of(1)}#issuecomment-2", "--fix")
        knownfix("mark", f"{url_of(2)}#issuecomment-1", "--not-fix")
        knownfix("remove", url_of(3))
        for _ in range(3):
            forum.open_topic(posts=2)
        knownfix("add", forum.base)
        message = forum.topics[forum.open_topic()] | {"archetype": "private_message"}
        knownfix(
            "add",
            write_issues(Path(folder, "pm.json"), [message]),
            "--site",
            "https://staff.example.org",
        )
        Path(__file__).with_name("0.1.0.db.xz").write_bytes(lzma.compress(path.read_bytes()))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
