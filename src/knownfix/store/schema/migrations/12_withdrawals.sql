-- Why a thread that was public no longer is. A row goes when a sync finds it public again.
CREATE TABLE sync_withdrawals (
    thread_key TEXT PRIMARY KEY,
    -- 'deleted'; 'private'; or 'closed', if its whole forum or repository turned private.
    reason TEXT NOT NULL,
    withdrawn_at TEXT NOT NULL
) WITHOUT ROWID;
