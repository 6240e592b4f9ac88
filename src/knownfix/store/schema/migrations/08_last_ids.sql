-- The highest id that a table has ever given out. SQLite would give a deleted row's to the next,
-- and the old row's address on the site with it.
CREATE TABLE last_ids (table_name TEXT PRIMARY KEY, id INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO last_ids SELECT 'posts', coalesce(max(id), 0) FROM posts;
INSERT INTO last_ids SELECT 'sources', coalesce(max(id), 0) FROM sources;
