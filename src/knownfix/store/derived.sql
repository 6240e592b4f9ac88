-- What is made from the kept tables. After a change here, raise `versions.DERIVED`.

CREATE TABLE signatures (
    -- A hash of the signature, so that an error's page keeps its address.
    id INTEGER PRIMARY KEY,
    signature TEXT NOT NULL,
    kind TEXT NOT NULL,
    code TEXT NOT NULL,
    generic INTEGER NOT NULL,
    thread_count INTEGER NOT NULL DEFAULT 0,
    fixed_count INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX signatures_by_count ON signatures (thread_count);
CREATE INDEX signatures_by_kind ON signatures (kind);

-- One row for each signature in a thread, where it first appears.
CREATE TABLE errors (
    id INTEGER PRIMARY KEY,
    line TEXT NOT NULL,
    kind TEXT NOT NULL,
    signature_id INTEGER NOT NULL REFERENCES signatures (id),
    thread_id INTEGER NOT NULL REFERENCES threads (id),
    source_id INTEGER NOT NULL REFERENCES sources (id),
    post INTEGER NOT NULL,
    created_at TEXT NOT NULL,
    consequence INTEGER NOT NULL,
    frames TEXT NOT NULL,
    fix_id INTEGER REFERENCES fixes (id)
);
CREATE INDEX errors_by_thread ON errors (thread_id, signature_id);
CREATE INDEX errors_by_signature ON errors (signature_id);
CREATE INDEX errors_by_kind ON errors (kind);
CREATE INDEX errors_by_source ON errors (source_id);
CREATE INDEX errors_by_date ON errors (created_at);
CREATE INDEX errors_by_fix ON errors (fix_id);

-- A thread's fixes, the best at position 1. Those from another thread name it in `via`.
CREATE TABLE fixes (
    id INTEGER PRIMARY KEY,
    thread_id INTEGER NOT NULL REFERENCES threads (id),
    position INTEGER NOT NULL,
    evidence TEXT NOT NULL,
    confidence REAL NOT NULL,
    text TEXT NOT NULL,
    url TEXT NOT NULL,
    author TEXT NOT NULL,
    created_at TEXT NOT NULL,
    post INTEGER,
    signatures TEXT NOT NULL,
    confirmation TEXT NOT NULL,
    confirmation_url TEXT NOT NULL,
    objection TEXT NOT NULL,
    objection_url TEXT NOT NULL,
    via TEXT NOT NULL
);
CREATE INDEX fixes_by_thread ON fixes (thread_id, position);
CREATE INDEX fixes_by_evidence ON fixes (evidence);
CREATE INDEX fixes_by_date ON fixes (created_at);

-- Links from one thread to another. `target_id` is null while that one is not here.
CREATE TABLE referrals (
    id INTEGER PRIMARY KEY,
    thread_id INTEGER NOT NULL REFERENCES threads (id),
    kind TEXT NOT NULL,
    url TEXT NOT NULL,
    target_key TEXT NOT NULL,
    target_id INTEGER REFERENCES threads (id),
    created_at TEXT NOT NULL,
    signatures TEXT NOT NULL
);
CREATE INDEX referrals_by_thread ON referrals (thread_id);
CREATE INDEX referrals_by_key ON referrals (target_key);
CREATE INDEX referrals_by_target ON referrals (target_id, created_at);

-- Each duplicate, with the original at the end of its chain.
CREATE TABLE duplicates (
    thread_id INTEGER PRIMARY KEY REFERENCES threads (id),
    original_id INTEGER NOT NULL REFERENCES threads (id),
    created_at TEXT NOT NULL
);
CREATE INDEX duplicates_by_original ON duplicates (original_id);

-- The index. See `search/index/segment.py` for what the blobs hold.
CREATE TABLE segments (
    id INTEGER PRIMARY KEY,
    live_count INTEGER NOT NULL,
    threads BLOB NOT NULL,
    lines BLOB NOT NULL
);

CREATE TABLE postings (key INTEGER PRIMARY KEY, entries BLOB NOT NULL);

-- Full-text search for those who browse the tables. No indexed column is ever updated.
CREATE VIRTUAL TABLE signatures_fts USING FTS5 (signature, content="signatures");
CREATE TRIGGER signatures_added AFTER INSERT ON signatures BEGIN
    INSERT INTO signatures_fts (rowid, signature) VALUES (new.id, new.signature);
END;
CREATE TRIGGER signatures_deleted AFTER DELETE ON signatures BEGIN
    INSERT INTO signatures_fts (signatures_fts, rowid, signature) VALUES ('delete', old.id, old.signature);
END;

CREATE VIRTUAL TABLE errors_fts USING FTS5 (line, content="errors");
CREATE TRIGGER errors_added AFTER INSERT ON errors BEGIN
    INSERT INTO errors_fts (rowid, line) VALUES (new.id, new.line);
END;
CREATE TRIGGER errors_deleted AFTER DELETE ON errors BEGIN
    INSERT INTO errors_fts (errors_fts, rowid, line) VALUES ('delete', old.id, old.line);
END;

CREATE VIRTUAL TABLE fixes_fts USING FTS5 (text, content="fixes");
CREATE TRIGGER fixes_added AFTER INSERT ON fixes BEGIN
    INSERT INTO fixes_fts (rowid, text) VALUES (new.id, new.text);
END;
CREATE TRIGGER fixes_deleted AFTER DELETE ON fixes BEGIN
    INSERT INTO fixes_fts (fixes_fts, rowid, text) VALUES ('delete', old.id, old.text);
END;
