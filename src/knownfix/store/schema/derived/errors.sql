-- Derived: the errors of each thread. After a change here, raise `stamps.DERIVED`.

CREATE TABLE signatures (
    -- A hash of the signature, so that an error's page keeps its address.
    id INTEGER PRIMARY KEY,
    signature TEXT NOT NULL,
    kind TEXT NOT NULL,
    code TEXT NOT NULL,
    generic INTEGER NOT NULL,
    thread_count INTEGER NOT NULL DEFAULT 0,
    fixed_count INTEGER NOT NULL DEFAULT 0,
    -- The signature with its names and numbers masked too.
    family TEXT NOT NULL DEFAULT '',
    -- It is generic because threads on unrelated problems have it, and not for its words.
    boilerplate INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX signatures_by_count ON signatures (thread_count);
CREATE INDEX signatures_by_family ON signatures (family);
CREATE INDEX signatures_by_kind ON signatures (kind);

-- One row for each signature in a thread, where it first appears.
CREATE TABLE errors (
    id INTEGER PRIMARY KEY, -- see `row_ids.py`
    line TEXT NOT NULL,
    kind TEXT NOT NULL,
    signature_id INTEGER NOT NULL REFERENCES signatures (id),
    thread_id INTEGER NOT NULL REFERENCES threads (id),
    source_id INTEGER NOT NULL REFERENCES sources (id),
    position INTEGER NOT NULL,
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
