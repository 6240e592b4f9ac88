"""How `0.2.0.db.xz` was made. It needs that release, so it is no part of the tests.

git worktree add old f9255d3
PYTHONPATH=old/src:old/tests python tests/releases/make_0_2_0.py old/corpus/examples
"""

import lzma
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from make_0_1_0 import ISSUES, KEY
from support.discourse_site import Forum
from support.github_site import TOKEN, GitHub
from support.issues import url_of, write_issues
from support.loopback import Reply
from support.notes import write_note


def main(examples):
    with tempfile.TemporaryDirectory() as folder, Forum(key=KEY) as forum, GitHub() as github:
        path = Path(folder, "knownfix.db")

        def knownfix(*arguments, status=0):
            command = [sys.executable, "-m", "knownfix", *arguments, "--db", path]
            env = os.environ | {"GITHUB_TOKEN": TOKEN}
            assert subprocess.run(command, cwd=folder, env=env, check=False).returncode == status

        shutil.copytree(examples, Path(folder, "examples"))  # a note's path is stored
        knownfix("add", "examples", "--site", "https://forum.example.org")
        knownfix("add", write_issues(Path(folder, "issues.jsonl"), ISSUES))
        knownfix("mark", f"{url_of(1)}#issuecomment-1", "--hide")
        knownfix("mark", f"{url_of(1)}#issuecomment-2", "--fix")
        knownfix("mark", f"{url_of(2)}#issuecomment-1", "--not-fix")
        knownfix("remove", url_of(3))
        knownfix("add", write_note(Path(folder, "lens.md"), "KeyError: 'lens_cap'"))
        for _ in range(3):
            forum.open_topic(posts=2)
        knownfix("add", forum.base)
        message = forum.topics[forum.open_topic()] | {"archetype": "private_message"}
        saved = write_issues(Path(folder, "pm.json"), [message])
        knownfix("add", saved, "--site", "https://staff.example.org")
        github.open_issue()
        github.open_issue()
        github.fail("query Discussions", *[Reply({"message": "No"}, 403)] * 9)
        knownfix("add", github.repository, status=2)
        Path(__file__).with_name("0.2.0.db.xz").write_bytes(lzma.compress(path.read_bytes()))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
