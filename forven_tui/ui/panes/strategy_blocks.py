"""How a strategy's gates, trades, cited skills and decisions are drawn, in Pipeline and in Approvals alike."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING

from textual.content import Content

from forven_tui.core.times import age_text
from forven_tui.core.values import jsonable
from forven_tui.decisions.records import FAILURE, SUCCESS
from forven_tui.pipeline.approval_evidence import UNKNOWN
from forven_tui.strategies.gate_records import Gate, Result
from forven_tui.ui.charts.equity import equity_line
from forven_tui.ui.content import BLANK, Part, assemble, join, link
from forven_tui.ui.figures import MISSING, number
from forven_tui.ui.jump import Jump
from forven_tui.ui.layout import Block, bullet, labelled, lay_out, paragraph, table
from forven_tui.ui.panes.skill_record import record_summary

if TYPE_CHECKING:
    from forven_tui.decisions.records import BrainDecision
    from forven_tui.pipeline.approval_evidence import SkillStanding
    from forven_tui.strategies.paper import PaperRecord
    from forven_tui.strategies.records import StrategyDetail

_MOST_JSON_LINES = 2000
_RESULTS: dict[Result, Part] = {
    Result.PASS: ("pass", "$gain"),
    Result.FAIL: ("FAIL", "bold $loss"),
    Result.MISSING: (UNKNOWN, "$warning"),
    Result.UNJUDGED: ("no verdict", "$muted"),
}
_NOT_YET = ("not yet", "$warning")
_OUTCOMES: dict[str | None, Part] = {SUCCESS: (SUCCESS, "$gain"), FAILURE: (FAILURE, "$loss"), None: MISSING}


def stored_json(value: object) -> Block:
    return paragraph(json.dumps(jsonable(value), indent=2, ensure_ascii=False), limit=_MOST_JSON_LINES)


def gate_table(title: str, gates: Sequence[Gate]) -> list[Block]:
    """There is a column of limits only if one is known."""
    if not gates:
        return []
    limited = any(gate.limit_text for gate in gates)
    rows = []
    for gate in gates:
        result = assemble(_result(gate), (", close", "$warning") if gate.close else "")
        limit: list[Part] = [(gate.limit_text, "$muted")] if limited else []
        rows.append([gate.label, gate.value_text, *limit, result])
    notes = dict.fromkeys(_note(gate) for gate in gates if gate.note and not gate.passed)
    return [
        table([title, ">value", *[">limit"] * limited, "result"], rows),
        *(bullet(("·", "$muted"), (note, "$muted")) for note in notes),
    ]


def gate_tally(gates: Sequence[Gate]) -> Block:
    """`5 pass, 1 UNKNOWN`."""
    counts = Counter(map(_result, gates))
    parts = [assemble(f"{counts[word]} ", word) for word in (*_RESULTS.values(), _NOT_YET) if counts[word]]
    return labelled("Gates", join(", ", parts)) if gates else None


def _result(gate: Gate) -> Part:
    too_little = gate.result is Result.MISSING and gate.value is not None
    return _NOT_YET if too_little else _RESULTS[gate.result]


def _note(gate: Gate) -> str:
    return f"Needs {gate.note}" if gate.result is Result.MISSING else gate.note


def cited_skills(label: str, skills: Sequence[SkillStanding]) -> Block:
    def entry(skill: SkillStanding) -> Block:
        if skill.confidence is None:
            return assemble(skill.name, ("  not in the lab", "$warning"))
        record = (f"record {UNKNOWN}", "$warning") if skill.records is None else record_summary(skill.records)
        name = link(skill.name, Jump("skills", skill.name, section="Record"))
        return partial(_beside_or_below, assemble(name, " ", number(skill.confidence, 2, "bold")), record)

    return labelled(label, *map(entry, skills) if skills else [("no skills", "$muted")])


def _beside_or_below(first: Content, second: Block, width: int) -> list[Content]:
    start, *rest = lay_out([second], width)
    if not rest and (both := assemble(first, "  ", start)).cell_length <= width:
        return [both]
    return lay_out([first, bullet(" ", second)], width)


def decision_outcome(decision: BrainDecision) -> Part:
    return _OUTCOMES.get(decision.outcome, decision.outcome or "")


def decision_lines(decisions: Iterable[BrainDecision], now: datetime) -> list[Block]:
    return [
        labelled(
            link(f"#{each.id}", Jump("pipeline", each.id, view="decisions")),
            each.summary,
            *(bullet(("·", "$muted"), (reason, "$muted")) for reason in each.reasons),
            join(("  ", ""), [(age_text(each.created_at, now), "$muted"), each.outcome and decision_outcome(each)]),
        )
        for each in decisions
    ]


def trading_records(detail: StrategyDetail) -> list[tuple[str, PaperRecord]]:
    kinds = (("Live", detail.live), ("Paper", detail.paper))
    return [(kind, record) for kind, record in kinds if record and record.closed]


def trading_background(detail: StrategyDetail) -> list[Block]:
    """The equity curve that matters most, and the gates that a trading strategy has left behind."""
    blocks: list[Block] = []
    for _, record in trading_records(detail)[:1]:
        if record.equity:
            blocks += [BLANK, labelled("Equity", equity_line(record.equity))]
    if detail.earlier_gates:
        blocks += [BLANK, *gate_table("Backtest gates, today", detail.earlier_gates)]
    return blocks
