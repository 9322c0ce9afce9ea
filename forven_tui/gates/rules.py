"""A strategy's evidence, and the gates into each stage. Those that read backtests are in `backtest`."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from forven_tui.core.stages import Stage
from forven_tui.core.values import load_json
from forven_tui.gates.backtest import robustness_gates, robustness_score, screen_gates
from forven_tui.gates.limits import Limit
from forven_tui.gates.settings import GatesSettings
from forven_tui.strategies.gate_records import COUNT, DAYS, FINE_PERCENT, MONEY, RATIO, Gate, Result
from forven_tui.strategies.paper import PaperRecord
from forven_tui.strategies.records import Edge, EvidenceRun, Figures
from forven_tui.tasks.rules import CODE_FIX

LOADS = "loads"
_PAPER_REVIEW = "paper_review"
_TASK_FOR_VERDICT = {"could_be_luck": _PAPER_REVIEW, "too_little": "backtest"}


class ModuleState(Enum):
    COMPILES = auto()
    BROKEN = auto()
    #: Named, but not there or not readable, which may pass by itself.
    UNREADABLE = auto()
    #: None was named, or it is not a `.py` file.
    NOT_PYTHON = auto()


@dataclass(frozen=True, slots=True)
class ModuleCheck:
    state: ModuleState
    problem: str = ""
    #: Of the file's bytes, so that changed code counts as new evidence.
    digest: str = ""
    path: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Evidence:
    runs: Sequence[EvidenceRun] = ()
    #: Those of which a neighbour may be.
    families: Collection[str] = ()
    resampled_drawdown: float | None = None
    module: ModuleCheck = ModuleCheck(ModuleState.NOT_PYTHON)
    paper: PaperRecord | None = None
    live: PaperRecord | None = None
    #: It takes every run of the family to work out, so it is asked for only when needed.
    edge: Callable[[], Edge] = lambda: Edge(verdict="too_little")

    def gates_into(self, stage: Stage, rules: GatesSettings) -> list[Gate]:
        if stage is Stage.GAUNTLET:
            return screen_gates(self.runs, rules)
        if stage is Stage.PAPER:
            return [*self.backtest_gates(rules), *_loads(self.module, rules)]
        return [*live_gates(self.paper, rules), edge_gate(self.edge()), *_loads(self.module, rules)]

    def backtest_gates(self, rules: GatesSettings) -> list[Gate]:
        return [
            *screen_gates(self.runs, rules),
            *robustness_gates(self.runs, self.families, self.resampled_drawdown, rules),
        ]

    def watched(self, limit: float) -> list[Gate]:
        """The watch on a trading strategy's drawdown: live, then on paper."""
        return [dethrone_gate("live", self.live, limit), dethrone_gate("paper", self.paper, limit)]

    def breaches(self, limit: float) -> tuple[Gate, ...]:
        """The drawdowns that call for dethroning, real money first."""
        return tuple(gate for gate in self.watched(limit) if gate.result is Result.FAIL)

    def breach(self, limit: float) -> Gate | None:
        return next(iter(self.breaches(limit)), None)

    def key(self) -> str:
        """What there is now, for `adds_to` to compare with later."""
        return json.dumps([sorted(self._attachments()), *self._paper_marks(), self.module.digest])

    def adds_to(self, key: str) -> bool:
        """Whether there is a new run, trade, corrected profit or code. Taking evidence away adds nothing."""
        if not isinstance(earlier := load_json(key), list):
            return True
        attachments, closed_then, last_then, pnl_then, digest = earlier
        closed, last, pnl = self._paper_marks()
        traded = closed > closed_then or last > last_then or (closed == closed_then and pnl != pnl_then)
        return bool(traded or self.module.digest != digest or self._attachments().difference(attachments))

    def has_code_of(self, key: str) -> bool:
        """Whether its module is still what it was."""
        return isinstance(earlier := load_json(key), list) and earlier[-1] == self.module.digest

    def _attachments(self) -> set[str]:
        return {f"{run.run_id} {run.role}" for run in self.runs}

    def _paper_marks(self) -> tuple[int, float, float]:
        paper = self.paper or PaperRecord()
        return paper.closed, paper.last_closed_at.timestamp() if paper.last_closed_at else 0.0, paper.pnl


def figures_of(backtest_gates: Sequence[Gate]) -> Figures:
    values = {gate.name: gate.value for gate in backtest_gates}
    trades = values.get("trades")
    return Figures(
        sharpe=values.get("sharpe"),
        max_drawdown=values.get("max_drawdown"),
        trades=None if trades is None else int(trades),
        robustness=robustness_score(backtest_gates),
    )


