"""The stamps by which a database says what made it."""

APPLICATION_ID = int.from_bytes(b"KFIX")

# The layout of the kept tables, stored as `PRAGMA user_version`. A release that adds a
# migration raises it.
FORMAT = 3

# Raise this when a change to markup, extraction or indexing gives other rows for the same
# threads. A database with another stamp has its derived tables made again.
DERIVED = 5
