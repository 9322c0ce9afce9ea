"""What the lab proposes for a strategy, the operator's corrections to it, and what the gates would make of that."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from forven_tui.core.errors import InvalidInputError
from forven_tui.core.text import counted, listed
from forven_tui.gates.backtest import robustness_gates, screen_gates
from forven_tui.gates.counted_runs import doubts, own_families, with_strangers_marked
from forven_tui.gates.searches import parameters, setting_of
from forven_tui.gates.settings import GatesSettings
from forven_tui.runs.records import FREQTRADE
from forven_tui.runs.wording import brief_asset, setting_text
from forven_tui.strategies.gate_records import Gate, Result, blocking
from forven_tui.strategies.records import MAIN_ROLES, EvidenceRun, Role, Strategy, parse_role

NO_ROLE = "none"


def parse_roles(text: str) -> tuple[Role, ...]:
    """`none`, a role, or several joined by `+`."""
    if text.strip().lower() == NO_ROLE:
        return ()
    try:
        roles = {parse_role(each) for each in text.split("+")}
    except InvalidInputError as error:
        raise InvalidInputError(f"{str(error).removesuffix('.')}, {NO_ROLE}.") from None
    if len(roles.intersection(MAIN_ROLES)) > 1:
        raise InvalidInputError(f"A run can be only one of {listed(sorted(MAIN_ROLES))}.")
    return tuple(role for role in Role if role in roles)


def roles_text(roles: Iterable[Role]) -> str:
    return "+".join(roles) or NO_ROLE


def _fall(run: EvidenceRun) -> float:
    return run.max_drawdown or 0.0


@dataclass(frozen=True, slots=True, kw_only=True)
class ProposedRun:
    run: EvidenceRun
    roles: tuple[Role, ...]
    #: What the lab proposed, and why.
    proposed: tuple[Role, ...]
    why: str
    #: Those that it has now.
    held: tuple[Role, ...] = ()

    @property
    def market(self) -> str:
        return " ".join(filter(None, (brief_asset(self.run.asset or ""), *map(str, filter(None, self.run.market[1:])))))

    @property
    def reason(self) -> str:
        return self.why if self.roles == self.proposed else f"your choice, in place of {roles_text(self.proposed)}"

    def as_json(self) -> dict[str, Any]:
        run = self.run
        roles = {"role": next(iter(self.roles), None), "roles": self.roles, "reason": self.reason}
        figures = {name: getattr(run, name) for name in ("start", "end", "trades", "sharpe")}
        return {"id": run.run_id, **roles, **figures, "params": parameters(run.params)}


@dataclass(frozen=True, slots=True, kw_only=True)
class Proposal:
    #: Until it is registered, its id is its name.
    strategy: Strategy
    is_new: bool
    rules: GatesSettings
    module: str | None = None
    #: The files that may be its module.
    modules: tuple[str, ...] = ()
    cites: tuple[str, ...] = ()
    runs: tuple[ProposedRun, ...] = ()
    #: Its evidence that is not among `runs`.
    others: tuple[EvidenceRun, ...] = ()
    #: A run of the setting that the roles were proposed for, and how many settings its runs have.
    lead: EvidenceRun | None = None
    settings: int = 0
    #: Those recorded under `run_name`, which become its own.
    trades: int = 0
    run_name: str = ""
    notes: tuple[str, ...] = ()
    #: The warnings that no correction changes.
    cautions: tuple[str, ...] = ()

    def with_roles(self, roles: Mapping[int, tuple[Role, ...]]) -> Proposal:
        if unknown := sorted(roles.keys() - {each.run.run_id for each in self.runs}):
            raise InvalidInputError(
                f"Run {unknown[0]} is not an included run of {self.strategy.name}. See forven-tui runs list."
            )
        runs = (replace(each, roles=roles[each.run.run_id]) if each.run.run_id in roles else each for each in self.runs)
        return replace(self, runs=tuple(runs))

    @property
    def setting(self) -> str:
        return setting_text(parameters(self.lead.params)) if self.lead else ""

    def module_note(self, how: str) -> str:
        if len(self.modules) > 1:
            return f"{len(self.modules):,} files could be it: {listed(self.modules, 2)}. {how} one."
        if any(each.run.tool == FREQTRADE for each in self.runs):
            return f"Not found. {how} its .py file in user_data/strategies. A copy in a zip is not used."
        return f"Not found near its results. {how} its .py file."

    @property
    def tally(self) -> str:
        counts = {role: sum(role in each.roles for each in self.runs) for role in Role}
        parts = [f"{count:,} {role}" for role, count in counts.items() if count]
        left = sum(not each.roles for each in self.runs)
        return ", ".join([*parts, *[f"{left:,} without a role"] * bool(left)]) or "none"

    def holdup(self) -> Gate | None:
        """The gate at which these roles would end or hold it, the Monte Carlo test and its module aside."""
        runs = with_strangers_marked(self.strategy, self._evidence())
        further = robustness_gates(runs, own_families(self.strategy, runs), 0.0, self.rules)
        return blocking(screen_gates(runs, self.rules)) or blocking(further)

    def outlook(self) -> tuple[str, bool]:
        """`holdup` in a sentence, and whether it is a failure."""
        if not self._evidence():
            return "No run has a role, so the gates have nothing to judge.", False
        if (gate := self.holdup()) is None:
            return "These roles pass the gates. Monte Carlo and its module are checked next.", False
        if gate.result is not Result.FAIL:
            return f"With these roles it {gate.summary}.", False
        ends = self.strategy.stage.is_active and not self.strategy.stage.is_trading
        why = gate.summary + f" ({gate.note})" * bool(gate.note and gate.name == "max_drawdown")
        return f"With these roles it fails{', and will be ended' * ends}. {why}.", True

    def warnings(self) -> list[str]:
        """Those of attaching each run, and the corrections that would flatter it."""
        evidence = self._evidence()
        changed = [role for role in Role if any(role in each.roles and role not in each.held for each in self.runs)]
        found = [text for role in changed for text in doubts(self.strategy, evidence, role, self.rules)]
        holdout = Role.OUT_OF_SAMPLE
        for each in self.runs:
            if holdout in each.roles and holdout not in each.proposed:
                is_other = self.lead and setting_of(each.run) != setting_of(self.lead)
                why = "it has another setting" if is_other else "make sure that nothing was chosen on its dates"
                found.append(f"Run {each.run.run_id} was not proposed as a holdout: {why}.")
            elif holdout in each.proposed and holdout not in each.roles:
                found.append(
                    f"Run {each.run.run_id} is dropped as a holdout, but a bad result still counts against going live."
                )
        unread = (each.run for each in self.runs if not each.roles and self._is_like_lead(each.run))
        worst = max(unread, key=_fall, default=None)
        if worst and _fall(worst) > self.rules.max_drawdown and not self.outlook()[1]:
            found.append(f"Run {worst.run_id} has its setting and fell {_fall(worst):.1%}, but no gate reads it.")
        return [*dict.fromkeys((*self._rescue(), *found, *self.cautions))]

    def _is_like_lead(self, run: EvidenceRun) -> bool:
        return bool(self.lead and (run.market, run.params) == (self.lead.market, self.lead.params))

    def _rescue(self) -> list[str]:
        if not (undone := {each.run.run_id: each.proposed for each in self.runs if each.roles != each.proposed}):
            return []
        gate = self.with_roles(undone).holdup()
        is_lifted = gate and gate.result is Result.FAIL and not self.outlook()[1]
        return [f"Without your corrections it fails. {gate.summary}."] if gate and is_lifted else []

    def _evidence(self) -> list[EvidenceRun]:
        return [*self.others, *(replace(each.run, role=role) for each in self.runs for role in each.roles)]

    @property
    def trades_note(self) -> str:
        return f"{counted(self.trades, 'paper or live trade')} of that name will count for it" if self.trades else ""

    def as_json(self) -> dict[str, Any]:
        return {
            "name": self.strategy.name,
            "id": None if self.is_new else self.strategy.id,
            "module": self.module,
            "modules": self.modules,
            "cites": self.cites,
            "setting": self.lead and parameters(self.lead.params),
            "runs": self.runs,
            "trades": self.trades,
            "holdup": self.holdup(),
            "notes": self.notes,
            "warnings": self.warnings(),
        }
