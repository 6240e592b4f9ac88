-- Derived: the note that each error belongs to. After a change here, raise `stamps.DERIVED`.
-- A line that a note teaches has a row in `errors` like any other; one that it ignores has none.

CREATE TABLE note_errors (
    error_id INTEGER PRIMARY KEY REFERENCES errors (id),
    note_id INTEGER NOT NULL REFERENCES notes (id),
    thread_id INTEGER NOT NULL REFERENCES threads (id)
);
CREATE INDEX note_errors_by_note ON note_errors (note_id, thread_id);
CREATE INDEX note_errors_by_thread ON note_errors (thread_id);
