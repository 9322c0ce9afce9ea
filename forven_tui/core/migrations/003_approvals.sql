-- Forven's table, so that one reader serves both modes, plus the last two columns.
CREATE TABLE approvals (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    approval_type TEXT NOT NULL,
    target_type TEXT NOT NULL DEFAULT 'strategy',
    target_id TEXT,
    requested_status TEXT,
    status TEXT NOT NULL DEFAULT 'pending_approval',
    actor TEXT,
    reason TEXT,
    payload TEXT,
    feedback TEXT,
    decision TEXT,
    error TEXT,
    owner TEXT DEFAULT 'ceo',
    created_at TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    decided_at TEXT,
    expires_at TEXT,
    classifier_recommendation TEXT,
    classifier_reasoning TEXT,
    classifier_model TEXT,
    classifier_at TEXT,
    auto_approved INTEGER DEFAULT 0,
    escalated_at TEXT,
    escalated_to TEXT,
    requested_by TEXT,
    evidence_key TEXT NOT NULL DEFAULT ''
);
CREATE INDEX approvals_by_status ON approvals (status);
CREATE INDEX approvals_by_target ON approvals (target_type, target_id);
