"""The failures that we expect. Each message is a sentence for the user, shown as it is."""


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
