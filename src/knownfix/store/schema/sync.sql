-- What sync remembers between runs.

-- The addresses that are followed. No key is stored, nor the name of a key's variable:
-- a database from elsewhere must not be able to ask for a secret.
CREATE TABLE sync_subscriptions (
    id INTEGER PRIMARY KEY,
    address TEXT NOT NULL UNIQUE,
    -- The address as it was given, so that it is known again without asking the site.
    spelling TEXT NOT NULL,
    kind TEXT NOT NULL,
    source TEXT NOT NULL,
    -- 1 if it was given to `add`; 0 if it is followed only while a sources file declares it.
    added INTEGER NOT NULL DEFAULT 0,
    private INTEGER NOT NULL DEFAULT 0,
    -- 1 after `remove`, so that a sources file does not bring it back.
    removed INTEGER NOT NULL DEFAULT 0,
    last_sync TEXT NOT NULL DEFAULT '',
    failed_at TEXT NOT NULL DEFAULT '',
    last_failure TEXT NOT NULL DEFAULT ''
);

-- A fetcher's own notes on how far it got. Each value is JSON.
CREATE TABLE sync_memory (
    subscription_id INTEGER NOT NULL REFERENCES sync_subscriptions (id),
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (subscription_id, name)
) WITHOUT ROWID;

-- Which threads each address brought, so that removing a category leaves the rest of its forum.
CREATE TABLE sync_threads (
    subscription_id INTEGER NOT NULL REFERENCES sync_subscriptions (id),
    thread_key TEXT NOT NULL,
    PRIMARY KEY (subscription_id, thread_key)
) WITHOUT ROWID;
