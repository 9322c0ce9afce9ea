-- Who stored a trade's present figures. NULL from before that was kept.
ALTER TABLE trades ADD COLUMN imported_by TEXT;

-- The account's size at a strategy's first trade of one kind.
CREATE TABLE trade_balances (
    strategy_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    amount REAL NOT NULL,
    PRIMARY KEY (strategy_id, kind)
) WITHOUT ROWID;
CREATE TRIGGER trade_balance_given AFTER INSERT ON trade_balances
BEGIN
    UPDATE trade_edits SET count = count + 1;
END;

-- Every correction, move and removal of a trade, and every balance given.
CREATE TABLE trade_changes (
    id INTEGER PRIMARY KEY,
    -- NULL for a balance.
    trade_id INTEGER,
    strategy_id TEXT NOT NULL,
    strategy TEXT NOT NULL,
    change TEXT NOT NULL,
    -- JSON objects. `now` is NULL after a removal.
    was TEXT NOT NULL,
    now TEXT,
    source TEXT,
    changed_by TEXT NOT NULL,
    changed_at TEXT NOT NULL
);

-- The trades that a source held when it was last read, so that its next version can be compared with them.
CREATE TABLE trade_readings (
    strategy_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    source TEXT NOT NULL,
    -- What the file itself called the strategy, if anything.
    named TEXT NOT NULL,
    -- A JSON list.
    trade_ids TEXT NOT NULL,
    PRIMARY KEY (strategy_id, kind, source)
);
CREATE INDEX trade_readings_by_source ON trade_readings (source);
INSERT INTO trade_readings
SELECT strategy_id, execution_type, imported_from, '', json_group_array(id)
FROM trades WHERE imported_from NOT NULL GROUP BY 1, 2, 3;

-- Trades stored with a placeholder date, or one that was still to come. They are listed, but count toward nothing.
CREATE TABLE misdated_trades (id INTEGER PRIMARY KEY);
INSERT INTO misdated_trades
SELECT id FROM trades
WHERE closed_at < '1971' OR closed_at >= '9999' OR julianday(closed_at) > julianday(created_at) + 1;
UPDATE trade_edits SET count = count + 1 WHERE EXISTS (SELECT 1 FROM misdated_trades);
