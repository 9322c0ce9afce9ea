-- The family that each run was sorted into, and what learning made of it.
CREATE TABLE run_decisions (
    run_id INTEGER PRIMARY KEY,
    family TEXT NOT NULL,
    -- NULL until the run's family has been judged.
    decision TEXT,
    counted INTEGER NOT NULL DEFAULT 0,
    reason TEXT NOT NULL DEFAULT ''
);
CREATE INDEX run_decisions_family ON run_decisions (family);

-- A family waits to be judged while `changes` is ahead of `judged`.
CREATE TABLE learning_families (
    family TEXT PRIMARY KEY,
    changes INTEGER NOT NULL DEFAULT 1,
    judged INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX learning_families_waiting ON learning_families (family) WHERE changes > judged;

-- Every pattern that has been a hypothesis or a skill. A row outlives its file, which is how a
-- dismissed, pruned or archived pattern is kept from returning on the same evidence.
CREATE TABLE patterns (
    name TEXT PRIMARY KEY,
    claim TEXT NOT NULL UNIQUE,
    family TEXT NOT NULL,
    -- What learning last made of it: 'hypothesis', 'skill' or 'withdrawn'.
    state TEXT NOT NULL,
    hypothesis_id TEXT,
    -- The newest run of the family while the pattern's file was last there to be updated.
    seen_run_id INTEGER NOT NULL,
    -- While it misses evidence, being archived or unreadable: how its files looked then.
    behind TEXT,
    -- JSON: the parts of its confidence, the lines that learning wrote, and its votes.
    score TEXT,
    written TEXT NOT NULL,
    ballot TEXT NOT NULL
);
CREATE INDEX patterns_family ON patterns (family);
CREATE INDEX patterns_behind ON patterns (name) WHERE behind IS NOT NULL;

CREATE TABLE pattern_runs (
    pattern TEXT NOT NULL,
    run_id INTEGER NOT NULL,
    -- 'for', 'against' or 'uncounted'.
    side TEXT NOT NULL,
    PRIMARY KEY (pattern, run_id)
) WITHOUT ROWID;
CREATE INDEX pattern_runs_run ON pattern_runs (run_id);

CREATE TABLE consolidations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    created_at TEXT NOT NULL,
    created_by TEXT NOT NULL,
    -- JSON: what was archived, pruned and re-aged.
    done TEXT NOT NULL
);
