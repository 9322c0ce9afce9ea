"""Values that JSON parsers accept and schema-driven fuzzing never sends. None may be a server error."""

import json

import pytest

from tests.pipeline.bench import SKILL

ODD = (
    "NaN",
    "-Infinity",
    "1e999",
    "9" * 30,
    '"\\ud800"',
    '"\\u0000"',
    '["\\ud800"]',
    f"[{'9' * 30}]",
    "[" * 600 + "]" * 600,
)
RUN = {"strategy": "A", "trades": 20, "sharpe": 1, "start": "2020-01-01", "params": {}, "trade_returns": [0.1]}
REPORT = {"claim": 1, "output": "Done", "cost_usd": 0, "model_id": "m", "input_tokens": 1}


@pytest.mark.parametrize(
    ("route", "usual"),
    [
        ("POST /api/backtests?for=S00001", RUN),
        ("POST /api/trades?for=S00001", {"closed_at": "2026-01-01", "pnl": 1, "id": "1", "return": 0, "skills": "a"}),
        ("POST /api/strategies", {"name": "A", "cited_skills": [], "family": "a", "module": "a.py"}),
        ("POST /api/strategies/S00001/move", {"stage": "paper", "reason": "", "ceiling_usd": 1, "revision": 0}),
        (f"POST /api/skills/{SKILL}/proposals", {"description": "A", "add_what_works": [], "evidence_decisions": []}),
        ("POST /api/brain/lessons", {"situation_pattern": "A", "lesson_text": "B", "evidence_decisions": []}),
        ("PUT /api/brain/memory", {"body": "A", "revision": 0}),
        ("POST /api/approvals/1/approve", {"feedback": "A", "live_notional_ceiling_usd": 1, "revision": "0"}),
        ("POST /api/tasks", {"type": "research", "title": "A", "description": "", "strategy": "S00001"}),
        ("POST /api/tasks/claim", {"role": "risk-manager", "agent": "A", "types": []}),
        ("POST /api/tasks/1/finish", REPORT),
        ("POST /api/risk/equity", {"equity": 1}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_odd_value_in_any_field_is_taken_or_refused(bench, operator, route, usual):
    bench.ready_for_paper()
    bench.register(), bench.cycle(), bench.lab.tasks.claim("simulation-agent")
    for field in usual:
        for value in ODD:
            content = json.dumps(usual | {field: "?"}).replace('"?"', value)
            response = operator.request(*route.split(), content=content, headers={"Content-Type": "application/json"})
            assert response.status_code < 500, (field, value, response.text)
    bench.lab.learning.learn(), bench.cycle()
    for listed in ("backtests", "trades", "strategies", "tasks", "approvals", "context"):
        assert operator.get(f"/api/{listed}").status_code == 200
