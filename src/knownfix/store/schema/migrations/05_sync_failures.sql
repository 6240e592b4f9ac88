-- The threads, pages and mails that a sync could not fetch. A row stays until one does.
CREATE TABLE sync_failures (
    subscription_id INTEGER NOT NULL REFERENCES sync_subscriptions (id),
    item TEXT NOT NULL,
    reason TEXT NOT NULL,
    first_failed_at TEXT NOT NULL,
    -- 1 after `remove`: it is still tried, but no longer reported.
    given_up INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (subscription_id, item)
) WITHOUT ROWID;

-- Format 1 noted only that something had once failed.
DELETE FROM sync_memory WHERE name GLOB 'failed *';
