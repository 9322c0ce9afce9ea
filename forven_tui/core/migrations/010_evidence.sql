ALTER TABLE runs ADD COLUMN net_exposure REAL;
ALTER TABLE runs ADD COLUMN profit_factor REAL;
ALTER TABLE runs ADD COLUMN sortino REAL;
ALTER TABLE runs ADD COLUMN daily_sortino REAL;
ALTER TABLE runs ADD COLUMN annual_return REAL;
ALTER TABLE runs ADD COLUMN balance REAL;
ALTER TABLE runs ADD COLUMN smoothing REAL;
-- Stored by an earlier reader: the next reading of its file corrects it.
ALTER TABLE runs ADD COLUMN outdated INTEGER NOT NULL DEFAULT 0;
UPDATE runs SET outdated = 1;
CREATE INDEX runs_outdated ON runs (trades, sharpe) WHERE outdated;
CREATE INDEX runs_nameless ON runs (source) WHERE coalesce(strategy, name_hint) IS NULL;
DELETE FROM run_files;

-- freqtrade's closed-trade ratio, on the conventional scale.
UPDATE runs SET daily_sharpe = sharpe * sqrt((julianday(end_at) - julianday(start_at)) / trades)
WHERE tool = 'freqtrade' AND daily_sharpe IS NULL AND sharpe NOT NULL AND trades > 0 AND end_at > start_at;

-- Little-endian singles, and the columns of `runs.rows`.
ALTER TABLE run_series ADD COLUMN daily_returns BLOB NOT NULL DEFAULT x'';
ALTER TABLE run_series ADD COLUMN trades BLOB NOT NULL DEFAULT x'';

-- A fraction of the stake.
ALTER TABLE trades ADD COLUMN gain REAL;

ALTER TABLE hypothesis_index ADD COLUMN strength REAL;
ALTER TABLE hypothesis_index ADD COLUMN years REAL;

-- Every run is sorted again, since families are named differently.
ALTER TABLE run_decisions ADD COLUMN name TEXT NOT NULL DEFAULT '';
CREATE INDEX run_decisions_name ON run_decisions (name, family);
DELETE FROM kv WHERE key = 'learning:revision';
UPDATE learning_families SET changes = changes + 1;

-- A family waits to be reviewed while `changes` is ahead of this.
ALTER TABLE learning_families ADD COLUMN reviewed INTEGER NOT NULL DEFAULT 0;
CREATE INDEX learning_families_unreviewed ON learning_families (family) WHERE changes > reviewed;

-- As before, but families that have merged can leave several skills with one claim.
CREATE TABLE followed (
    name TEXT PRIMARY KEY,
    claim TEXT NOT NULL,
    family TEXT NOT NULL,
    state TEXT NOT NULL,
    hypothesis_id TEXT,
    seen_run_id INTEGER NOT NULL,
    behind TEXT,
    -- JSON: the parts of its confidence, the lines that learning wrote, and what its runs show.
    score TEXT,
    written TEXT NOT NULL,
    finding TEXT NOT NULL,
    -- Its runs may have been sorted into a family of another name.
    displaced INTEGER NOT NULL DEFAULT 0
);
INSERT INTO followed
SELECT name, claim, family, state, hypothesis_id, seen_run_id, behind,
    json_remove(score, '$.supporting_weight', '$.total_weight', '$.supporting_votes', '$.total_votes'),
    written,
    json_object(
        'supporting', json((
            SELECT json_group_array(run.value) FROM json_each(ballot, '$.votes') vote, json_each(vote.value, '$[7]') run
            WHERE json_extract(vote.value, '$[1]')
        )),
        'contradicting', json((
            SELECT json_group_array(run.value) FROM json_each(ballot, '$.votes') vote, json_each(vote.value, '$[7]') run
            WHERE NOT json_extract(vote.value, '$[1]')
        ))
    ),
    1
FROM patterns;
DROP TABLE patterns;
ALTER TABLE followed RENAME TO patterns;
CREATE INDEX patterns_family ON patterns (family);
CREATE INDEX patterns_behind ON patterns (name) WHERE behind IS NOT NULL;
DELETE FROM pattern_runs WHERE side = 'uncounted';

-- Trials of a strategy that the user ran and never imported.
CREATE TABLE declared_trials (
    name TEXT PRIMARY KEY,
    count INTEGER NOT NULL
) WITHOUT ROWID;

-- A cache, computed from runs and trades: one row for each strategy name.
CREATE TABLE reviews (
    name TEXT PRIMARY KEY,
    strategy TEXT NOT NULL,
    family TEXT NOT NULL,
    verdict TEXT NOT NULL,
    forward TEXT,
    -- Lowest for the most promising.
    rank REAL NOT NULL,
    runs INTEGER NOT NULL,
    trials INTEGER NOT NULL,
    years REAL NOT NULL,
    sharpe REAL,
    max_drawdown REAL,
    luck REAL,
    expected_sharpe REAL,
    -- JSON: the whole record.
    record TEXT NOT NULL
);
CREATE INDEX reviews_by_rank ON reviews (rank, name);
CREATE INDEX reviews_by_family ON reviews (family);
