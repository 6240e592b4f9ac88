"""Answers made by hand, for tests of how they are shown."""

from dataclasses import asdict, replace

from support.issues import FULL_DISK

from knownfix import Advice, Fix, Result

FIX = Fix(url="https://example.org/fix", text="Run this.", evidence="accepted", confidence=1)


def result(number, **changes):
    plain = Result(
        thread_id=number, url=f"https://example.org/t/{number}", title=f"Title {number}",
        source="forum", created_at="", score=1, match="same", offered=True, asked=FULL_DISK,
    )  # fmt: skip
    return replace(plain, **changes)


def advice(thread, fix=FIX, **changes):
    """A fix that was found in that thread, and is likely to help."""
    shared = ("chance", "title", "source", "asked", "line", "your_version", "release")
    fields = asdict(fix) | {name: getattr(thread, name) for name in shared}
    return Advice(
        **fields | {"threads": (thread.url,), "likely": thread.offered, "chance": 0.5} | changes
    )
