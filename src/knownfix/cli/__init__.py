"""The `knownfix` command: how each of its subcommands starts and ends."""

import gc
import os
import re
import sys

from knownfix.cli.terminal import TROUBLE, flush, replace_closed_streams, warn
from knownfix.exceptions import KnownfixError
from knownfix.ingest.workers import collect_garbage_seldom, keep_numpy_to_one_thread

_INTERRUPTED = 130


def main() -> None:
    collect_garbage_seldom()
    replace_closed_streams()
    try:
        try:
            _dispatch(sys.argv[1:])
        finally:
            flush()
            gc.freeze()  # or Python would search all objects for cycles on its way out
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except KnownfixError as problem:
        if os.environ.get("KNOWNFIX_DEBUG"):
            raise
        warn(str(problem))
        sys.exit(TROUBLE)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        warn(f"{place}{error.strerror or error}.")
        sys.exit(TROUBLE)


def _dispatch(arguments: list[str]) -> None:
    wanted = arguments[0] if arguments else ""
    if wanted != "run":  # whose command must get the environment as it is
        keep_numpy_to_one_thread()
    if wanted == "similar":
        arguments = [_as_text(argument) for argument in arguments]
    from knownfix.cli.app import build_app

    build_app(wanted)(arguments, prog_name="knownfix")


def _as_text(argument: str) -> str:
    """Keep a paste such as `-bash: foo: command not found` from being read as options."""
    return f" {argument}" if re.match(r"(?!--[a-z-]+=)-\S*\s", argument) else argument
