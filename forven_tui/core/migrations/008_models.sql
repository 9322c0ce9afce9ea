-- Every attempt at a language model, answered or not. Prompts and keys are never stored.
CREATE TABLE model_calls (
    id INTEGER PRIMARY KEY,
    created_at TEXT NOT NULL,
    purpose TEXT NOT NULL,
    subject TEXT NOT NULL,
    provider TEXT NOT NULL,
    model TEXT NOT NULL,
    result TEXT NOT NULL,
    message TEXT NOT NULL,
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    cost_usd REAL NOT NULL,
    estimated INTEGER NOT NULL,
    -- The task whose cost includes this call, so that the daily cap counts it once.
    booked_on_task INTEGER
);
CREATE INDEX model_calls_by_time ON model_calls (created_at);

-- Work that a model has begun, so that two processes never pay for the same text.
CREATE TABLE model_jobs (
    purpose TEXT NOT NULL,
    subject TEXT NOT NULL,
    -- Rounds in which a provider took the request and gave nothing usable.
    failures INTEGER NOT NULL,
    -- When it may be taken again. NULL: it is finished, or given up.
    retry_at TEXT,
    PRIMARY KEY (purpose, subject)
) WITHOUT ROWID;
