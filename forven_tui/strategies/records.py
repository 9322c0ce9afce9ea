"""A strategy, the runs that stand as its evidence, and its timeline."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from forven_tui.core.errors import InvalidInputError
from forven_tui.core.periods import Period, period_between
from forven_tui.core.stages import Stage, is_untestable
from forven_tui.core.text import counted
from forven_tui.core.times import parse_time
from forven_tui.core.values import fields_of
from forven_tui.strategies.forven_records import Explanation, Probation
from forven_tui.strategies.gate_records import Gate, NextStep
from forven_tui.strategies.paper import PaperRecord


class Role(StrEnum):
    """What a run stands for in a strategy's evidence."""

    BACKTEST = "backtest"
    IN_SAMPLE = "in-sample"
    OUT_OF_SAMPLE = "out-of-sample"
    WALK_FORWARD = "walk-forward"
    PERTURBATION = "perturbation"


#: The roles that test the strategy as it would trade, most trusted first.
MAIN_ROLES = (Role.OUT_OF_SAMPLE, Role.BACKTEST, Role.IN_SAMPLE)


def parse_role(text: str) -> Role:
    try:
        return Role(text.strip().lower().replace("_", "-").replace(" ", "-"))
    except ValueError:
        raise InvalidInputError(f"{text!r} is not a role. Use one of: {', '.join(Role)}.") from None


@dataclass(frozen=True, slots=True, kw_only=True)
class Strategy:
    id: str
    name: str
    family: str
    stage: Stage
    cited_skills: tuple[str, ...] = ()
    symbol: str | None = None
    timeframe: str | None = None
    #: The file that holds its code.
    module: str | None = None
    #: Who named that file, as an `Actor`.
    module_by: str | None = None
    #: Why it ended. An archive that is nobody's fault starts with "untestable:".
    status_reason: str = ""
    #: The name of the gate that holds it, or that ended it.
    blocking_gate: str | None = None
    #: One line on what holds it, or ended it: a gate, an approval, the kill switch.
    blocker: str = ""
    #: Out of sample where there is such a result.
    sharpe: float | None = None
    max_drawdown: float | None = None
    trades: int | None = None
    #: From 0 to 1, once all three robustness tests have a result.
    robustness: float | None = None
    #: The most that the operator lets it trade live.
    ceiling_usd: float | None = None
    created_at: datetime | None = None
    stage_changed_at: datetime | None = None
    updated_at: datetime | None = None
    #: Rises with every move and every change of evidence. In a Forven home it only differs after a move.
    revision: int = 0
    #: In a Forven home, for an active strategy: why it is where it is, or else why that is not known.
    explanation: Explanation | None = None
    unexplained: str = ""
    #: Only in later builds of Forven.
    probation: Probation | None = None

    @property
    def on_probation(self) -> bool:
        return self.stage is Stage.LIVE and self.probation is not None and not self.probation.is_over

    @property
    def stage_text(self) -> str:
        """Its stage, which for one on probation is never plain "live"."""
        return self.probation.stage_text if self.probation and self.on_probation else self.stage.label

    @property
    def untestable(self) -> bool:
        return is_untestable(self.stage, self.status_reason)

    @property
    def title(self) -> str:
        return self.name if self.id in self.name else f"{self.id} {self.name}"

    def as_json(self) -> dict[str, Any]:
        return fields_of(self, "untestable", "on_probation")


@dataclass(frozen=True, slots=True, kw_only=True)
class EvidenceRun:
    """The figures of one attached run that the gates read."""

    run_id: int
    role: Role
    trades: int | None = None
    sharpe: float | None = None
    max_drawdown: float | None = None
    total_return: float | None = None
    #: Equal for runs with the same settings; empty if the run states none.
    params: str = ""
    #: Whether its tool states only some of the settings.
    omits_settings: bool = False
    tool: str = ""
    #: The strategy that its file names, if any.
    name: str = ""
    family: str = ""
    #: Equal for runs on the same market and bars.
    market: tuple[object, ...] = ()
    start: str | None = None
    end: str | None = None
    #: How many trades' returns it lists, which can differ from the number that it states.
    listed_trades: int = 0
    revision: int = 0
    #: Who attached it, or the agent that stored it.
    supplied_by: str | None = None
    #: Whether it names another strategy than the one that it is attached to.
    is_stranger: bool = False

    @property
    def period(self) -> Period | None:
        return _period(self.start, self.end)

    @property
    def asset(self) -> str | None:
        return str(self.market[0]) if self.market and self.market[0] else None


@lru_cache(maxsize=1024)
def _period(start: str | None, end: str | None) -> Period | None:
    return period_between(parse_time(start), parse_time(end))


def in_role(runs: Iterable[EvidenceRun], *roles: Role) -> list[EvidenceRun]:
    return [run for run in runs if run.role in roles]


