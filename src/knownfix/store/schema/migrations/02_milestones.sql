-- The title of a tracker's milestone, which often names the release that has the fix.
ALTER TABLE threads ADD COLUMN milestone TEXT NOT NULL DEFAULT '';
