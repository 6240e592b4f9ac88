"""`knownfix run`: run a command, and look up its error if it fails."""

import os
import shlex
import sys
from contextlib import redirect_stdout, suppress
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Annotated

import typer

from knownfix.cli.live import (
    FromOption,
    first_steps,
    has_failed,
    named_sources,
    show_searches,
    with_versions_installed,
)
from knownfix.cli.options import (
    DatabasesOption,
    FullOption,
    HaveOption,
    UrlOption,
    opened,
    searched_paths,
)
from knownfix.cli.terminal import TROUBLE, say, styled, warn
from knownfix.exceptions import InputError
from knownfix.ingest.workers import keep_numpy_to_one_thread
from knownfix.model import wording
from knownfix.model.answer import Answer

# From the command's name on, every option is the command's.
SETTINGS = {"run": {"context_settings": {"allow_interspersed_args": False}}}

_MOST_RESULTS = 3
# As shells have them.
_NOT_EXECUTABLE = 126
_NOT_FOUND = 127


def run(
    command: Annotated[
        list[str], typer.Argument(metavar="COMMAND", help="The command and its arguments.")
    ],
    sources: FromOption = None,
    full: FullOption = False,
    have: HaveOption = None,
    url: UrlOption = None,
    db: DatabasesOption = None,
) -> None:
    """Run a command and, if it fails, show the known fixes. No fix is ever run.

    knownfix run -- make test
    """
    if os.name != "posix":
        raise InputError("`knownfix run` needs a Unix: pipe the output to `knownfix similar`.")
    sources = named_sources(sources, instead="--url" if url else "")
    from knownfix.cli.process import end_with, run_command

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
            _advise(command, ending.output, sources, db, url, have, full)
    end_with(ending.status)


def _advise(
    command: list[str],
    output: bytes,
    sources: list[str],
    db: list[Path] | None,
    url: str | None,
    have: list[str] | None,
    in_full: bool,
) -> None:
    """Whatever goes wrong here, the command's exit code must stand."""
    # Only now, so that the command neither waits for NumPy nor inherits its setting.
    keep_numpy_to_one_thread()
    from knownfix.extract.errors import find_errors
    from knownfix.markup.charset import decode_stream

    say("" if output.endswith(b"\n") else "\n")
    try:
        text, paths = "".join(decode_stream(BytesIO(output))), searched_paths(db, url)
        if not (paths or sources or url):
            say(first_steps(text, f"knownfix run {{}} -- {shlex.join(command)}", command[0]))
            return
        if sources and not find_errors(text):  # output is no question, to be sent as it is
            _show(Answer(errors=(), results=()), in_full)
            return
        with opened(paths, url, sources) as known:
            answer = known.similar(text, limit=_MOST_RESULTS, have=have)
        answer = with_versions_installed(answer, sources, text, command[0])
    except Exception as problem:
        say(f"knownfix could not look this up. {problem}")
    else:
        _show(answer, in_full)


def _show(answer: Answer, in_full: bool) -> None:
    from knownfix.cli.answers import show_answer
    from knownfix.extract.errors import locale_advice

    rows_taken = 2 + show_searches(answer)
    if has_failed(answer) and not answer.searched:
        return
    if not answer.errors:
        say(styled("knownfix found no error line in that output.", "dim"))
    elif answer.verdict == "unknown":
        say(styled(f"knownfix: {wording.headline(answer)[:-1]}: {answer.errors[0].line}", "dim"))
        if advice := locale_advice(answer.errors):
            say(styled(advice, "dim"))
    else:
        say(styled("── knownfix ──", "dim"))
        # Nobody asked a question, so threads that only share words would be noise.
        show_answer(replace(answer, results=answer.offered), in_full=in_full, rows_taken=rows_taken)
