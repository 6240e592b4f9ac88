ALTER TABLE notes ADD COLUMN questions TEXT NOT NULL DEFAULT ''; -- its examples, one a line

-- The threads that a maintainer took off the triage queue. It follows from `decisions`.
CREATE TABLE dismissals (thread_id INTEGER PRIMARY KEY);
