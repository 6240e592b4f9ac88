-- Derived: the TF-IDF index. After a change here, raise `stamps.DERIVED`.
-- See `search/index/segment.py` for what the blobs hold.

CREATE TABLE segments (
    id INTEGER PRIMARY KEY,
    live_count INTEGER NOT NULL,
    -- It changes with the two blobs, so a reader knows whether it has loaded them already.
    digest BLOB NOT NULL,
    threads BLOB NOT NULL,
    lines BLOB NOT NULL
);

CREATE TABLE postings (key INTEGER PRIMARY KEY, entries BLOB NOT NULL);
