"""All that bears on one decision, and its lines in plain words."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from forven_tui.approvals.records import Idea
from forven_tui.approvals.rules import (
    Approval,
    ApprovalStatus,
    ApprovalType,
    Verdict,
    dethrone_cooldown,
    dethrone_denials,
)
from forven_tui.approvals.wording import consequence_of, request_of, status_of, who
from forven_tui.core.permissions import actor_text
from forven_tui.core.text import counted, listed
from forven_tui.core.times import age_text, day_text
from forven_tui.core.values import as_float, as_int, as_object, as_text
from forven_tui.decisions.records import BrainDecision
from forven_tui.effectiveness.records import SkillRecord, brief_of
from forven_tui.pipeline.rules import ModuleToRun
from forven_tui.strategies.gate_records import Gate
from forven_tui.strategies.records import Edge, StrategyDetail
from forven_tui.strategies.wording import backtest_facts, standing
from forven_tui.tasks.rules import Task

UNKNOWN = "UNKNOWN"

Fact = tuple[str, str]


class SkillStanding(NamedTuple):
    """A skill with its record in trades."""

    name: str
    #: None if the lab has no readable skill of this name.
    confidence: float | None
    #: None if they could not be read.
    records: tuple[SkillRecord, ...] | None

    @property
    def text(self) -> str:
        confidence = "(not in the lab)" if self.confidence is None else f"{self.confidence:.2f}"
        return f"{self.name} {confidence}: {f'record {UNKNOWN}' if self.records is None else brief_of(self.records)}"


class LaterTrades(NamedTuple):
    """Those that the requester had not seen."""

    closed: int
    wins: int


class Supply(NamedTuple):
    """Some of a strategy's evidence, and who gave it."""

    #: "run", "paper trade" or "live trade".
    what: str
    #: An `Actor`; None where that was not recorded.
    by: str | None
    number: int


