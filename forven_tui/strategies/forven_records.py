"""What only Forven says of a strategy: why it is where it is, and its probation."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime

from forven_tui.core.stages import Stage
from forven_tui.strategies.gate_records import Gate


@dataclass(frozen=True, slots=True, kw_only=True)
class Probation:
    """How later builds of Forven let a strategy trade live: at a part of its size, until it has proved itself."""

    #: `active`, `paused`, `demoting`, `graduated` or `demoted`; empty if unknown.
    state: str
    #: Percent of full size.
    size_pct: float | None = None
    size_locked: bool = False
    entered_at: datetime | None = None
    reason: str = ""

    @property
    def is_over(self) -> bool:
        """A state that is not known never counts as over."""
        return self.state == "graduated" and self.size_pct in (None, 100)

    @property
    def stage_text(self) -> str:
        if self.state in ("paused", "demoting", "demoted"):
            return f"live {self.state}"
        is_sized = self.state in ("active", "graduated") and self.size_pct is not None
        return f"live {self.size_pct:.4g}%" if is_sized else "probation"

    @property
    def summary(self) -> str:
        size = "size UNKNOWN" if self.size_pct is None else f"{self.size_pct:g}% of full size"
        sized = not self.is_over and self.state != "demoted"
        parts = (self.state or "state UNKNOWN", sized and size, sized and self.size_locked and "locked")
        return ", ".join(part for part in parts if part) + (f" ({self.reason})" if self.reason else "")


@dataclass(frozen=True, slots=True, kw_only=True)
class Blocker:
    reason: str
    code: str
    #: `evidence` if more of it may help, `merit` if the strategy falls short, `approval` if only that is awaited.
    kind: str
    action: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Explanation:
    """Forven's own account of why a strategy is where it is."""

    #: `ready`, `waiting_evidence`, `blocked_merit`, `awaiting_operator` or `live`.
    status: str
    #: None where there is no next stage.
    promotable: bool | None
    gate_reason: str
    blockers: tuple[Blocker, ...]
    next_action: str
    next_stage: Stage | None
    #: Its readiness steps, with Forven's limits.
    checks: tuple[Gate, ...]
    pending_approval: int | None
    as_of: datetime = field(compare=False)

    @property
    def reasons(self) -> tuple[str, ...]:
        """What its gates hold against it, apart from a wait for the operator."""
        if self.blockers or self.promotable is not False:
            return tuple(dict.fromkeys(each.reason for each in self.blockers if each.kind != "approval"))
        awaited = self.pending_approval is not None and "approval" in self.gate_reason.lower()
        return () if awaited else (self.gate_reason or "Forven gives no reason",)

    @property
    def actions(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, (self.next_action, *(each.action for each in self.blockers)))))

    @property
    def status_text(self) -> str:
        approval = f" on approval {self.pending_approval}" if self.pending_approval else ""
        return {
            "ready": f"ready for {self.next_stage.label}" if self.next_stage else "ready",
            "waiting_evidence": "waits for evidence",
            "blocked_merit": "blocked on merit",
            "awaiting_operator": f"waits for your decision{approval}",
        }.get(self.status, self.status.replace("_", " "))
