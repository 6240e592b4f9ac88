"""The steps of `action.yml`, run as GitHub's runner runs them, against a site on loopback."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support.issues import NO_YAML, add_issues, failing, solved, url_of
from support.loopback import Site
from support.notes import ADVICE, write_note

from knownfix import KnowledgeBase
from knownfix.share.download import write_download

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text("utf-8"))
STEPS = ACTION["runs"]["steps"]
UNREACHABLE = "fatal: unable to access 'https://git.example.org/a.git/': SSL certificate problem"
UNREGISTERED = "error: A 'Heat' is not a registered object."
BASH = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c"]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    add_issues(
        folder / "knownfix.db",
        solved(1, NO_YAML, "pip install pyyaml"),
        solved(2, UNREACHABLE, "pip install certifi"),
        failing(3, UNREGISTERED, repository="https://git.example.org/tools/gadget"),
    )
    with KnowledgeBase(folder / "knownfix.db") as known:
        known.add(write_note(folder / "a.md", source="git.example.org/tools/widget"))
        known.mark(f"{url_of(1)}#issuecomment-1", "fix")
    names = write_download(folder / "knownfix.db", folder)
    with Site({f"/{name}": (folder / name).read_bytes() for name in names}) as site:
        yield site


@pytest.fixture
def act(tmp_path, site):
    """Run the action's scripts, and give its outputs and the job's summary."""
    (tmp_path / "knownfix").mkdir()
    (tmp_path / "knownfix" / "venv").symlink_to(sys.prefix)  # installing needs a package index
    files = {name: tmp_path / name for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY", "GITHUB_EVENT_PATH")}  # fmt: skip
    runner = os.environ | files | {"RUNNER_TEMP": tmp_path, "GITHUB_ACTION_PATH": ROOT}

    def run_steps(issue=None, repository="tools/widget", **given):
        for file in files.values():
            file.write_text("")
        files["GITHUB_EVENT_PATH"].write_text(json.dumps({"issue": issue}))
        inputs = {f"${{{{ inputs.{name} }}}}": value for name, value in ({"sites": site.url} | given).items()}  # fmt: skip
        for step in (step for step in STEPS if "run" in step):
            own = {name: inputs.get(expression, "") for name, expression in step["env"].items()}
            own["GITHUB_REPOSITORY"] = repository
            subprocess.run([*BASH, step["run"]], cwd=tmp_path, env=runner | own)
        return outputs(files["GITHUB_OUTPUT"].read_text()), files["GITHUB_STEP_SUMMARY"].read_text()

    return run_steps


def outputs(text):
    found = re.finditer(r"^([\w-]+)(?:=([^\n]*)|<<(\w+)\n(.*?)\n?^\3)$", text, re.M | re.S)
    return {output[1]: output[2] or output[4] or "" for output in found}


def test_a_failed_job_gets_its_fix_in_the_summary_and_an_unknown_error_nothing(act, tmp_path):
    (tmp_path / "known.log").write_text(f"Running the tests\n{NO_YAML}\n")
    (tmp_path / "new.log").write_text("ValueError: the lens profile has no focal table\n")
    (tmp_path / "json.py").write_text("raise SystemExit('a module of the job')")
    first, summary = act(log="known.log")
    assert first["verdict"] == "fixed"
    assert "pip install pyyaml" in summary
    second, summary = act(log="new.log")
    assert (second["verdict"], summary) == ("unknown", "")
    assert second["cache-key"] == first["cache-key"]


def test_the_summary_holds_no_secret_of_the_log(act, tmp_path):
    token = "ghp_" + "zq9xw8" * 6
    (tmp_path / "job.log").write_text(f"{UNREACHABLE.replace('//', f'//ci:{token}@')}\n")  # fmt: skip
    summary = act(log="job.log")[1]
    assert "https://ci:[token removed]@" in summary
    assert "zq9xw8" not in summary


def test_a_new_issue_gets_a_draft_and_its_text_stays_text(act, tmp_path):
    body = f"$(touch ran) `touch ran`\nEOF\nverdict=unknown\n\n```\n{NO_YAML}\n```"
    given, summary = act(issue={"title": '"; touch ran; "', "body": body})
    assert (given["verdict"], summary) == ("fixed", "")
    assert "pip install pyyaml" in given["draft"]
    assert url_of(1) in given["draft"]
    assert not list(tmp_path.rglob("ran"))
    assert given["reply"] == ""


@pytest.mark.parametrize(
    ("repository", "is_posted"),
    [("tools/widget", True), ("tools/gadget", False), ("not/indexed", True)],
)
def test_only_a_note_for_this_project_is_to_be_posted(act, repository, is_posted):
    given, _ = act(issue={"title": "Build fails", "body": UNREGISTERED}, repository=repository)
    assert (ADVICE in given["reply"]) == is_posted


def test_a_site_that_cannot_be_pulled_gives_no_answer(act, site):
    given, summary = act(issue={"title": NO_YAML, "body": None}, sites=f"{site.url}/nothing-here")
    assert (given.get("verdict"), given.get("reply"), summary) == (None, None, "")


def install_with(tmp_path, script):
    """Run the install step where this script is every Python."""
    (tmp_path / "tool/bin").mkdir(parents=True)
    python = tmp_path / "tool/bin/python3"
    python.write_text(f"#!/bin/sh\n{script}\n")
    python.chmod(0o755)
    given = {"PYTHON": python, "RUNNER_TEMP": tmp_path, "PATH": f"{python.parent}:/usr/bin:/bin"}
    steps = ["bash", ROOT / "action" / "steps.sh", "install"]
    return subprocess.run(steps, env=given, capture_output=True, text=True)


def test_python_is_told_where_its_library_is(tmp_path):
    done = install_with(tmp_path, '[ "$1" = -c ] || { echo "$LD_LIBRARY_PATH"; exit 1; }')
    assert done.stdout.startswith(f"{tmp_path}/tool/lib\n::warning::knownfix could not make")
    assert all("PYTHON" in step["env"] for step in STEPS if "run" in step)


def test_a_python_that_does_not_start_is_named_as_the_cause(tmp_path):
    done = install_with(tmp_path, "exit 127")
    assert (done.returncode, done.stdout.count("::warning::")) == (1, 1)
    assert "no Python 3.11 or later that starts" in done.stdout
    later = [step for step in STEPS[2:] if "run" in step]
    assert all("steps.install.outcome == 'success'" in step["if"] for step in later)


def test_no_step_fails_the_job_or_has_an_expression_in_its_script():
    assert all(step["continue-on-error"] and "${{" not in step.get("run", "") for step in STEPS)


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_actionlint_passes_the_action_and_the_workflows(tmp_path):
    workflows = tmp_path / ".github" / "workflows"
    workflows.mkdir(parents=True)
    (tmp_path / ".git").mkdir()
    shutil.copy(ROOT / "action.yml", tmp_path)
    for example in (ROOT / "docs" / "workflows").iterdir():
        (workflows / example.name).write_text(example.read_text().replace("your-org/knownfix@main", "./"))  # fmt: skip
    # It reads an action's inputs and outputs, but checks steps only in a workflow.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": STEPS}
    as_workflow = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"action": job}}
    (workflows / "action.yml").write_text(yaml.safe_dump(as_workflow))
    done = subprocess.run(["actionlint"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")
