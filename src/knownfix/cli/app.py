"""The Typer application: a table of the subcommands."""

from importlib import import_module
from typing import Annotated

import typer

# For each command: the module that has the function of its name, and its heading in the help.
# A module's `SETTINGS`, if it has any, holds further arguments for Typer, by command.
COMMANDS = {
    "similar": ("lookup", "Find a fix"),
    "run": ("run", "Find a fix"),
    "extract": ("logs", "Find a fix"),
    "show": ("database", "Find a fix"),
    "mcp": ("lookup", "Find a fix"),
    "pull": ("database", "Fill the database"),
    "add": ("ingest", "Fill the database"),
    "sync": ("ingest", "Fill the database"),
    "remove": ("ingest", "Fill the database"),
    "index": ("ingest", "Fill the database"),
    "backup": ("database", "Fill the database"),
    "status": ("database", "Look it over"),
    "report": ("maintain", "Look it over"),
    "triage": ("maintain", "Look it over"),
    "dismiss": ("maintain", "Look it over"),
    "export": ("database", "Look it over"),
    "evaluate": ("models", "Look it over"),
    "fit": ("models", "Look it over"),
    "note": ("maintain", "Share it"),
    "mark": ("maintain", "Share it"),
    "publish": ("share", "Share it"),
    "serve": ("share", "Share it"),
}


def build_app(wanted: str = "") -> typer.Typer:
    """The application, with only the wanted command if there is one, to start sooner."""
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        # A command has its own help option, and Typer would import pydantic to check this one.
        add_help_option=wanted not in COMMANDS,
        pretty_exceptions_enable=False,
        # Rich groups the commands well, but would show each flag as taking a `<bool>`.
        rich_markup_mode=None if wanted in COMMANDS else "rich",
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_knownfix)
    for name in [wanted] if wanted in COMMANDS else COMMANDS:
        module_name, heading = COMMANDS[name]
        module = import_module(f"knownfix.cli.{module_name}")
        command = getattr(module, name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, rich_help_panel=heading)
        else:
            settings = getattr(module, "SETTINGS", {}).get(name, {})
            app.command(rich_help_panel=heading, **settings)(command)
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
