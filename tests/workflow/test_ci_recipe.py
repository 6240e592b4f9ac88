"""The steps of the documented CI recipe, run as GitHub Actions runs them."""

import os
import re
import subprocess
import sys
from pathlib import Path

import yaml
from support.communities import ERROR, QUESTION, store, topic

MANUAL = Path(__file__).parents[2] / "docs" / "workflow.md"
BASH = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c"]


def test_a_failed_job_gets_its_fix_in_the_summary(tmp_path, db_path, environment):
    store(db_path, topic(1, QUESTION, "<pre>pip install frobnicate</pre>", accepted=2))
    (tmp_path / "Makefile").write_text(f"test:\n\t'{sys.executable}' -c 'import frobnicate'\n")
    summary = tmp_path / "summary.md"
    runner = environment | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{environment['PATH']}",
        "RUNNER_TEMP": str(tmp_path),
        "GITHUB_STEP_SUMMARY": str(summary),
    }
    steps = yaml.safe_load(re.search(r"```yaml\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)[1])

    ended = [subprocess.run([*BASH, step["run"]], cwd=tmp_path, env=runner) for step in steps]

    assert [step.returncode for step in ended] == [2, 0]
    assert ERROR in summary.read_text("utf-8")
    assert "```text\npip install frobnicate\n```" in summary.read_text("utf-8")
