"""Databases are indexed again only when `stamps.DERIVED` rises, so it must rise with the code."""

from hashlib import sha256
from pathlib import Path

import knownfix
from knownfix.store import stamps

PACKAGE = Path(knownfix.__file__).parent
DERIVING = (
    "extract/**/*.*",
    "ingest/jobs.py",
    "markup/*.py",
    "notes/entry.py",
    "notes/notebook.py",
    "notes/threads.py",
    "search/index/counting.py",
    "search/index/joining.py",
    "search/index/segment.py",
    "search/index/terms.py",
    "search/index/writing.py",
    "store/derived/*.py",
    "store/row_ids.py",
    "store/schema/derived/*.sql",
)
DIGESTS = {3: "fc3e5b80e6645a8a"}

ADVICE = """The code that derives errors, fixes or the index has changed. Raise stamps.DERIVED, and
add it to DIGESTS with {digest}. Only if no row can differ, replace the last digest instead."""


def test_derived_is_raised_when_extraction_changes():
    found = [sorted(PACKAGE.glob(pattern)) for pattern in DERIVING]
    assert all(found)
    files = (
        file for some in found for file in some if file.suffix in (".py", ".json", ".toml", ".sql")
    )
    digest = sha256("".join(file.read_text("utf-8") for file in files).encode()).hexdigest()[:16]
    assert DIGESTS.get(stamps.DERIVED) == digest, ADVICE.format(digest=digest)
