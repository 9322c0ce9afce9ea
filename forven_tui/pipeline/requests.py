"""What the brain asks the operator, in the shapes that Forven's approvals have."""

from collections.abc import Sequence
from typing import Any

from forven_tui.approvals.rules import ApprovalRequest, ApprovalType
from forven_tui.core.permissions import Actor
from forven_tui.core.stages import Stage
from forven_tui.pipeline.policy import AskToDethrone, AskToPromote, Case
from forven_tui.strategies.gate_results import Gate
from forven_tui.strategies.records import Figures


def promotion_request(case: Case, figures: Figures, step: AskToPromote) -> ApprovalRequest:
    reason = f"Passes all {len(step.gates)} gates into {step.to.label}."
    if step.to is Stage.LIVE and case.evidence.paper:
        reason += f" On paper: {case.evidence.paper.summary}."
    elif figures.robustness is not None:
        reason += f" Robustness {figures.robustness:.2f}."
    if step.import_error:
        reason += f" Not promoted automatically, since its module does not import: {step.import_error}"
    payload = _move_payload(case, figures, "promote", step.to, reason, step.gates)
    if module := case.module_to_run:
        payload["module"] = module._asdict()
    return ApprovalRequest(ApprovalType.PROMOTION, case.strategy.id, step.to, reason, payload, case.evidence.key())


def dethrone_request(case: Case, figures: Figures, step: AskToDethrone) -> ApprovalRequest:
    reason = " ".join(f"{gate.summary}." for gate in step.breaches)
    payload = _move_payload(case, figures, "dethrone", Stage.ARCHIVED, reason, step.breaches)
    return ApprovalRequest(ApprovalType.DETHRONE, case.strategy.id, Stage.ARCHIVED, reason, payload, step.evidence_key)


def _move_payload(
    case: Case, figures: Figures, action: str, to: Stage, reason: str, gates: Sequence[Gate]
) -> dict[str, Any]:
    strategy = case.strategy
    snapshot: dict[str, Any] = {
        "name": strategy.name,
        "symbol": strategy.symbol,
        "backtest": {"sharpe": figures.sharpe, "max_drawdown": figures.max_drawdown, "trades": figures.trades},
    }
    if paper := case.evidence.paper:
        snapshot["forward"] = {
            "window_days": int(paper.days),
            "closed_trades": paper.closed,
            "wins": paper.wins,
            "total_return": paper.total_return,
        }
    return {
        "strategy_id": strategy.id,
        "current_stage": strategy.stage,
        "recommended_action": action,
        "recommended_target_stage": to,
        "trigger_actor": Actor.BRAIN,
        "trigger_reason": reason,
        "strategy_snapshot": snapshot,
        "gates": gates,
        "edge": case.evidence.edge(),
    }
