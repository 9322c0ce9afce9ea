"""Picking one strategy's runs out of an import that holds several strategies."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from forven_tui.core.text import name_key
from forven_tui.gates.independence import own_families
from forven_tui.strategies.records import MAIN_ROLES, EvidenceRun, Role, Strategy, in_role


class Offered(NamedTuple):
    run_id: int
    name: str
    family: str


def own_runs(
    strategy: Strategy, attached: Sequence[EvidenceRun], files: Iterable[Sequence[Offered]], role: Role
) -> list[Offered]:
    """Of a file that names several strategies: those of its name, else of its attached runs' name, else its family.

    A sweep or a walk forward may name each of its runs, so there the whole family is taken.
    """
    names = ({name_key(strategy.name)}, {name_key(run.name) for run in in_role(attached, *MAIN_ROLES) if run.name})
    families = own_families(strategy, attached)

    def namesakes(runs: Sequence[Offered]) -> set[str]:
        return next(filter(None, (_names(runs) & known for known in names)), set())

    def wanted(runs: Sequence[Offered]) -> set[str]:
        if len(_names(runs)) < 2:
            return _names(runs)
        kin = _names(run for run in runs if run.family in families)
        if role is Role.PERTURBATION:
            return kin | namesakes(runs)
        return namesakes(runs) or (kin if role is Role.WALK_FORWARD or len(kin) == 1 else set())

    taken = [run for file in files for run in _only(file, wanted(file))]
    return _only(taken, namesakes(taken) or _names(taken)) if role in MAIN_ROLES else taken


def _names(runs: Iterable[Offered]) -> set[str]:
    return {name_key(run.name) for run in runs if run.name}


def _only(runs: Sequence[Offered], names: set[str]) -> list[Offered]:
    return [run for run in runs if not run.name or name_key(run.name) in names]
