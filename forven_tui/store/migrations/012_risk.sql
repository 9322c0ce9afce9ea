-- kill-switch.json names its database by this, and so notices when that is lost or replaced.
INSERT OR IGNORE INTO kv (key, value) VALUES ('lab:database_id', '"' || hex(randomblob(8)) || '"');

CREATE TABLE risk_events (
    id INTEGER PRIMARY KEY,
    created_at TEXT NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    detail TEXT NOT NULL
);
