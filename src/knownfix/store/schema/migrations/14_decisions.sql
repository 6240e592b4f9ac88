-- Every mark and removal that was ever made, as the decisions file has it. See `decisions.py`.
CREATE TABLE decisions (
    subject TEXT NOT NULL,
    item TEXT NOT NULL,
    made_at TEXT NOT NULL,
    action TEXT NOT NULL,
    errors TEXT NOT NULL,
    PRIMARY KEY (subject, item, made_at, action)
) WITHOUT ROWID;

-- Threads whose marks are to be compared with the decisions once their errors and fixes are known.
CREATE TABLE pending_decisions (
    thread_id INTEGER PRIMARY KEY,
    -- 1 if it has marks from before decisions were recorded.
    is_unrecorded INTEGER NOT NULL DEFAULT 0
);
INSERT INTO pending_decisions SELECT DISTINCT thread_id, 1 FROM marks;
