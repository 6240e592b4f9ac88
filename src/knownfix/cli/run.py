"""`knownfix run`."""

import os
import sys
from contextlib import redirect_stdout, suppress
from io import BytesIO
from pathlib import Path
from typing import Annotated

import typer

from knownfix.cli.options import DatabaseOption, reading_path
from knownfix.cli.terminal import TROUBLE, say, styled, warn
from knownfix.exceptions import InputError
from knownfix.ingest.workers import keep_numpy_to_one_thread

# From the command's name on, every option is the command's.
CONTEXT_SETTINGS = {"allow_interspersed_args": False}

_MOST_RESULTS = 3
# As shells have them.
_NOT_EXECUTABLE = 126
_NOT_FOUND = 127


def run(
    command: Annotated[
        list[str], typer.Argument(metavar="COMMAND", help="The command and its arguments.")
    ],
    db: DatabaseOption = None,
) -> None:
    """Run a command and, if it fails, show the known fixes. No fix is ever run.

    knownfix run -- make test
    """
    if os.name != "posix":
        raise InputError("`knownfix run` needs a Unix: pipe the output to `knownfix similar`.")
    from knownfix.cli.running.command import end_with, run_command

    try:
        ending = run_command(command)
    except (FileNotFoundError, ValueError):
        warn(f"knownfix: {command[0]}: command not found")
        end_with(_NOT_FOUND)
    except OSError as error:
        warn(f"knownfix: {command[0]}: {error.strerror}")
        end_with(_NOT_EXECUTABLE)
    if ending.write_failure:
        with suppress(OSError):  # it may be this very stream that failed
            warn(f"knownfix: cannot write the command's output: {ending.write_failure.strerror}")
        end_with(ending.status if ending.is_failure else TROUBLE)
    if ending.is_failure and ending.output.strip():
        with suppress(Exception), redirect_stdout(sys.stderr):
            _advise(ending.output, db)
    end_with(ending.status)


def _advise(output: bytes, db: Path | None) -> None:
    """Whatever goes wrong here, the command's exit code must stand."""
    say("" if output.endswith(b"\n") else "\n")
    try:
        _show_fixes(output, db)
    except Exception as problem:
        say(f"knownfix could not look this up. {problem}")


def _show_fixes(output: bytes, db: Path | None) -> None:
    # Only now, so that the command neither waits for NumPy nor inherits its setting.
    keep_numpy_to_one_thread()
    from knownfix.cli.answers import show_answer
    from knownfix.knowledge_base import KnowledgeBase
    from knownfix.markup.decoding import decode_stream
    from knownfix.model.wording import caveat

    with KnowledgeBase(reading_path(db)) as known:
        answer = known.similar(decode_stream(BytesIO(output)), limit=_MOST_RESULTS)
    if not answer.errors:
        say(styled("knownfix found no error line in that output.", "dim"))
    elif caveat(answer):
        # Nobody asked a question, so threads that only share words would be noise.
        say(styled(f"knownfix has no thread that shows: {answer.errors[0].line}", "dim"))
    else:
        say(styled("── knownfix ──", "dim"))
        show_answer(answer)
