-- The hidden posts of deleted threads, which may come back, or be quoted in other threads.
CREATE TABLE withheld_orphans (
    thread_key TEXT NOT NULL,
    key TEXT NOT NULL,
    number INTEGER NOT NULL,
    author TEXT NOT NULL,
    created_at TEXT NOT NULL,
    markup TEXT NOT NULL,
    body TEXT NOT NULL
);
