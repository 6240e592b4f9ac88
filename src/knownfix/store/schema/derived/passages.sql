-- Derived: what a lookup may quote as advice. After a change here, raise `stamps.DERIVED`.
-- Most quotations repeat one of their thread's own fixes. Those have its place among them as
-- `fix`, and only the fields that differ.

CREATE TABLE passages (
    id INTEGER PRIMARY KEY, -- the thread's id times 256, plus the passage's place
    post INTEGER, -- null for a change
    part INTEGER NOT NULL,
    known INTEGER NOT NULL, -- `Fix.is_known`
    moderated INTEGER NOT NULL,
    target_key TEXT NOT NULL, -- of the thread that it only points to
    -- Arrays: the ids of the signatures that it speaks to, `PASSAGE_FEATURES`, its terms' hashes.
    signatures BLOB NOT NULL,
    features BLOB NOT NULL,
    terms BLOB NOT NULL,
    quotation TEXT NOT NULL -- the fields of its `Fix` that are not empty, as JSON
);
