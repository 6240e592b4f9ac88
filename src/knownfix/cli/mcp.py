"""`knownfix mcp`."""

from importlib.util import find_spec

from knownfix.cli.asking import opened, searched_paths
from knownfix.cli.options import DatabasesOption, UrlOption
from knownfix.exceptions import InputError


def mcp(url: UrlOption = None, db: DatabasesOption = None) -> None:
    """Let a coding agent look up errors: an MCP server on standard input and output.

    knownfix mcp --db index/knownfix.db
    """
    if not find_spec("mcp"):
        raise InputError("This needs the MCP SDK: run `pip install '.[mcp]'` in knownfix's clone.")
    from knownfix.mcp import make_server

    # If it cannot be used, say so now. It is opened again for each call, to see each new pull.
    with opened(searched_paths(db, url), url):
        pass
    make_server(lambda: opened(searched_paths(db, url), url)).run()
