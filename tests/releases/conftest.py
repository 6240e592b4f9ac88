"""The database that 0.1.0 made: see `make_0_1_0.py` for what it holds."""

import lzma
from pathlib import Path

import pytest


@pytest.fixture
def old_db(db_path):
    db_path.write_bytes(lzma.decompress(Path(__file__).with_name("0.1.0.db.xz").read_bytes()))
    return db_path