@dataclass(frozen=True, slots=True, kw_only=True)
class TimelineEvent:
    """A move, or a note about a strategy that stayed where it was."""

    id: int
    strategy_id: str
    #: None at registration.
    from_stage: Stage | None
    to_stage: Stage
    actor: str
    reason: str
    created_at: datetime | None
    forced: bool = False
    details: Mapping[str, object] = field(default_factory=dict)

    @property
    def moved(self) -> bool:
        return self.from_stage is not self.to_stage


@dataclass(frozen=True, slots=True, kw_only=True)
class CitedSkill:
    name: str
    #: None if the lab has no readable skill of this name.
    confidence: float | None


class Offer(NamedTuple):
    """Runs and trades of a strategy's name that do not count for it until the operator says so."""

    strategy_id: str
    name: str
    runs: int
    trades: int

    @property
    def summary(self) -> str:
        return " and ".join(counted(n, noun) for n, noun in ((self.runs, "run"), (self.trades, "trade")) if n)

    @property
    def command(self) -> str:
        return f"forven-tui strategies register {self.strategy_id}"

    @property
    def sentence(self) -> str:
        return f"On offer to {self.strategy_id} {self.name}: {self.summary}. See: {self.command}"


@dataclass(frozen=True, slots=True, kw_only=True)
class StrategyDetail:
    strategy: Strategy
    #: The gates to the next stage, on today's evidence; for an ended strategy, those that ended it.
    gates: tuple[Gate, ...]
    #: Says whose gates they are and where they lead, such as "To enter paper".
    gates_title: str
    #: For a strategy that trades, its backtest gates on today's evidence.
    earlier_gates: tuple[Gate, ...] = ()
    #: Oldest first.
    timeline: tuple[TimelineEvent, ...] = ()
    skills: tuple[CitedSkill, ...] = ()
    runs: tuple[EvidenceRun, ...] = ()
    paper: PaperRecord | None = None
    live: PaperRecord | None = None
    #: For a strategy that trades.
    edge: Edge | None = None
    #: In a Forven home: its backtest's figures, by the names of their gates.
    figures: Mapping[str, float | None] = field(default_factory=dict)
    #: Whether this is a build of Forven that goes live through probation.
    has_probation: bool = False
    offer: Offer | None = None

    @property
    def next_steps(self) -> list[NextStep]:
        """Each once, in the order of the gates."""
        return [*dict.fromkeys(gate.next for gate in self.gates if gate.next)]

    def stay_in(self, stage: Stage, now: datetime) -> tuple[datetime | None, datetime | None] | None:
        """When its latest stay in a stage began and ended, as far as that is recorded."""
        if self.strategy.stage is stage:
            return self.strategy.stage_changed_at, now
        moves = pairwise(event for event in self.timeline if event.moved)
        stays = [(came.created_at, went.created_at) for came, went in moves if came.to_stage is stage]
        return stays[-1] if stays else None

    def as_json(self) -> dict[str, Any]:
        detail = fields_of(self)
        del detail["strategy"]
        return self.strategy.as_json() | detail


@dataclass(frozen=True, slots=True, kw_only=True)
class Attachment:
    """What attaching runs to a strategy did."""

    strategy: Strategy
    role: Role
    added: int
    run_ids: Sequence[int]
    warnings: Sequence[str] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Figures:
    """The few numbers that lists show for a strategy."""

    sharpe: float | None = None
    max_drawdown: float | None = None
    trades: int | None = None
    robustness: float | None = None


#: Stands for an edge's verdict of "holds" while part of an import is missing.
AWAITING_IMPORT = "awaiting_import"


@dataclass(frozen=True, slots=True, kw_only=True)
class Edge:
    """The review of a strategy's attached runs, with its paper days."""

    verdict: str
    trials: int = 0
    luck: float | None = None
    most_luck: float | None = None
    expected_sharpe: float | None = None
    #: Half the width of its 90% range.
    expected_margin: float | None = None
    #: The verdict on its paper and live trades, if it has any.
    forward: str | None = None
    #: Runs that an agent stored in its family and that are not attached. They count as trials and retries.
    agents_other_runs: int = 0
    explanation: str = ""
    #: For a strategy of Forven's, `forward` in a sentence.
    forward_text: str = ""
    #: Why a verdict that it holds may not stand.
    caveats: tuple[str, ...] = ()
    #: Completes the sentence "It needs ...". Empty if it holds and is not below its backtest.
    wanted: str = ""
    #: The first and last day of the holdout that `wanted` suggests.
    next_holdout: Sequence[str] | None = None

    @property
    def label(self) -> str:
        return "below its backtest" if self.forward == "below" else self.verdict.replace("_", " ")

    @property
    def summary(self) -> str:
        parts = [self.label, counted(self.trials, "trial")]
        if (expected := self.expected_sharpe) is not None and (margin := self.expected_margin):
            parts.append(f"expected Sharpe {expected:z.1f} ({expected - margin:z.1f} to {expected + margin:z.1f})")
        return ", ".join(parts)
