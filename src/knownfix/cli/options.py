"""The options that commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from knownfix.cli.databases import DATABASE_VARIABLE, DEFAULT_DATABASE

DatabaseOption = Annotated[
    Path | None,
    typer.Option(
        "--db",
        envvar=DATABASE_VARIABLE,
        metavar="FILE",
        help="The database.",
        show_default=str(DEFAULT_DATABASE),
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
DatabasesOption = Annotated[
    list[Path] | None,
    typer.Option(
        "--db",
        metavar="FILE",
        help=f"A database; may be given several times. Also {DATABASE_VARIABLE}.",
        show_default=f"the library and {DEFAULT_DATABASE}",
    ),
]
UrlOption = Annotated[
    str | None,
    typer.Option("--url", metavar="SITE", help="Ask this site instead. Only the errors are sent."),
]
FullOption = Annotated[
    bool, typer.Option("--full", help="Show all of the answer, even if it is more than a screen.")
]
HaveOption = Annotated[
    list[str] | None,
    typer.Option(
        "--have", metavar="NAME=VERSION", help="A version that you use; may be given several times."
    ),
]
SourceOption = Annotated[
    str, typer.Option(metavar="NAME", help="Only this forum, repository or list.")
]
PeriodOption = Annotated[
    str,
    typer.Option("--period", metavar="NAME", help="week, month, quarter, year, all, or e.g. 2024."),
]
FormatOption = Annotated[
    Literal["text", "json", "markdown"] | None,
    typer.Option("--format", case_sensitive=False, help="How to print.", show_default="text"),
]
WeightsOption = Annotated[
    Path | None, typer.Option("--out", metavar="FILE", help="Write the weights.")
]
