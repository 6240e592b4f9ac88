"""The failures that we expect. Each message is a sentence for the user, shown as it is."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self


class KnownfixError(Exception):
    """Anything that knownfix refuses or cannot do."""


class DatabaseError(KnownfixError):
    """The database is missing, foreign, too new, busy or cannot be written."""


class InputError(KnownfixError):
    """A file, record, address or option cannot be used."""


class FetchError(KnownfixError):
    """A site refused a request, or kept failing."""


class InternalError(KnownfixError):
    """A bug in knownfix, met while a database was in use. Its `__cause__` is what was raised."""

    @classmethod
    def of(cls, error: Exception) -> Self:
        """Without the error's own words, which may quote a paste."""
        return cls(
            f"knownfix failed with {type(error).__name__}, which is probably a bug."
            " Set KNOWNFIX_DEBUG=1 to get the traceback for a report."
        )


@contextmanager
def bugs_reported() -> Iterator[None]:
    """Turn the exceptions that mistakes in our code raise into an `InternalError`."""
    try:
        yield
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise InternalError.of(error) from error
