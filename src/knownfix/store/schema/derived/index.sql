-- Derived: the TF-IDF index. After a change here, raise `stamps.DERIVED`.
-- See `search/index/segment.py` for what the blobs hold.

CREATE TABLE segments (
    id INTEGER PRIMARY KEY,
    live_count INTEGER NOT NULL,
    -- Of the two blobs as they were written, so that a reader knows what it has loaded already.
    digest BLOB NOT NULL,
    threads BLOB NOT NULL,
    lines BLOB NOT NULL
);

CREATE TABLE postings (key INTEGER PRIMARY KEY, entries BLOB NOT NULL);
