"""The callback by which long work reports its progress."""

from collections.abc import Callable

# Called with what is being done, how much of it is done, and how much there is, if known.
Progress = Callable[[str, int, int | None], None]


def quietly(task: str, done: int, total: int | None) -> None:
    """Show no progress."""
