CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    tool TEXT NOT NULL,
    strategy TEXT,
    name_hint TEXT,
    family TEXT,
    asset TEXT,
    timeframe TEXT,
    regime TEXT,
    start_at TEXT,
    end_at TEXT,
    -- JSON, with its keys in order.
    params TEXT NOT NULL DEFAULT '{}',
    trades INTEGER,
    sharpe REAL,
    daily_sharpe REAL,
    max_drawdown REAL,
    win_rate REAL,
    total_return REAL,
    market_return REAL,
    exposure REAL,
    best_trade REAL,
    worst_trade REAL,
    effective_sharpe REAL GENERATED ALWAYS AS (coalesce(daily_sharpe, sharpe)),
    -- The figure by which another form of this run finds it.
    anchor REAL,
    -- JSON: for each label that the user gave, what the file said (often null).
    file_labels TEXT NOT NULL DEFAULT '{}',
    source TEXT NOT NULL,
    recorded_at TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    revision INTEGER NOT NULL,
    note TEXT NOT NULL DEFAULT '',
    excluded INTEGER NOT NULL DEFAULT 0,
    has_trade_returns INTEGER NOT NULL DEFAULT 0,
    has_equity INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX runs_by_revision ON runs (revision);
CREATE INDEX runs_by_anchor ON runs (trades, anchor) WHERE anchor IS NOT NULL;
CREATE INDEX runs_by_best_trade ON runs (trades, best_trade) WHERE best_trade IS NOT NULL;

-- The fingerprint of every form in which a run has arrived.
CREATE TABLE run_forms (
    fingerprint TEXT PRIMARY KEY,
    run_id INTEGER NOT NULL
) WITHOUT ROWID;

-- Little-endian doubles.
CREATE TABLE run_series (
    run_id INTEGER PRIMARY KEY,
    trade_returns BLOB NOT NULL,
    equity BLOB NOT NULL,
    equity_times BLOB NOT NULL
);

-- What each file held when it was last read, so that an unchanged one is not read again.
CREATE TABLE run_files (
    path BLOB NOT NULL UNIQUE,
    signature TEXT NOT NULL,
    -- Why it is not a result, or else what the user should check.
    remark TEXT NOT NULL,
    -- JSON: each run's id, and its figures as this file states them.
    runs TEXT NOT NULL
);