def _loads(module: ModuleCheck, rules: GatesSettings) -> list[Gate]:
    """Nothing, where the settings waive the gate."""
    if module.state is ModuleState.NOT_PYTHON and not rules.require_python_module:
        return []
    result, text, note = {
        ModuleState.COMPILES: (Result.PASS, "compiles", "imported when the promotion is applied"),
        ModuleState.BROKEN: (Result.FAIL, "does not compile", module.problem),
        ModuleState.UNREADABLE: (Result.MISSING, "unknown", f"its module: {module.problem}"),
        ModuleState.NOT_PYTHON: (
            Result.MISSING,
            "unknown",
            "a Python module, unless gates.require_python_module is false",
        ),
    }[module.state]
    return [
        Gate(
            name=LOADS,
            label="Module loads",
            result=result,
            value_text=text,
            limit_text="required",
            note=note,
            needs={Result.MISSING: "provide_module", Result.FAIL: CODE_FIX}.get(result),
        )
    ]


def live_gates(paper: PaperRecord | None, rules: GatesSettings) -> list[Gate]:
    trades = Limit("paper_trades", "Closed paper trades", "at least", rules.min_paper_trades, COUNT)
    days = Limit("paper_days", "Time on paper", "at least", rules.min_paper_days, DAYS)
    profit = Limit("paper_profit", "Paper profit", "above", 0, MONEY)
    drawdown = Limit("paper_drawdown", "Paper drawdown", "under", rules.max_paper_drawdown, FINE_PERCENT)
    factor = Limit("profit_factor", "Profit factor", "at least", rules.min_profit_factor, RATIO)
    if paper is None or not paper.closed:
        limits = (trades, days, profit, drawdown, factor)
        return [limit.missing("closed paper trades", _PAPER_REVIEW) for limit in limits]

    too_few = f"{rules.min_paper_trades} closed paper trades, has {paper.closed}"
    enough = trades.holds(paper.closed)

    def judged(limit: Limit, value: float, text: str = "") -> Gate:
        if enough:
            return limit.judge(value, text=text)
        return limit.missing(too_few, _PAPER_REVIEW, value=value, text=text)

    if paper.max_drawdown is None:
        fall = _without_balance(drawdown, "paper")
    elif drawdown.holds(paper.max_drawdown):
        fall = judged(drawdown, paper.max_drawdown)
    else:
        # More trades cannot undo a drawdown, so this one may fail early.
        fall = drawdown.judge(paper.max_drawdown)
    return [
        judged(trades, paper.closed),
        _time_on_paper(days, paper, rules.min_paper_trading_days),
        judged(profit, paper.pnl),
        fall,
        judged(factor, paper.profit_factor or 0.0, "no losses" if _never_lost(paper) else ""),
    ]


def dethrone_gate(kind: str, record: PaperRecord | None, limit: float) -> Gate:
    """The watch on a trading strategy's drawdown. `kind` is "paper" or "live"."""
    watch = Limit(f"{kind}_drawdown", f"{kind.capitalize()} drawdown", "under", limit, FINE_PERCENT)
    if record is None or not record.closed:
        return watch.missing(f"closed {kind} trades", None)
    return _without_balance(watch, kind) if record.max_drawdown is None else watch.judge(record.max_drawdown)


def _time_on_paper(limit: Limit, paper: PaperRecord, trading_days: int) -> Gate:
    text = f"{int(paper.days)} days"
    if not limit.holds(paper.days):
        lacking = f"{limit.bound:g} days of paper trades, has {int(paper.days)}"
    elif paper.trading_days < trading_days:
        lacking = f"paper trades on {trading_days} different days, has {paper.trading_days}"
    else:
        return limit.judge(paper.days, text=text if limit.holds(int(paper.days)) else "")
    return limit.missing(lacking, _PAPER_REVIEW, value=paper.days, text=text)


def _without_balance(limit: Limit, kind: str) -> Gate:
    return limit.missing(f"the account's balance at the first {kind} trade", None)


def _never_lost(paper: PaperRecord) -> bool:
    return paper.profit_factor == float("inf")


def edge_gate(edge: Edge) -> Gate:
    """Only a strategy on paper meets it, so whatever it says ends none."""
    needs = None if edge.forward == "below" else _TASK_FOR_VERDICT.get(edge.verdict)
    passes = edge.verdict == "holds" and edge.forward != "below"
    return Gate(
        name="edge",
        label="Edge",
        result=Result.PASS if passes else Result.MISSING if needs else Result.FAIL,
        value=edge.luck,
        limit=edge.most_luck,
        value_text=edge.label,
        limit_text="one that holds",
        note=edge.explanation if passes else edge.wanted if needs else f"It needs {edge.wanted}",
        needs=needs,
    )
