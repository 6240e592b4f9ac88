"""The stamps by which a database says what made it."""

APPLICATION_ID = int.from_bytes(b"KFIX")

# How many migrations the kept tables have been through. Stored as `PRAGMA user_version`.
FORMAT = 1

# Raise this when a change to markup, extraction or indexing gives other rows for the same
# threads. A database with another stamp has its derived tables made again.
DERIVED = 1
