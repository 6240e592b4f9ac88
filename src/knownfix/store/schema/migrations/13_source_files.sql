-- The sources files that a sync has read, in which `private = true` holds without another sync.
CREATE TABLE sync_source_files (path TEXT PRIMARY KEY) WITHOUT ROWID;
