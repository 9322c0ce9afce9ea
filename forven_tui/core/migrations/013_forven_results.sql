-- Each row of Forven's backtest_results that was seen. A backtest is also a run, which outlives the row.
CREATE TABLE forven_results (
    -- A home that is restored from a backup gives out its ids again, so the time is part of the key.
    result_id TEXT NOT NULL,
    created_at TEXT NOT NULL,
    -- Its rowid there, and NULL once Forven has erased it.
    place INTEGER,
    trashed INTEGER NOT NULL,
    strategy_id TEXT NOT NULL,
    run_id INTEGER,
    -- Where the in-sample part begins.
    whole_start TEXT,
    in_sample_sharpe REAL,
    in_sample_trades INTEGER,
    leverage REAL,
    -- How many tries at Forven's API its trades and curves have used up.
    asked INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (result_id, created_at)
) WITHOUT ROWID;
CREATE UNIQUE INDEX forven_results_by_run ON forven_results (run_id);

-- The name and family that a strategy's runs are filed under, whatever Forven calls it later.
CREATE TABLE forven_strategies (
    id TEXT NOT NULL PRIMARY KEY,
    name TEXT NOT NULL,
    family TEXT NOT NULL,
    -- The most parameters that Forven's optimiser has chosen for it.
    optimised INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;
CREATE INDEX forven_strategies_by_family ON forven_strategies (family);
