"""The Typer application: a table of the subcommands."""

from importlib import import_module
from typing import Annotated

import typer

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
