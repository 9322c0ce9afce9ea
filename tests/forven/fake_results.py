"""The stand-in's backtest results."""

import json

from tests.forven.backtests import checkout_results
from tests.forven.fake_state import FakeState, RefusalError


def _figures(metrics: dict) -> dict:
    names = {"sharpe_ratio": "sharpe", "total_return": "total_return_pct", "max_drawdown": "max_drawdown_pct"}
    names |= {name: name for name in ("win_rate", "total_trades")}
    return {name: metrics.get(stored) for name, stored in names.items()}


def result(forven: FakeState, result_id: str) -> dict:
    row = forven.row("SELECT * FROM backtest_results WHERE result_id = ?", result_id)
    if row is None:
        raise RefusalError(404, "Result not found")

    def load(name: str) -> list[dict]:
        folders = checkout_results(forven.home), forven.home / "data" / "results"
        paths = (folder / f"{result_id}_{name}.json" for folder in folders)
        return next((json.loads(path.read_text()) for path in paths if path.exists()), [])

    def curve(name: str) -> list[dict]:
        return [{"timestamp": point["timestamp"], "equity": point["equity"]} for point in load(name)]

    trades = [{key: value for key, value in trade.items() if key != "pnl_pct"} for trade in load("trades")]
    reply = {"metrics": _figures(json.loads(row["metrics_json"])), "config": json.loads(row["config_json"] or "{}")}
    curves = {f"{name}_curve{full}": curve(name + full) for name in ("equity", "benchmark") for full in ("", "_full")}
    return {"id": result_id, "trades": trades} | reply | curves


def newest(forven: FakeState, limit: str) -> list[dict]:
    """The product never asks for this, since Forven's may trash weak rows as it lists them."""
    sql = "SELECT * FROM backtest_results WHERE result_type = 'backtest' AND deleted_at IS NULL"
    return [
        {"id": row["result_id"], "start": row["start_date"], "end": row["end_date"]}
        | {name: row[name] for name in ("strategy_id", "symbol", "timeframe", "created_at", "result_type")}
        | (figures := _figures(json.loads(row["metrics_json"])))
        | {"win_rate": round(figures["win_rate"] * 100, 2)}
        for row in forven.db.execute(f"{sql} ORDER BY created_at DESC LIMIT ?", [int(limit)])
    ]


ROUTES = [
    ("GET", "/api/results/([^/]+)", result, False),
    ("GET", r"/api/results\?limit=(\d+)", newest, False),
]
