-- Derived: the versions that each thread's asker had. After a change here, raise `stamps.DERIVED`.

CREATE TABLE thread_versions (
    thread_id INTEGER NOT NULL REFERENCES threads (id),
    position INTEGER NOT NULL, -- the thread's own project comes first
    name TEXT NOT NULL,
    version TEXT NOT NULL,
    PRIMARY KEY (thread_id, position)
) WITHOUT ROWID;
