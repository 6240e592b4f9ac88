-- What maintainers wrote about errors. See docs/reference/notes.md.
CREATE TABLE notes (
    id INTEGER PRIMARY KEY, -- a hash of the name
    name TEXT NOT NULL UNIQUE,
    title TEXT NOT NULL,
    errors TEXT NOT NULL, -- its entries, one a line
    body TEXT NOT NULL, -- Markdown; empty if the note only joins or ignores its errors
    ignore INTEGER NOT NULL,
    fixed_in TEXT NOT NULL,
    url TEXT NOT NULL,
    source TEXT NOT NULL
);

-- Where `sync` reads each note again. One that came from an archive or a pipe has no row.
CREATE TABLE sync_note_files (name TEXT PRIMARY KEY, path TEXT NOT NULL) WITHOUT ROWID;
