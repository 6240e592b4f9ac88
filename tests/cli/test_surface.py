"""The public surface is all in the manual. `releases/` checks that none of it goes."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from support.issues import FULL_DISK, add_issues, solved

import knownfix
from knownfix.cli.app import COMMANDS, build_app

DOCS = Path(__file__).parents[2] / "docs" / "reference"
SLOW_IMPORTS = {
    "bs4",
    "datasette",
    "httpx",
    "joblib",
    "lxml",
    "pydantic",
    "rich",
    "scipy",
    "sklearn",
    "sqlite_utils",
}


def page(name):
    return (DOCS / f"{name}.md").read_text(encoding="utf-8")


def test_every_public_name_is_in_the_manual():
    manual = page("python")
    for name in knownfix.__all__:
        assert f"`{getattr(knownfix, name).__name__}" in manual


def test_every_key_of_an_answer_is_in_the_manual(call, db_path):
    add_issues(db_path, solved(1, FULL_DISK))
    answer = json.loads(call("similar", FULL_DISK, "--json").stdout)
    [error], [result] = answer["errors"], answer["results"]
    manual = page("answers")
    keys = [*answer, *error, *answer["advice"][0], *result, *result["fix"]]
    assert [key for key in keys if f"`{key}`" not in manual] == []


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_and_option_has_help_and_is_in_the_manual(name):
    command = typer.main.get_command(build_app()).commands[name]
    manual = page("commands")
    assert command.help
    assert f"knownfix {name}" in manual
    for option in command.params:
        assert all(flag in manual for flag in option.opts if flag.startswith("--"))


@pytest.mark.parametrize("options", [[], ["--json", "--limit", "2", "--db", "knownfix.db"]])
def test_a_lookup_imports_nothing_slow(db_path, environment, options):
    add_issues(db_path, solved(1, FULL_DISK))
    command = [sys.executable, "-X", "importtime", "-m", "knownfix", "similar", FULL_DISK]
    report = subprocess.run(
        [*command, *options],
        cwd=db_path.parent,
        env=environment,
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in report.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & SLOW_IMPORTS
    others = ("evaluation", "maintain", "mcp", "sources.json_records", "web")
    assert not imported & {f"knownfix.{name}" for name in others}
