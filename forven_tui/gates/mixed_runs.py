"""Evidence that names several strategies, as one file of freqtrade's or one folder of results can.

A name alone does not say whose a run is: one strategy may be saved under several. So a verdict
stands only if it is the same whichever of them is meant.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from forven_tui.strategies.gate_results import Gate, Result
from forven_tui.strategies.records import EvidenceRun, Role

_NAMES_SHOWN = 5


def by_name(runs: Sequence[EvidenceRun]) -> dict[str, list[EvidenceRun]]:
    """Under "" are those that name no strategy."""
    groups: dict[str, list[EvidenceRun]] = defaultdict(list)
    for run in runs:
        groups[run.name.casefold()].append(run)
    return groups


def unless_disputed(
    judge: Callable[[Sequence[EvidenceRun]], list[Gate]],
    runs: Sequence[EvidenceRun],
    roles: Collection[Role],
    needs: str,
    *,
    ignoring: Result | None = None,
) -> list[Gate]:
    """The gates as `judge` finds them, but missing where one name's runs in these roles give another result."""
    gates = judge(runs)
    if len({run.name for run in runs}) < 2:
        return gates
    mixed = {role for role in roles if len({run.name.casefold() for run in runs if run.role is role and run.name}) > 1}
    shared = [run for run in runs if run.role not in mixed or not run.name]
    groups = by_name([run for run in runs if run.role in mixed and run.name])
    results = {gate.name: gate.result for gate in gates if gate.result is not Result.MISSING}
    disputed = {
        gate.name
        for group in groups.values()
        for gate in judge([*shared, *group])
        if gate.result not in (results.get(gate.name, gate.result), ignoring)
    }
    if not disputed:
        return gates
    names = sorted(min(run.name for run in group) for group in groups.values())
    listed = ", ".join(names[:_NAMES_SHOWN]) + ", ..." * (len(names) > _NAMES_SHOWN)
    note = f"one strategy's runs: those attached name {len(names):,} ({listed}) and disagree, so detach the others"
    return [
        replace(gate, result=Result.MISSING, note=note, needs=needs, close=False) if gate.name in disputed else gate
        for gate in gates
    ]
