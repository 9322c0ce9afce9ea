"""What the brain asks for: the operator's approval, in Forven's shapes, and tasks that an agent can start from."""

from collections.abc import Sequence
from typing import Any

from forven_tui.approvals.rules import Approval, ApprovalRequest, ApprovalType
from forven_tui.core.permissions import Actor
from forven_tui.core.stages import Stage
from forven_tui.pipeline.rules import AskToDethrone, AskToPromote, StrategyFacts
from forven_tui.strategies.gate_records import Gate
from forven_tui.strategies.records import Figures, Strategy
from forven_tui.tasks.rules import CODE_FIX, POST_MORTEM, REVISION, AgentRole, NewTask, role_for

#: For each type of task that brings evidence: its title, and the command that hands the evidence in.
_EVIDENCE = {
    "backtest": ("Backtest {}", "ingest FILE --for {}"),
    "out_of_sample": ("Test {} out of sample", "ingest FILE --for {} --as out-of-sample"),
    "walk_forward": ("Walk {} forward", "ingest FILE --for {} --as walk-forward"),
    "perturbation": ("Test the settings around {}", "ingest FILE --for {} --as perturbation"),
    "trade_list": ("Backtest {} with its list of trades", "ingest FILE --for {}"),
    "provide_module": ("Provide the module of {}", "strategies edit {} --module FILE"),
    CODE_FIX: ("Mend the module of {}", "strategies edit {} --module FILE"),
    "paper_review": ("Review {} on paper", "trades import FILE --for {}"),
}
_LONGEST_TITLE = 120


def promotion_request(facts: StrategyFacts, figures: Figures, step: AskToPromote) -> ApprovalRequest:
    reason = f"Passes all {len(step.gates)} gates into {step.to.label}."
    if step.to is Stage.LIVE and facts.evidence.paper:
        reason += f" On paper: {facts.evidence.paper.summary}."
    elif figures.robustness is not None:
        reason += f" Robustness {figures.robustness:.2f}."
    if step.import_error:
        reason += f" Not promoted automatically, since its module does not import: {step.import_error}"
    payload = _move_payload(facts, figures, "promote", step.to, reason, step.gates)
    if module := facts.module_to_run:
        payload["module"] = module._asdict()
    return ApprovalRequest(ApprovalType.PROMOTION, facts.strategy.id, step.to, reason, payload, facts.evidence.key())


def dethrone_request(facts: StrategyFacts, figures: Figures, step: AskToDethrone) -> ApprovalRequest:
    reason = " ".join(f"{gate.summary}." for gate in step.breaches)
    payload = _move_payload(facts, figures, "dethrone", Stage.ARCHIVED, reason, step.breaches)
    return ApprovalRequest(ApprovalType.DETHRONE, facts.strategy.id, Stage.ARCHIVED, reason, payload, step.evidence_key)


def _move_payload(
    facts: StrategyFacts, figures: Figures, action: str, to: Stage, reason: str, gates: Sequence[Gate]
) -> dict[str, Any]:
    strategy = facts.strategy
    snapshot: dict[str, Any] = {
        "name": strategy.name,
        "symbol": strategy.symbol,
        "backtest": {"sharpe": figures.sharpe, "max_drawdown": figures.max_drawdown, "trades": figures.trades},
    }
    if paper := facts.evidence.paper:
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
        "edge": facts.evidence.edge(),
    }


def evidence_task(strategy: Strategy, kind: str, gates: Sequence[Gate]) -> NewTask:
    title, command = _EVIDENCE[kind]
    lacking = "; ".join(dict.fromkeys(gate.summary for gate in gates))
    hand_in = f"Hand it in with: forven-tui {command.format(strategy.id)}"
    return NewTask(
        type=kind,
        title=title.format(strategy.title),
        role=role_for(kind),
        description=f"Held in {strategy.stage.label}: {lacking}.\n{hand_in}",
        strategy_id=strategy.id,
        input={"gates": [gate.name for gate in gates]},
        for_evidence=True,
    )


def import_fix_task(strategy: Strategy, problem: str) -> NewTask:
    return NewTask(
        type=CODE_FIX,
        title=_EVIDENCE[CODE_FIX][0].format(strategy.title),
        role=role_for(CODE_FIX),
        description=f"{strategy.module} compiles but does not import: {problem}",
        strategy_id=strategy.id,
    )


def post_mortem_task(strategy: Strategy, failed: Gate, gates: Sequence[Gate]) -> NewTask:
    """`strategy` is as it was before it ended."""
    lines = [
        f"{strategy.title}, of the {strategy.family} family, ended in {strategy.stage.label}. {failed.summary}.",
        f"It cites {', '.join(strategy.cited_skills) or 'no skill'}.",
        *(gate.line for gate in gates),
        "Say why it failed, and what to try instead.",
    ]
    return NewTask(
        type=POST_MORTEM,
        title=f"Post-mortem of {strategy.title}",
        role=role_for(POST_MORTEM),
        description="\n".join(lines),
        strategy_id=strategy.id,
        input={"stage": strategy.stage, "failed_gate": failed.name, "cited_skills": strategy.cited_skills},
    )


def revision_task(approval: Approval, note: str) -> NewTask:
    """The operator's note on a request that was sent back, for whoever can act on it."""
    role = AgentRole.RESEARCHER
    if approval.approval_type == ApprovalType.TASK:
        role = AgentRole(approval.payload["agent_id"])
    elif approval.moves_strategy:
        role = AgentRole.DEVELOPER if approval.target_stage is Stage.PAPER else AgentRole.RISK
    return NewTask(
        type=REVISION,
        title=f"{approval.target_id} was sent back: {' '.join(note.split())}"[:_LONGEST_TITLE],
        role=role,
        description=note,
        strategy_id=approval.text("strategy_id"),
        input={"approval_id": approval.id, "approval_type": approval.approval_type, "target_id": approval.target_id},
    )
