-- What was read from the sources, and what moderators said of it. This is format 1:
-- a later change is a new migration, never an edit here.

CREATE TABLE sources (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    url TEXT NOT NULL,
    licence TEXT NOT NULL DEFAULT ''
);

CREATE TABLE threads (
    -- The index and shared links hold these ids, so none is ever used twice.
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    title TEXT NOT NULL,
    source_id INTEGER NOT NULL REFERENCES sources (id),
    url TEXT NOT NULL,
    author TEXT NOT NULL,
    created_at TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    state TEXT NOT NULL,
    category TEXT NOT NULL,
    tags TEXT NOT NULL,
    post_count INTEGER NOT NULL,
    private INTEGER NOT NULL,
    partial INTEGER NOT NULL,
    key TEXT NOT NULL UNIQUE
);
CREATE INDEX threads_by_source ON threads (source_id, created_at);
CREATE INDEX threads_by_date ON threads (created_at);
CREATE INDEX threads_by_state ON threads (state);
CREATE INDEX threads_by_tags ON threads (tags);

CREATE TABLE posts (
    id INTEGER PRIMARY KEY,
    thread_id INTEGER NOT NULL REFERENCES threads (id),
    number INTEGER NOT NULL,
    author TEXT NOT NULL,
    role TEXT NOT NULL,
    created_at TEXT NOT NULL,
    accepted INTEGER NOT NULL,
    likes INTEGER NOT NULL,
    url TEXT NOT NULL,
    key TEXT NOT NULL,
    reply_to TEXT NOT NULL,
    markup TEXT NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (thread_id, key)
);
CREATE INDEX posts_by_date ON posts (thread_id, created_at);

CREATE TABLE links (
    id INTEGER PRIMARY KEY,
    thread_key TEXT NOT NULL,
    kind TEXT NOT NULL,
    url TEXT NOT NULL,
    title TEXT NOT NULL,
    author TEXT NOT NULL,
    created_at TEXT NOT NULL,
    -- 1 if it was read with its thread, and so goes when a later copy no longer has it.
    from_thread INTEGER NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (thread_key, url, from_thread)
);

CREATE TABLE marks (
    id INTEGER PRIMARY KEY,
    thread_id INTEGER NOT NULL REFERENCES threads (id),
    post_key TEXT NOT NULL,
    mark TEXT NOT NULL,
    created_at TEXT NOT NULL,
    UNIQUE (thread_id, post_key)
);

-- Other names of a thread, such as the ids of its mails.
CREATE TABLE aliases (
    alias TEXT PRIMARY KEY,
    thread_id INTEGER NOT NULL REFERENCES threads (id)
) WITHOUT ROWID;
CREATE INDEX aliases_by_thread ON aliases (thread_id);

-- The keys and aliases of threads that were removed for good, and are not stored again.
CREATE TABLE removed (key TEXT PRIMARY KEY) WITHOUT ROWID;

-- Threads that changed or went since the derived tables were last brought up to date.
CREATE TABLE pending (thread_id INTEGER PRIMARY KEY);

CREATE TABLE versions (name TEXT PRIMARY KEY, version INTEGER NOT NULL) WITHOUT ROWID;
