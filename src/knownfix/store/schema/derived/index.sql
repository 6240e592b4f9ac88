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

-- What ranking needs of each thread that matches, so that it reads no post and splits no title.
CREATE TABLE summaries (
    thread_id INTEGER PRIMARY KEY REFERENCES threads (id),
    -- Arrays. See `search/threads.py`.
    title_terms BLOB NOT NULL,
    post_times BLOB NOT NULL,
    error_count INTEGER NOT NULL
);
