CREATE TABLE kv (
    key TEXT PRIMARY KEY,
    value TEXT,
    updated_at TEXT
) WITHOUT ROWID;

CREATE TABLE pending_files (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL,
    content BLOB,
    target TEXT,
    replaces TEXT
);

CREATE TABLE quant_skills_history (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    skill_name TEXT NOT NULL,
    version INTEGER NOT NULL,
    parent_version INTEGER,
    change_summary TEXT NOT NULL,
    evidence_task_id TEXT,
    created_by TEXT NOT NULL,
    created_at TEXT NOT NULL,
    confidence REAL,
    body_diff TEXT NOT NULL,
    content TEXT,
    UNIQUE (skill_name, version)
);

CREATE TABLE skill_outcome_events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    skill_name TEXT NOT NULL,
    strategy_id TEXT NOT NULL,
    outcome TEXT NOT NULL CHECK (outcome IN ('positive', 'negative', 'neutral')),
    confidence_delta REAL NOT NULL,
    confidence_before REAL NOT NULL,
    confidence_after REAL NOT NULL,
    evidence_task_id TEXT,
    triggered_by TEXT NOT NULL,
    notes TEXT,
    created_at TEXT NOT NULL,
    UNIQUE (skill_name, strategy_id, triggered_by)
);
CREATE INDEX outcomes_by_skill ON skill_outcome_events (skill_name, created_at DESC, id DESC, confidence_delta);
CREATE INDEX outcomes_by_strategy ON skill_outcome_events (strategy_id, created_at DESC);
CREATE INDEX outcomes_by_kind ON skill_outcome_events (outcome, created_at DESC);

CREATE TABLE skill_index (
    folder TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    archived INTEGER NOT NULL,
    signature TEXT NOT NULL,
    digest TEXT NOT NULL,
    rank REAL NOT NULL,
    type TEXT,
    regime TEXT,
    confidence REAL,
    sample_size INTEGER,
    version INTEGER,
    last_validated TEXT,
    periods INTEGER,
    contested INTEGER NOT NULL,
    problem TEXT,
    warning TEXT,
    forven_sees INTEGER NOT NULL,
    description TEXT NOT NULL,
    words TEXT NOT NULL,
    rest TEXT NOT NULL
);
CREATE INDEX skills_by_rank ON skill_index (archived, rank, name);
CREATE INDEX skills_by_regime ON skill_index (archived, regime COLLATE NOCASE, rank, name);
CREATE UNIQUE INDEX skills_by_name ON skill_index (archived, name);

CREATE TABLE hypothesis_index (
    id TEXT PRIMARY KEY,
    signature TEXT NOT NULL,
    digest TEXT NOT NULL,
    pattern TEXT NOT NULL,
    count INTEGER NOT NULL,
    against INTEGER NOT NULL,
    last_seen TEXT,
    problem TEXT,
    words TEXT NOT NULL,
    content TEXT NOT NULL
);
CREATE INDEX hypotheses_by_pattern ON hypothesis_index (pattern);

CREATE TABLE skill_standing (
    skill TEXT PRIMARY KEY,
    applied INTEGER NOT NULL,
    successes INTEGER NOT NULL,
    wilson REAL NOT NULL,
    proven INTEGER NOT NULL,
    failing INTEGER NOT NULL,
    helps INTEGER NOT NULL,
    hurts INTEGER NOT NULL
) WITHOUT ROWID;
