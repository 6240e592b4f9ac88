"""The server and its two tools, which only read."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Annotated

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from knownfix.exceptions import KnownfixError
from knownfix.knowledge_base import KnowledgeBase
from knownfix.mcp.replies import FixReply, ThreadReply, fix_reply, quoted_threads, thread_reply
from knownfix.model.note import NOTE_SCHEME
from knownfix.search.remote import RemoteSite

Opener = Callable[[], KnowledgeBase | RemoteSite]

_MOST_CHARACTERS = 20_000_000
_INSTRUCTIONS = (
    "When a command, build or test fails with an error that may come from a library or a tool,"
    " call find_fix with its output. It tells whether others had that error, and what fixed it."
)
_READ_ONLY = ToolAnnotations(read_only_hint=True, idempotent_hint=True)


def make_server(opener: Opener) -> MCPServer[None]:
    # At the level of INFO, the SDK would log a rejected argument, and so a paste.
    server: MCPServer[None] = MCPServer(
        "knownfix", instructions=_INSTRUCTIONS, version=version("knownfix"), log_level="WARNING"
    )
    # A pull request or a commit is no thread, so it is read as the thread that it closed.
    found_in: dict[str, str] = {}

    @server.tool(annotations=_READ_ONLY)
    def find_fix(
        text: Annotated[
            str,
            Field(max_length=_MOST_CHARACTERS, description="An error or a whole log, as printed."),
        ],
        have: Annotated[
            dict[str, str] | None,
            Field(description='The versions in use, such as {"cython": "3.0.2"}.'),
        ] = None,
        source: Annotated[str, Field(description="Only this forum, repository or list.")] = "",
        limit: Annotated[int, Field(ge=1, le=10, description="The most threads to give.")] = 3,
    ) -> FixReply:
        """Look an error up in the threads of forums, issue trackers and mailing lists.

        `advice` has up to three remedies, best first. The verdict is "fixed" (the first one
        worked for others who had this), "reported" (there is advice or a matching thread, but no
        sure fix) or "unknown" (nothing in the threads that `summary` names; `near_misses` only
        share words with it, and may be worth reading).
        """
        with _refusals_told(), opener() as known:
            answer = known.similar(text, have=have, source=source, limit=limit)
        found_in.update(quoted_threads(answer))
        return fix_reply(answer)

    @server.tool(annotations=_READ_ONLY)
    def read_thread(
        url: Annotated[str, Field(description="Any `url` that find_fix gave.")],
        from_post: Annotated[int, Field(description="Go on from a reply's next_post.")] = 1,
    ) -> ThreadReply:
        """Read a thread's posts, to see whether its problem is yours or how a fix is done."""
        url = found_in.get(url, url)
        if url.startswith(NOTE_SCHEME):
            raise ToolError("That is a maintainers' note, not a thread: find_fix gave all of it.")
        with _refusals_told(), opener() as known:
            return thread_reply(known.thread(url), from_post)

    return server


@contextmanager
def _refusals_told() -> Iterator[None]:
    try:
        yield
    except KnownfixError as problem:
        raise ToolError(str(problem)) from None
