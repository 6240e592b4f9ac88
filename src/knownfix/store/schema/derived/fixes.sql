-- Derived: what answers each thread. After a change here, raise `stamps.DERIVED`.

-- A thread's fixes, the best at position 1. Those from another thread name it in `via`.
CREATE TABLE fixes (
    id INTEGER PRIMARY KEY, -- see `row_ids.py`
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
    via TEXT NOT NULL,
    fixed_in TEXT NOT NULL,
    known INTEGER NOT NULL, -- `Fix.is_known`
    weak INTEGER NOT NULL, -- `Fix.is_weak`
    source_id INTEGER REFERENCES sources (id)
);
CREATE INDEX fixes_by_thread ON fixes (thread_id, position);
CREATE INDEX fixes_by_evidence ON fixes (evidence);
CREATE INDEX fixes_by_source ON fixes (source_id, evidence);
CREATE INDEX fixes_by_date ON fixes (created_at);
CREATE INDEX fixes_by_release ON fixes (source_id, fixed_in) WHERE fixed_in != '';

-- Links from one thread to another. `target_id` is null while that one is not here.
CREATE TABLE referrals (
    id INTEGER PRIMARY KEY, -- see `row_ids.py`
    thread_id INTEGER NOT NULL REFERENCES threads (id),
    position INTEGER NOT NULL,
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

CREATE VIRTUAL TABLE fixes_fts USING FTS5 (text, content="fixes");
CREATE TRIGGER fixes_added AFTER INSERT ON fixes BEGIN
    INSERT INTO fixes_fts (rowid, text) VALUES (new.id, new.text);
END;
CREATE TRIGGER fixes_deleted AFTER DELETE ON fixes BEGIN
    INSERT INTO fixes_fts (fixes_fts, rowid, text) VALUES ('delete', old.id, old.text);
END;
