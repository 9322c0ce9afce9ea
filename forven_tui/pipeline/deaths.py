"""A strategy's death at a gate, and whether the evidence behind it has been withdrawn."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from forven_tui.core.stages import Stage
from forven_tui.gates.assessment import LOADS, Evidence
from forven_tui.strategies.gate_results import Gate, Result
from forven_tui.strategies.records import EvidenceRun, Role


class Death(NamedTuple):
    decision_id: int
    strategy_id: str
    #: The stage that it died in.
    stage: Stage
    #: The gate that failed, its figure, and that in words.
    gate: str
    value: float | None
    summary: str
    post_mortem_id: int
    #: The runs that were its evidence, and the skills that it cited.
    run_ids: Sequence[int]
    skills: Sequence[str]

    @property
    def costs_skills(self) -> bool:
        return self.stage is not Stage.QUICK_SCREEN and self.gate != LOADS


def runs_withdrawn(
    death: Death, runs: Sequence[EvidenceRun], judge: Callable[[Sequence[EvidenceRun]], list[Gate]]
) -> bool:
    """Whether its gate fails neither on today's runs nor on what is left of those that it died with.

    So better runs piled on a failure withdraw nothing, but for a holdout where there was none.
    """
    today = _its_gate(death, judge(runs))
    if today and today.result is Result.FAIL:
        return False
    if death.gate == LOADS:
        return _is_mended(death, today)
    left = [run for run in runs if run.run_id in death.run_ids]
    gate = _its_gate(death, judge(left))
    if gate is None or gate.result is Result.MISSING or _is_mended(death, gate):
        return True
    arrived = [run for run in runs if run.role is Role.OUT_OF_SAMPLE]
    return not any(run in left for run in arrived) and _is_mended(death, _its_gate(death, judge([*left, *arrived])))


def trades_withdrawn(death: Death, evidence: Evidence, limit: float) -> bool:
    """After a dethroning. A drawdown that only cannot be measured has not gone."""
    if evidence.breach(limit):
        return False
    record = evidence.live if death.gate == "live_drawdown" else evidence.paper
    return not (record and record.closed) or _is_mended(death, _its_gate(death, evidence.watched(limit)))


def _its_gate(death: Death, gates: Iterable[Gate]) -> Gate | None:
    return next((gate for gate in gates if gate.name == death.gate), None)


def _is_mended(death: Death, gate: Gate | None) -> bool:
    """The same figure under a looser limit is not."""
    if gate is None or not gate.passed:
        return False
    return gate.value is None or death.value is None or abs(gate.value - death.value) > 1e-9
