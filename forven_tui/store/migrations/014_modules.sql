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
