-- Full-text search of titles. Format 1 had it in the words of whichever sqlite-utils made the
-- file; in ours, a file's schema can be checked to the letter.
DROP TRIGGER IF EXISTS threads_ai;
DROP TRIGGER IF EXISTS threads_ad;
DROP TRIGGER IF EXISTS threads_au;
DROP TABLE IF EXISTS threads_fts;

CREATE VIRTUAL TABLE threads_fts USING FTS5 (title, content="threads");
INSERT INTO threads_fts (threads_fts) VALUES ('rebuild');
CREATE TRIGGER threads_ai AFTER INSERT ON threads BEGIN
    INSERT INTO threads_fts (rowid, title) VALUES (new.id, new.title);
END;
CREATE TRIGGER threads_ad AFTER DELETE ON threads BEGIN
    INSERT INTO threads_fts (threads_fts, rowid, title) VALUES ('delete', old.id, old.title);
END;
CREATE TRIGGER threads_au AFTER UPDATE OF title ON threads BEGIN
    INSERT INTO threads_fts (threads_fts, rowid, title) VALUES ('delete', old.id, old.title);
    INSERT INTO threads_fts (rowid, title) VALUES (new.id, new.title);
END;
