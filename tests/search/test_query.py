"""Which part of a text is searched as words, and which is read for versions."""

from knownfix.search.query import read_query

FAILURE = """Traceback (most recent call last):
  File "/usr/lib/python3.11/site-packages/app/main.py", line 3, in <module>
ImportError: libGL.so.1: cannot open shared object file
"""


def test_all_of_a_paste_is_searched():
    query = read_query(f"\x1b[1mStarting the viewer\x1b[0m\r\n{FAILURE}")
    assert query.words == query.environment == f"Starting the viewer\n{FAILURE}"


def test_a_log_of_progress_bars_is_no_paste_however_little_of_it_stays():
    bar = "".join(f"{done}/1000 [00:01<00:02, 3.1MB/s]\r" for done in range(250))
    query = read_query(f"{bar}\n" * 400 + FAILURE)
    assert query.words == FAILURE.strip()
    assert query.environment.endswith(FAILURE.strip())
