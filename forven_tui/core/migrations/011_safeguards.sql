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

-- kill-switch.json names its database by this, and so notices when that is lost or replaced.
INSERT OR IGNORE INTO kv (key, value) VALUES ('lab:database_id', '"' || hex(randomblob(8)) || '"');

CREATE TABLE risk_events (
    id INTEGER PRIMARY KEY,
    created_at TEXT NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    detail TEXT NOT NULL
);

-- A placeholder is no date, and nor is one that lay in the future when its run was stored.
CREATE TEMP TABLE false_dates AS
WITH zero_days (day) AS (
    VALUES ('1899-12-30'), ('1899-12-31'), ('1900-01-01'), ('1904-01-01'), ('1969-12-31'), ('1970-01-01')
), starts AS (
    SELECT id, start_at, end_at, julianday(recorded_at) + 1 AS latest,
        start_at < '1800' OR substr(start_at, 1, 10) IN zero_days
            OR julianday(start_at) > julianday(recorded_at) + 1 AS is_false
    FROM runs
)
SELECT id, is_false AS false_start,
    end_at < '1800' OR julianday(end_at) > latest
        OR (substr(end_at, 1, 10) IN zero_days AND coalesce(is_false OR end_at < start_at, 1)) AS false_end
FROM starts WHERE false_start OR false_end;
UPDATE runs SET
    note = CASE note WHEN '' THEN
        'Its dates were given as ' || coalesce(substr(start_at, 1, 10), 'unknown') || ' to '
        || coalesce(substr(end_at, 1, 10), 'unknown') || '. A placeholder or a day in the future does not count.'
        ELSE note END,
    start_at = CASE WHEN id IN (SELECT id FROM false_dates WHERE false_start) THEN NULL ELSE start_at END,
    end_at = CASE WHEN id IN (SELECT id FROM false_dates WHERE false_end) THEN NULL ELSE end_at END
WHERE id IN (SELECT id FROM false_dates);
DROP TABLE false_dates;

-- Strategies that an automatic cycle will end, unless their evidence changes first.
CREATE TABLE pending_ends (
    strategy_id TEXT PRIMARY KEY REFERENCES strategies (id),
    -- A digest of the evidence that fails, and when it became so.
    evidence TEXT NOT NULL,
    since TEXT NOT NULL
) WITHOUT ROWID;
CREATE INDEX pending_ends_by_time ON pending_ends (since);

-- Each death at a gate, until it is taken back.
CREATE TABLE deaths (
    decision_id INTEGER PRIMARY KEY,
    strategy_id TEXT NOT NULL REFERENCES strategies (id),
    stage TEXT NOT NULL,
    gate TEXT NOT NULL,
    value REAL,
    summary TEXT NOT NULL,
    post_mortem_id INTEGER NOT NULL,
    -- JSON: the runs that were attached, and the skills that it cited.
    run_ids TEXT NOT NULL,
    skills TEXT NOT NULL
);
CREATE INDEX deaths_by_strategy ON deaths (strategy_id);

-- A death is a decision, the post-mortem that the next decision assigned, and a move that was not forced.
-- Attachments have no date, so its runs are those that the lab had by then.
INSERT INTO deaths
WITH ends AS (
    SELECT id, strategy_id, created_at, row_number() OVER (PARTITION BY strategy_id ORDER BY id) AS nth
    FROM brain_decisions WHERE action IN ('reject', 'archive')
), moves AS (
    SELECT strategy_id, from_state, reason, details_json, row_number() OVER (PARTITION BY strategy_id ORDER BY id) AS nth
    FROM strategy_events WHERE to_state IN ('rejected', 'archived') AND json_extract(details_json, '$.force') = 0
)
SELECT ends.id, ends.strategy_id, from_state, json_extract(input_data, '$.failed_gate'),
    (
        SELECT json_extract(gate.value, '$.value') FROM json_each(details_json, '$.gates') AS gate
        WHERE json_extract(gate.value, '$.name') = json_extract(input_data, '$.failed_gate')
    ),
    reason, task.id,
    (
        SELECT json_group_array(DISTINCT run_id) FROM strategy_runs JOIN runs ON runs.id = run_id
        WHERE strategy_runs.strategy_id = ends.strategy_id AND recorded_at <= ends.created_at
    ),
    json_extract(input_data, '$.cited_skills')
FROM ends JOIN moves USING (strategy_id, nth)
JOIN agent_tasks AS task ON task.brain_decision_id = ends.id + 1 AND task.type = 'post_mortem';

-- 1 for a penalty whose death was taken back.
ALTER TABLE skill_outcome_events ADD COLUMN taken_back INTEGER NOT NULL DEFAULT 0;

-- Who named a strategy's module and who attached each run. For those already stored, its timeline tells.
ALTER TABLE strategies ADD COLUMN module_by TEXT;
UPDATE strategies SET module_by = (
    SELECT actor FROM strategy_events
    WHERE strategy_id = strategies.id AND (from_state IS NULL OR reason LIKE 'Edited: module is now %')
    ORDER BY id DESC LIMIT 1
) WHERE module NOT NULL;
ALTER TABLE strategy_runs ADD COLUMN attached_by TEXT;
UPDATE strategy_runs SET attached_by = (
    SELECT actor FROM strategy_events
    WHERE strategy_id = strategy_runs.strategy_id AND reason LIKE 'Attached % ' || role || ' run%'
    ORDER BY actor != 'agent', id DESC LIMIT 1
);

-- A run that was once a strategy's evidence stays one of its trials.
CREATE TABLE detached_runs (
    strategy_id TEXT NOT NULL REFERENCES strategies (id),
    run_id INTEGER NOT NULL,
    PRIMARY KEY (strategy_id, run_id)
) WITHOUT ROWID;

-- Result files are read again, and verdicts worked out again, by the corrected rules.
DELETE FROM run_files;
UPDATE learning_families SET changes = changes + 1;