@dataclass(frozen=True, slots=True, kw_only=True)
class ApprovalEvidence:
    """A part that does not apply, or could not be read, is None or empty; `warnings` says which could not."""

    approval: Approval
    attached: bool
    strategy: StrategyDetail | None = None
    #: Today's gates, while the request is open. Afterwards they would describe another move.
    gates: tuple[Gate, ...] = ()
    gates_title: str = ""
    later_trades: LaterTrades | None = None
    #: Today's verdict while the request is open, and afterwards the one that it was asked on.
    edge: Edge | None = None
    supplied: tuple[Supply, ...] = ()
    #: The file that approving would run.
    module: ModuleToRun | None = None
    #: The skills that the strategy cites, or the one to be reworded.
    skills: tuple[SkillStanding, ...] = ()
    #: How the strategy's family has fared, in words.
    family: str | None = None
    task: Task | None = None
    idea: Idea | None = None
    #: What a proposal would make of the skill as it is now; once decided or without the skill, only its own lines.
    diff: str | None = None
    decisions: tuple[BrainDecision, ...] = ()
    #: Other requests about the same subject, newest first.
    earlier: tuple[Approval, ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def cooldown(self) -> timedelta:
        """The one that denying a dethrone would start."""
        return dethrone_cooldown(len(dethrone_denials(self.earlier)) + 1)

    @property
    def skills_label(self) -> str:
        return "Cites" if self.approval.is_about_strategy else "Skill"

    @property
    def payload_to_show(self) -> Mapping[str, Any]:
        """What has no fixed shape to put in words."""
        approval = self.approval
        if approval.approval_type == ApprovalType.LIVE_RECOMMENDATION:
            evidence = as_object(approval.payload.get("recommendation")).get("evidence")
            return {"evidence": evidence} if evidence else {}
        return (
            approval.payload if approval.approval_type == ApprovalType.IDEA_DETHRONE or not approval.is_familiar else {}
        )

    def consequence(self, verdict: Verdict, path_text: Callable[[Path], str] = str) -> str:
        effect = consequence_of(self.approval, verdict, attached=self.attached, cooldown=self.cooldown)
        if verdict is Verdict.APPROVE and (module := self.module):
            path = path_text(Path(module.path))
            return f"{effect} It runs {path} (named by {who(module.named_by)}) as you, with no sandbox."
        return effect

    def record_facts(self, now: datetime) -> list[Fact]:
        """What is known of the subject."""
        if self.approval.is_about_strategy:
            return self._with_standing([*_stated(_advice(self.approval) | self._grounds()), *self._trading_facts(now)])
        if self.idea:
            return _stated(_idea_facts(self.idea))
        if self.approval.approval_type == ApprovalType.CHAMPIONS:
            return _champion_facts(self.approval)
        if self.approval.approval_type == ApprovalType.TASK:
            return _stated(self._task_facts())
        if self.approval.approval_type == ApprovalType.ROUTINE:
            keys = {"Schedule": "cron_expr", "Prompt": "prompt", "Tools": "tools_context", "Channel": "channel"}
            return _stated({label: self.approval.text(key) for label, key in keys.items()})
        return []

    def other_verdicts(self) -> list[str]:
        """Where refusing does more, or less, than an operator would expect."""
        approval = self.approval
        surprising = self.attached and approval.approval_type in (ApprovalType.TASK, ApprovalType.IDEA_DETHRONE)
        return (
            [self.consequence(Verdict.DENY), self.consequence(Verdict.REVISE)]
            if surprising and approval.is_open
            else []
        )

    def context_facts(self, now: datetime) -> list[Fact]:
        """What surrounds the request: its family, past refusals, and who asked why."""
        approval = self.approval
        facts = {"Family": self.family, "Earlier": self._refusals(now), "Reason": reason_of(approval)}
        if verdict := approval.classifier_recommendation:
            facts["Screening"] = f"Forven's classifier says {verdict.replace('_', ' ')}"
        return _stated(facts)

    def as_json(self) -> dict[str, Any]:
        detail = self.strategy
        evidence = {
            "consequence": self.consequence(Verdict.APPROVE) if self.approval.is_open else None,
            "other_verdicts": self.other_verdicts(),
            "gates": self.gates,
            "explanation": detail and detail.strategy.explanation if self.approval.is_open else None,
            "unexplained": detail and detail.strategy.unexplained if self.approval.is_open else None,
            "probation": detail and detail.strategy.probation,
            "edge": self.edge,
            "supplied": self.supplied,
            "module": self.module,
            "paper": detail and detail.paper,
            "live": detail and detail.live,
            "later_trades": self.later_trades,
            "skills": self.skills,
            "family": self.family,
            "task": self.task,
            "idea": self.idea,
            "diff": self.diff,
            "earlier": [each.id for each in self.earlier],
            "warnings": self.warnings,
        }
        return self.approval.as_json() | {"evidence": evidence}

    def _grounds(self) -> dict[str, str | None]:
        if self.attached:
            return {"Verdict": self.edge.explanation, "Forward": self.edge.forward_text} if self.edge else {}
        by_whom: dict[str, list[str]] = {}
        for what, by, number in self.supplied:
            by_whom.setdefault(who(by), []).append(counted(number, what))
        supplied = "; ".join(f"{listed(parts)} from {name}" for name, parts in by_whom.items())
        return {"Verdict": self.edge.summary if self.edge else None, "Evidence": supplied}

    def _with_standing(self, record: list[Fact]) -> list[Fact]:
        """Forven's explanation leads only where it holds something against the strategy."""
        if (detail := self.strategy) is None or not self.approval.is_open:
            return record
        said = [fact for fact in standing(detail.strategy) if fact[0] != "Probation"]  # That is a warning here.
        record = [*record, *backtest_facts(detail)]
        explanation = detail.strategy.explanation
        return [*said, *record] if explanation and explanation.reasons else [*record, *said]

    def _trading_facts(self, now: datetime) -> Iterator[Fact]:
        approval, detail = self.approval, self.strategy
        snapshot = as_object(approval.payload.get("strategy_snapshot"))
        if not self.gates:
            yield "Backtest", _backtest_text(as_object(snapshot.get("backtest")))
        has_traded = approval.from_stage is not None and approval.from_stage.is_trading
        if approval.is_open and detail and detail.live and detail.live.closed:
            yield "Live", detail.live.summary
        if approval.is_open and detail and detail.paper and detail.paper.closed:
            yield "Paper", detail.paper.summary
        elif approval.is_open and has_traded:
            yield "Paper", f"{UNKNOWN}: no closed paper trades were found"
        news = self.later_trades and self.later_trades.closed
        # Our own requests state the whole record, so until there is news that would only repeat it.
        if (
            has_traded
            and (self.attached or news or not approval.is_open)
            and (forward := _forward_text(as_object(snapshot.get("forward"))))
        ):
            yield "As asked", f"{forward} ({age_text(approval.created_at, now)})"
        if (later := self.later_trades) and later.closed:
            yield "Since", f"{counted(later.closed, 'more trade')}: {later.wins} won, {later.closed - later.wins} lost"

    def _task_facts(self) -> dict[str, str | None]:
        approval, task = self.approval, self.task
        awaited = approval.is_open or any(each.is_open for each in self.earlier)
        stranded = self.attached and task and task.status == "blocked" and not awaited
        return {
            "Now": "It stays blocked, with no open approval." if stranded else None,
            "Task": task.title if task else approval.reason,
            "Type": task.type if task else approval.text("task_type"),
            "Agent": task.role if task else approval.text("agent_id"),
            "Strategy": task.strategy_id if task else approval.text("strategy_id"),
            "Brief": _brief(task) if task else UNKNOWN,
        }

    def _refusals(self, now: datetime) -> str | None:
        refused = [
            each
            for each in self.earlier
            if each.id < self.approval.id and each.status in (ApprovalStatus.DENIED, ApprovalStatus.REVISED)
        ]
        if not refused:
            return None
        last = refused[0]
        when = f" {day_text(last.decided_at, now)}" if last.decided_at else ""
        note = f': "{last.feedback}"' if last.feedback else ""
        times = f"refused {len(refused)} times; last, " if len(refused) > 1 else ""
        return f"{times}{request_of(last)} {status_of(last, now)}{when}{note}"


def never_applied(approval: Approval, detail: StrategyDetail) -> bool:
    """Forven leaves a move marked as approved when its gates then refuse it."""
    since, asked = detail.strategy.stage_changed_at, approval.created_at
    unmoved = detail.strategy.stage is approval.from_stage and since is not None and asked is not None and since < asked
    return approval.moves_strategy and approval.status == ApprovalStatus.APPROVED and unmoved


def reason_of(approval: Approval) -> str | None:
    """The requester's own words. Forven wraps them in boilerplate, and lets a decider overwrite `reason`."""
    if approval.approval_type == ApprovalType.TASK:
        return None  # Its reason is the task's title.
    return approval.text("trigger_reason") or approval.text("rationale") or approval.reason


def outcome_of(approval: Approval, now: datetime) -> str:
    """How a closed approval ended, in a sentence."""
    by = f" by {actor_text(approval.actor)}" if approval.actor and approval.status != ApprovalStatus.EXPIRED else ""
    when = f" {age_text(approval.decided_at, now)}" if approval.decided_at else ""
    note = f': "{approval.feedback}"' if approval.feedback else "."
    return f"{status_of(approval, now).capitalize()}{by}{when}{note}"


def _stated(facts: dict[str, str | None]) -> list[Fact]:
    return [(label, text) for label, text in facts.items() if text]


def _idea_facts(idea: Idea) -> dict[str, str | None]:
    return {
        "Idea": f"{idea.display_id} {idea.title}".strip(),
        "Now": ", ".join(filter(None, (idea.status, idea.standing))),
        "Thesis": idea.market_thesis,
        "Mechanism": idea.mechanism,
        "Markets": ", ".join(idea.markets),
        "Tried as": listed(idea.strategies) if idea.strategies else None,
        "Notes": idea.operator_notes,
    }


def _champion_facts(approval: Approval) -> list[Fact]:
    changes = approval.payload.get("champion_changes")
    lines = [
        f"{as_text(each.get('regime')) or UNKNOWN}: {as_text(each.get('old_champion_strategy_id')) or 'none'} → "
        f"{as_text(each.get('new_champion_strategy_id')) or 'none'}"
        for each in map(as_object, changes if isinstance(changes, list) else [])
    ]
    return [("" if index else "Champions", line) for index, line in enumerate(lines or ["no change is listed"])]


def _advice(approval: Approval) -> dict[str, str | None]:
    """What a recommendation to go live proposes. Approving it sets none of this."""
    advice = as_object(approval.payload.get("recommendation"))
    amount, multiplier = as_float(advice.get("proposed_arm_usd")), as_float(advice.get("risk_multiplier"))
    sizes = (amount is not None and f"{amount:,.2f} USD", multiplier is not None and f"{multiplier:g} times the risk")
    reasons = advice.get("reasons")
    return {
        "Proposes": ", ".join(size for size in sizes if size),
        "Reasons": "; ".join(map(as_text, reasons)) if isinstance(reasons, list) else as_text(reasons),
    }


def _brief(task: Task) -> str | None:
    """Nothing where it only repeats the title."""
    return None if task.description.rstrip(".") == task.title else task.description


def _backtest_text(figures: dict[str, Any]) -> str:
    forms = {"sharpe": "Sharpe {:.2f}", "total_return": "return {:+.1%}", "max_drawdown": "drawdown {:.1%}"}
    known = {key: as_float(figures.get(key)) for key in (*forms, "trades")}
    parts = [forms.get(key, "{:,.0f} trades").format(value) for key, value in known.items() if value is not None]
    return f"{', '.join(parts)}, as asked" if parts else UNKNOWN


def _forward_text(forward: dict[str, Any]) -> str | None:
    closed, wins, days = (as_int(forward.get(key)) for key in ("closed_trades", "wins", "window_days"))
    if closed is None:
        return None
    gain = as_float(forward.get("realized_pnl_pct_sum"))
    parts = (f"{closed} closed", wins is not None and f"{wins} won", gain is not None and f"{gain:+.1%}")
    return (f"over {days} days, " if days else "") + ", ".join(as_text(part) for part in parts if part)
