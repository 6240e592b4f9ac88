"""The databases that releases made: see `make_0_1_0.py` and its like for what they hold."""

import lzma
from pathlib import Path

import pytest


@pytest.fixture(params=["0.1.0", "0.2.0"])
def release(request):
    return request.param


@pytest.fixture
def old_db(db_path, release):
    db_path.write_bytes(lzma.decompress(Path(__file__).with_name(f"{release}.db.xz").read_bytes()))
    return db_path
