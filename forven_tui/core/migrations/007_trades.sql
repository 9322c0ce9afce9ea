-- Closed trades, under Forven's column names so that one reader serves both databases.
CREATE TABLE trades (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    -- A strategy's id, or 'outside:' and the name of one that is not in the pipeline.
    strategy_id TEXT NOT NULL,
    strategy TEXT NOT NULL,
    execution_type TEXT NOT NULL DEFAULT 'paper',
    domain TEXT,
    asset TEXT,
    closed_at TEXT NOT NULL,
    pnl_usd REAL NOT NULL,
    -- A fraction of equity.
    pnl_pct REAL,
    external_id TEXT,
    imported_from TEXT,
    created_at TEXT
);
-- Holds all that skill records need.
CREATE INDEX trades_by_strategy ON trades (strategy_id, closed_at, id, execution_type, domain, pnl_usd);
CREATE INDEX trades_by_closing ON trades (closed_at);
CREATE INDEX trades_by_external_id ON trades (external_id) WHERE external_id IS NOT NULL;
CREATE INDEX trades_by_domain ON trades (domain COLLATE NOCASE) WHERE domain IS NOT NULL;

-- Counts changes to stored trades and to what they cite. With the highest id, it tells in one step whether any changed.
CREATE TABLE trade_edits (count INTEGER NOT NULL);
INSERT INTO trade_edits VALUES (0);
CREATE TRIGGER trade_updated AFTER UPDATE ON trades
BEGIN
    UPDATE trade_edits SET count = count + 1;
END;
CREATE TRIGGER trade_deleted AFTER DELETE ON trades
BEGIN
    UPDATE trade_edits SET count = count + 1;
END;
CREATE TRIGGER traded_citation_added AFTER INSERT ON strategy_citations
WHEN EXISTS (SELECT 1 FROM trades WHERE strategy_id = new.strategy_id)
BEGIN
    UPDATE trade_edits SET count = count + 1;
END;
CREATE TRIGGER traded_citation_removed AFTER DELETE ON strategy_citations
WHEN EXISTS (SELECT 1 FROM trades WHERE strategy_id = old.strategy_id)
BEGIN
    UPDATE trade_edits SET count = count + 1;
END;

-- A cache, computed from trades and citations.
CREATE TABLE skill_records (
    skill TEXT NOT NULL,
    domain TEXT NOT NULL,
    status TEXT NOT NULL,
    applied INTEGER NOT NULL,
    successes INTEGER NOT NULL,
    wilson REAL NOT NULL,
    wilson_high REAL NOT NULL,
    consecutive_failures INTEGER NOT NULL,
    proven_at TEXT,
    demoted_at TEXT,
    last_applied_at TEXT NOT NULL,
    weighted_rate REAL NOT NULL,
    effective_samples REAL NOT NULL,
    strategies INTEGER NOT NULL,
    other_strategies INTEGER NOT NULL,
    busiest_strategy_trades INTEGER NOT NULL,
    domain_rate REAL NOT NULL,
    citing_rate REAL,
    others_rate REAL,
    lift_margin REAL,
    verdict TEXT NOT NULL,
    PRIMARY KEY (skill, domain)
) WITHOUT ROWID;
