"""The `knownfix` command: a table of its subcommands, and how each of them ends."""

import gc
import os
import re
import sys
from importlib import import_module
from typing import Annotated

import typer

from knownfix.cli.shortcut import plain_lookup
from knownfix.cli.terminal import TROUBLE, flush, replace_closed_streams, warn
from knownfix.exceptions import KnownfixError
from knownfix.ingest.workers import collect_garbage_seldom, keep_numpy_to_one_thread

# Each is a function in the module of its name, listed under its heading in the help.
COMMANDS = {
    "similar": "Find a fix",
    "run": "Find a fix",
    "extract": "Find a fix",
    "show": "Find a fix",
    "mcp": "Find a fix",
    "pull": "Fill the database",
    "add": "Fill the database",
    "sync": "Fill the database",
    "remove": "Fill the database",
    "index": "Fill the database",
    "backup": "Fill the database",
    "status": "Look it over",
    "report": "Look it over",
    "triage": "Look it over",
    "export": "Look it over",
    "evaluate": "Look it over",
    "fit": "Look it over",
    "note": "Share it",
    "mark": "Share it",
    "publish": "Share it",
    "serve": "Share it",
}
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
    except typer.Exit as end:
        sys.exit(end.exit_code)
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
        if values := plain_lookup(arguments[1:]):
            import_module("knownfix.cli.similar").similar(**values)
            sys.exit(0)
    build_app(wanted)(arguments, prog_name="knownfix")


def build_app(wanted: str = "") -> typer.Typer:
    """The application, with only the wanted command if there is one, to start sooner."""
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        # Rich groups the commands well, but would show each flag as taking a `<bool>`.
        rich_markup_mode=None if wanted in COMMANDS else "rich",
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_knownfix)
    for name in [wanted] if wanted in COMMANDS else COMMANDS:
        module = import_module(f"knownfix.cli.{name}")
        command, heading = getattr(module, name), COMMANDS[name]
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, rich_help_panel=heading)
        else:
            settings = getattr(module, "CONTEXT_SETTINGS", None)
            app.command(rich_help_panel=heading, context_settings=settings)(command)
    return app


def _as_text(argument: str) -> str:
    """Keep a paste such as `-bash: foo: command not found` from being read as options."""
    return f" {argument}" if re.match(r"(?!--[a-z-]+=)-\S*\s", argument) else argument


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"knownfix {version('knownfix')}")
        raise typer.Exit


def _knownfix(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Paste an error, get the fix and the evidence for it.

    make 2>&1 | knownfix similar
    """
