-- Where the page of an error went when its signature changed. See `forwarding.py`.
CREATE TABLE moved_errors (
    old_id INTEGER PRIMARY KEY,
    -- Null if the line no longer counts as an error.
    new_id INTEGER,
    -- A thread that had it, which may have gone since.
    thread_id INTEGER NOT NULL
);

-- The errors as they were before the derived tables were emptied, until those are full again.
CREATE TABLE former_errors (
    signature_id INTEGER NOT NULL,
    thread_id INTEGER NOT NULL,
    line TEXT NOT NULL,
    PRIMARY KEY (signature_id, thread_id)
) WITHOUT ROWID;
