"""A strategy, the runs that stand as its evidence, and its story so far."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from functools import lru_cache
from typing import Any

from forven_tui.core.errors import InvalidInputError
from forven_tui.core.periods import Period, period_between
from forven_tui.core.stages import Stage, is_untestable
from forven_tui.core.times import parse_time
from forven_tui.core.values import fields_of
from forven_tui.strategies.edge import Edge
from forven_tui.strategies.gate_results import Gate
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
    #: Rises with every move and every change of evidence. Always 0 in a Forven home.
    revision: int = 0

    @property
    def untestable(self) -> bool:
        return is_untestable(self.stage, self.status_reason)

    @property
    def title(self) -> str:
        return self.name if self.id in self.name else f"{self.id} {self.name}"

    def as_json(self) -> dict[str, Any]:
        return fields_of(self, "untestable")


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
