"""Forven's health routes. They need no key, so they say nothing of what the lab holds or where it is."""

from contextlib import suppress

from fastapi import APIRouter

from forven_tui.core.errors import StoreError
from forven_tui.lab.lab import Lab
from forven_tui.server.parameters import TheLab
from forven_tui.server.replies import Json

router = APIRouter(tags=["health"])


@router.get("/health", include_in_schema=False)
@router.get("/api/health")
def get_health(lab: TheLab) -> Json:
    """`{status, time, issues}`. The status is `ok` or `degraded`, and the reply 200 either way."""
    issues = _issues(lab)
    state = {"status": "degraded" if issues else "ok", "time": lab.clock(), "issues": issues}
    return Json(state | {"details": {}, "mainnet_armed": False, "mainnet_arming": {}})


@router.get("/api/health/status")
def get_health_status(lab: TheLab) -> Json:
    """`overall` is `green` or `red`."""
    state = {"overall": "red" if _issues(lab) else "green", "checked_at": lab.clock()}
    return Json(state | {"components": [], "data_checks": [], "monitor_running": False, "monitor_unavailable": False})


@router.get("/api/health/alerts")
def get_health_alerts(lab: TheLab) -> Json:
    alerts = [{"severity": "warning", "message": issue} for issue in _issues(lab)]
    return Json({"alerts": alerts, "count": len(alerts)})


def _issues(lab: Lab) -> list[str]:
    issues = []
    with suppress(StoreError):
        if lab.risk.state().flatten_failed:
            issues.append("the flatten command failed: run forven-tui doctor")
    try:
        lab.approvals.pending_count()
        if len(lab.status.read().notices) > len(issues):
            issues.append("the lab has a notice: see the dashboard, or forven-tui doctor")
    except StoreError:
        issues.append("the database cannot be read: run forven-tui doctor")
    return issues
