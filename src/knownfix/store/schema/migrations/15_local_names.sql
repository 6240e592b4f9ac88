-- 1 if a source is named after a file or a folder, so that its name must not be published.
ALTER TABLE sources ADD COLUMN has_local_name INTEGER NOT NULL DEFAULT 0;

-- Earlier formats do not say where a list's name came from. It is the list's own if the list has
-- an archive, or if its mails say it.
UPDATE sources SET has_local_name = 1
WHERE kind = 'mail' AND url = '' AND NOT EXISTS (
    SELECT 1 FROM threads JOIN posts ON thread_id = threads.id
    WHERE source_id = sources.id AND NOT private AND (
        instr(lower(body), name || ' mailing list') OR instr(lower(body), '/listinfo/' || name)
    )
);
