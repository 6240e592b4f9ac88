"""The files that ship with knownfix: the example threads and the site's metadata."""

import hashlib
import tempfile
from pathlib import Path

from platformdirs import user_cache_path

from knownfix.store import stamps

EXAMPLES_SITE = "https://forum.example.org"

_PACKAGE = Path(__file__).parent.parent


def bundled(name: str) -> Path:
    """A file of the repository's top level: from the wheel, or from the checkout in use."""
    in_checkout = _PACKAGE.parent.parent / name
    return in_checkout if _PACKAGE.parent.name == "src" else _PACKAGE / "bundled" / name


def examples_database() -> Path:
    """The examples as a database, built once into the user's cache."""
    examples = bundled("corpus/examples")
    path = user_cache_path("knownfix") / f"examples-{_fingerprint(examples)}" / "knownfix.db"
    if not path.exists():
        _build(examples, path)
    return path


def _fingerprint(folder: Path) -> str:
    digest = hashlib.sha256(f"{stamps.FORMAT}.{stamps.DERIVED}".encode())
    for file in sorted(folder.rglob("*")):
        if file.is_file():
            digest.update(file.read_bytes())
    return digest.hexdigest()[:12]


def _build(examples: Path, path: Path) -> None:
    from knownfix.ingest.add import add_files
    from knownfix.store.connection import writable

    path.parent.mkdir(parents=True, exist_ok=True)
    # Built aside, so that a second process never finds it half done.
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        with writable(draft) as db:
            add_files(db, [examples], site=EXAMPLES_SITE)
        draft.replace(path)
