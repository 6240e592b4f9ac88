-- What moderators hid, taken out of `posts` and `links`. See `hiding.py`.
CREATE TABLE withheld_posts (
    thread_id INTEGER NOT NULL REFERENCES threads (id),
    -- 'hidden'; 'quotes', for a post that quotes a hidden one; or 'gone', for a hidden post
    -- that its thread no longer has, whose words must still be known when they are quoted.
    reason TEXT NOT NULL,
    key TEXT NOT NULL,
    number INTEGER NOT NULL,
    author TEXT NOT NULL,
    created_at TEXT NOT NULL,
    markup TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX withheld_posts_by_thread ON withheld_posts (thread_id);

-- The columns are those of `links`.
CREATE TABLE withheld_links (
    id INTEGER PRIMARY KEY,
    thread_key TEXT NOT NULL,
    kind TEXT NOT NULL,
    url TEXT NOT NULL,
    title TEXT NOT NULL,
    author TEXT NOT NULL,
    created_at TEXT NOT NULL,
    from_thread INTEGER NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX withheld_links_by_thread ON withheld_links (thread_key);

-- The errors that a moderator's fix counts for, as raw lines: signatures change.
CREATE TABLE marked_errors (
    thread_id INTEGER NOT NULL REFERENCES threads (id),
    post_key TEXT NOT NULL,
    line TEXT NOT NULL,
    PRIMARY KEY (thread_id, post_key, line)
) WITHOUT ROWID;

-- Where a thread went when it turned out to be part of another.
CREATE TABLE moved_threads (
    old_id INTEGER PRIMARY KEY,
    thread_id INTEGER NOT NULL REFERENCES threads (id)
);
CREATE INDEX moved_threads_by_thread ON moved_threads (thread_id);
