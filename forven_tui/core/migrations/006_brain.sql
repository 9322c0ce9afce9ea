-- The pipeline. Tables and columns that Forven also has keep Forven's names.

CREATE TABLE strategies (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    name_key TEXT NOT NULL UNIQUE,
    family TEXT NOT NULL,
    symbol TEXT,
    timeframe TEXT,
    module TEXT,
    stage TEXT NOT NULL,
    status_reason TEXT,
    -- The gate at which the brain ended it; NULL if it lives, or was ended by hand or as untestable.
    failed_gate TEXT,
    ceiling_usd REAL,
    -- The latest assessment, kept so that lists can sort and filter by it.
    blocking_gate TEXT,
    blocker TEXT NOT NULL DEFAULT '',
    sharpe REAL,
    max_drawdown REAL,
    trades INTEGER,
    robustness REAL,
    revision INTEGER NOT NULL,
    created_at TEXT NOT NULL,
    stage_changed_at TEXT NOT NULL,
    updated_at TEXT NOT NULL
);
CREATE INDEX strategies_by_stage ON strategies (stage, id);
CREATE INDEX strategies_by_revision ON strategies (revision);
CREATE INDEX strategies_by_creation ON strategies (created_at);
CREATE INDEX strategies_by_failure ON strategies (failed_gate) WHERE failed_gate IS NOT NULL;

-- No foreign key: imported trades may cite skills for a strategy outside the pipeline.
CREATE TABLE strategy_citations (
    id INTEGER PRIMARY KEY,
    strategy_id TEXT NOT NULL,
    skill_name TEXT NOT NULL,
    UNIQUE (strategy_id, skill_name)
);
CREATE INDEX strategy_citations_by_skill ON strategy_citations (skill_name, strategy_id);

-- A run can have several roles: the chosen setting is often one of the sweep around it.
CREATE TABLE strategy_runs (
    strategy_id TEXT NOT NULL REFERENCES strategies (id),
    run_id INTEGER NOT NULL,
    role TEXT NOT NULL,
    PRIMARY KEY (strategy_id, run_id, role)
) WITHOUT ROWID;
CREATE INDEX strategy_runs_by_run ON strategy_runs (run_id);

-- A cache. The key names the run, its revision and the settings of the simulation.
CREATE TABLE monte_carlo_results (
    key TEXT PRIMARY KEY,
    drawdown REAL
) WITHOUT ROWID;

CREATE TABLE strategy_events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    strategy_id TEXT NOT NULL REFERENCES strategies (id),
    from_state TEXT,
    to_state TEXT NOT NULL,
    actor TEXT,
    reason TEXT,
    details_json TEXT,
    created_at TEXT NOT NULL
);
CREATE INDEX strategy_events_by_strategy ON strategy_events (strategy_id, id);

CREATE TABLE brain_decisions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    cycle_id TEXT,
    situation_summary TEXT,
    decision_json TEXT,
    action_taken TEXT,
    outcome_observed TEXT,
    outcome_at TEXT,
    prompt_hash TEXT,
    created_at TEXT NOT NULL,
    action TEXT NOT NULL,
    strategy_id TEXT,
    approval_id INTEGER
);
CREATE INDEX brain_decisions_by_strategy ON brain_decisions (strategy_id, action);
CREATE INDEX brain_decisions_by_approval ON brain_decisions (approval_id) WHERE approval_id IS NOT NULL;

CREATE TABLE agent_tasks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    display_id TEXT,
    agent_id TEXT NOT NULL,
    type TEXT NOT NULL,
    title TEXT NOT NULL,
    description TEXT,
    strategy_id TEXT,
    status TEXT NOT NULL,
    assigned_by TEXT NOT NULL,
    input_data TEXT,
    output_data TEXT,
    error TEXT,
    cost_usd REAL NOT NULL DEFAULT 0,
    input_tokens INTEGER NOT NULL DEFAULT 0,
    output_tokens INTEGER NOT NULL DEFAULT 0,
    total_tokens INTEGER NOT NULL DEFAULT 0,
    provider TEXT,
    model_id TEXT,
    brain_decision_id INTEGER,
    created_at TEXT NOT NULL,
    started_at TEXT,
    completed_at TEXT,
    clearance TEXT NOT NULL,
    -- 1 while it stands for evidence that a gate lacks, so that the brain asks only once.
    for_evidence INTEGER NOT NULL DEFAULT 0,
    claimed_by TEXT,
    claim INTEGER NOT NULL DEFAULT 0,
    lease_expires_at TEXT
);
CREATE INDEX agent_tasks_by_strategy ON agent_tasks (strategy_id);
CREATE INDEX agent_tasks_by_status ON agent_tasks (status, agent_id, id);
CREATE INDEX agent_tasks_by_decision ON agent_tasks (brain_decision_id);
CREATE INDEX agent_tasks_waiting ON agent_tasks (clearance) WHERE clearance = 'waiting';

-- A task can be tried on several days, and the daily cap needs to know which day paid.
CREATE TABLE task_costs (
    id INTEGER PRIMARY KEY,
    task_id INTEGER NOT NULL REFERENCES agent_tasks (id),
    claim INTEGER NOT NULL,
    cost_usd REAL NOT NULL,
    created_at TEXT NOT NULL,
    UNIQUE (task_id, claim)
);
CREATE INDEX task_costs_by_time ON task_costs (created_at);

-- Outcomes whose skill could not be read when its strategy moved. They are closed once it can be.
CREATE TABLE owed_outcomes (
    id INTEGER PRIMARY KEY,
    skill_name TEXT NOT NULL,
    strategy_id TEXT NOT NULL,
    outcome TEXT NOT NULL,
    delta REAL NOT NULL,
    triggered_by TEXT NOT NULL,
    notes TEXT NOT NULL,
    UNIQUE (skill_name, strategy_id, triggered_by)
);
