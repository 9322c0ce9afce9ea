"""Everything known about one strategy, and what its gates make of it."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from forven_tui.domain.pipeline.backtest_gates import (
    robustness_gates,
    robustness_score,
    screen_gates,
)
from forven_tui.domain.pipeline.gates import Gate, Result
from forven_tui.domain.pipeline.paper import PaperRecord
from forven_tui.domain.pipeline.stages import Stage
from forven_tui.domain.pipeline.strategies import EvidenceRun
from forven_tui.domain.pipeline.tasks import CODE_FIX
from forven_tui.domain.pipeline.trading_gates import dethrone_gate, live_gates
from forven_tui.domain.settings.gates import GatesSettings

LOADS = "loads"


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


@dataclass(frozen=True, slots=True, kw_only=True)
class Evidence:
    runs: Sequence[EvidenceRun] = ()
    resampled_drawdown: float | None = None
    module: ModuleCheck = ModuleCheck(ModuleState.NOT_PYTHON)
    paper: PaperRecord | None = None
    live: PaperRecord | None = None

    def gates_into(self, stage: Stage, rules: GatesSettings) -> list[Gate]:
        if stage is Stage.GAUNTLET:
            return screen_gates(self.runs, rules)
        if stage is Stage.PAPER:
            return [*self.backtest_gates(rules), *_loads(self.module, rules)]
        return [*live_gates(self.paper, rules), *_loads(self.module, rules)]

    def backtest_gates(self, rules: GatesSettings) -> list[Gate]:
        return [
            *screen_gates(self.runs, rules),
            *robustness_gates(self.runs, self.resampled_drawdown, rules),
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
        """Changes with new evidence, and with nothing else: not a note, a label or the date."""
        runs = sorted((run.run_id, run.role.value) for run in self.runs)
        paper = self.paper and (self.paper.closed, self.paper.pnl)
        return hashlib.sha256(repr((runs, paper, self.module.digest)).encode()).hexdigest()[:16]


@dataclass(frozen=True, slots=True, kw_only=True)
class Figures:
    """The few numbers that lists show for a strategy."""

    sharpe: float | None = None
    max_drawdown: float | None = None
    trades: int | None = None
    robustness: float | None = None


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
