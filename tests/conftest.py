"""Fixtures for driving the real command against a temporary database."""

import os
import subprocess
import sys

import pytest

COMMAND = [sys.executable, "-m", "knownfix"]
PERSONAL_SETTINGS = ("KNOWNFIX_", "DISCOURSE_", "GITHUB_", "GH_")


@pytest.fixture
def db_path(tmp_path):
    return tmp_path / "knownfix.db"


@pytest.fixture
def environment(db_path, tmp_path_factory):
    """The environment of a command under test: nobody's keys, database or cache."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith(PERSONAL_SETTINGS)}
    cache = tmp_path_factory.getbasetemp() / "cache"
    return kept | {"KNOWNFIX_DB": str(db_path), "XDG_CACHE_HOME": str(cache), "COLUMNS": "100"}


@pytest.fixture
def run(tmp_path, environment):
    """Run `knownfix` to its end. In `env`, None unsets a variable."""

    def run_command(*arguments, stdin=None, env=None):
        return subprocess.run(
            [*COMMAND, *map(str, arguments)],
            input=stdin or "",
            env={k: v for k, v in (environment | (env or {})).items() if v is not None},
            cwd=tmp_path,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )

    return run_command


@pytest.fixture
def start(tmp_path, environment):
    """Start `knownfix` and return its process, which is killed when the test ends."""
    started = []

    def start_command(*arguments, env=None, **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen(
            [*COMMAND, *map(str, arguments)],
            env=environment | (env or {}),
            cwd=tmp_path,
            **pipes | options,
        )
        started.append(process)
        return process

    yield start_command
    for process in started:
        with process:
            process.kill()
