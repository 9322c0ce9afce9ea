"""What to run for each gate that lacks evidence, on dates and settings that the gate will count."""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from itertools import pairwise, product

from forven_tui.core.periods import DAYS_A_YEAR, Period, period_between, span_of
from forven_tui.core.text import listed
from forven_tui.core.times import parse_time
from forven_tui.gates.counted_runs import DISPUTED, holdouts, sizeable
from forven_tui.gates.rules import LOADS
from forven_tui.gates.searches import parameters
from forven_tui.gates.settings import GatesSettings
from forven_tui.review.wording import FEWEST_DAYS, dates_text, tool_command, unseen
from forven_tui.runs.records import FREQTRADE
from forven_tui.strategies.gate_records import Gate, NextStep, Result
from forven_tui.strategies.records import AWAITING_IMPORT, MAIN_ROLES, EvidenceRun, Role, StrategyDetail, in_role

#: Dates are asked for that should give this many times the trades needed.
_MARGIN = 2
_NUDGE = 0.2
_IMPORT_TRADES = "Press {import} to import its trades."


def with_next_steps(
    detail: StrategyDetail, like: EvidenceRun | None, seen: Period | None, rules: GatesSettings, today: date
) -> StrategyDetail:
    """`like` is any run of its name, and `seen` the dates that it or a variant has been tested on."""
    adviser = _Adviser(detail, like, seen, rules, today)
    gates = (replace(gate, next=adviser.step(gate)) if gate.result is Result.MISSING else gate for gate in detail.gates)
    return replace(detail, gates=tuple(gates))


def _dates(run: EvidenceRun) -> Period | None:
    """As its tool was asked for them."""
    return period_between(parse_time(run.start), parse_time(run.end), ends_at_midnight=run.tool == FREQTRADE)


class _Adviser:
    def __init__(
        self, detail: StrategyDetail, like: EvidenceRun | None, seen: Period | None, rules: GatesSettings, today: date
    ) -> None:
        self._detail, self._rules, self._today = detail, rules, today.toordinal()
        self._id, self._runs = detail.strategy.id, [run for run in detail.runs if not run.is_stranger]
        self._fitted = in_role(self._runs, Role.IN_SAMPLE, Role.BACKTEST)
        tested = self._fitted or in_role(self._runs, *MAIN_ROLES)
        self._base = max(tested, key=lambda run: run.period.days if run.period else 0, default=None)
        self._like = self._base or like
        self._seen = span_of([seen, *map(_dates, self._runs)])

    def step(self, gate: Gate) -> NextStep | None:
        if gate.note.startswith(DISPUTED):
            return NextStep(
                "Detach the runs of other strategies.",
                then=f"forven-tui strategies detach {self._id} RUN",
                by_keys="Press {edit}, and give those runs no role.",
            )
        if gate.name == LOADS:
            then = f"forven-tui strategies edit {self._id} --module FILE"
            return NextStep("Name the .py file with its code.", None, then, "Press {edit}, then {edit} again.")
        if gate.name == "edge":
            return self._edge()
        if self._detail.strategy.stage.is_trading:
            return self._trading(gate)
        if gate.needs == "backtest":
            return self._backtest(gate)
        if gate.needs == "perturbation":
            return self._neighbours()
        if gate.needs == "walk_forward":
            return self._folds()
        return self._trade_list() if gate.needs == "trade_list" else self._holdout()

    def _run(self, text: str, role: Role, *periods: Period | None) -> NextStep:
        commands = dict.fromkeys(self._command("backtesting", period) for period in periods)
        files = "FILE..." if len(periods) > 1 else "FILE"
        then = f"forven-tui ingest {files} --for {self._id} --as {role}"
        return NextStep(
            text,
            "\n".join(filter(None, commands)) or None,
            then,
            "Then press {import} to import that, and {new} here to count it.",
        )

    def _command(self, verb: str, period: Period | None) -> str | None:
        if (like := self._like) is None:
            return None
        timeframe = None if verb == "trade" else str(like.market[1] or "")
        return tool_command(like.tool, like.name or self._detail.strategy.name, timeframe, verb, period)

    def _days_for(self, trades: int) -> int:
        """At the pace of its runs so far."""
        dated = [(run.period.days, run.trades) for run in in_role(self._runs, *MAIN_ROLES) if run.period and run.trades]
        pace = sum(days for days, _ in dated) / sum(count for _, count in dated) if dated else 0
        return min(30 * DAYS_A_YEAR, max(FEWEST_DAYS, math.ceil(_MARGIN * trades * pace)))

    def _unseen(self, least: int) -> Period:
        return unseen(self._seen or Period(self._today, self._today), 0, date.fromordinal(self._today), least)

    def _backtest(self, gate: Gate) -> NextStep:
        trades = self._rules.min_trades
        if not self._runs and self._like:
            text = "Give its runs their roles. If none is proposed, choose the setting that you trade."
            return NextStep(text, then=f"forven-tui strategies register {self._id}", by_keys="Press {edit}.")
        days = max(DAYS_A_YEAR, self._days_for(trades))
        # It ends where the fitted dates do, so that those after them stay free for a holdout.
        later = span_of(map(_dates, in_role(self._runs, Role.OUT_OF_SAMPLE)))
        known = span_of(map(_dates, self._fitted))
        stop = known.stop if known else later.first if later else self._today - DAYS_A_YEAR
        period = Period(min(stop - days, known.first if known else stop), stop)
        role = Role.IN_SAMPLE if in_role(self._runs, Role.IN_SAMPLE) else Role.BACKTEST
        states = f"{trades} or more trades, a Sharpe ratio and a drawdown"
        return self._run(f"Backtest it on {dates_text(period)}. The result must state {states}.", role, period)

    def _holdout(self) -> NextStep:
        if undated := [run for run in in_role(self._runs, *MAIN_ROLES) if not run.period]:
            ids = " ".join(str(run.run_id) for run in undated[:20])
            text = "Give its runs their dates: without them no holdout can be told from the dates it was tuned on."
            return NextStep(
                text,
                then=f"forven-tui runs label {ids} --start DATE --end DATE",
                by_keys='In Runs ({runs}), press {menu} and choose "correct the dates".',
            )
        period = self._unseen(self._days_for(self._rules.min_trades))
        text = f"Backtest it once, unchanged, on dates that it has not seen: {dates_text(period)}."
        return self._run(text, Role.OUT_OF_SAMPLE, period)

    def _folds(self) -> NextStep:
        """Its longest holdout in pieces, if that has trades enough and has not been tried."""
        count, trades = self._rules.min_folds, self._rules.min_fold_trades
        counted = holdouts(self._runs, self._rules).counted
        long = [run for run in counted if (run.trades or run.listed_trades) >= _MARGIN * count * trades]
        whole = max(filter(None, map(_dates, long)), key=lambda each: each.days, default=None)
        if whole is None or whole.days < 3 * count or in_role(self._runs, Role.WALK_FORWARD):
            whole = self._unseen(count * self._days_for(trades))
        cuts = [whole.first + whole.days * at // count for at in range(count + 1)]
        folds = [Period(*each) for each in pairwise(cuts)]
        text = f"Backtest it, unchanged, on each of {listed(map(dates_text, folds), count)}."
        return self._run(text, Role.WALK_FORWARD, *folds)

    def _neighbours(self) -> NextStep:
        """On the dates that it was fitted on, so that a holdout stays unsearched."""
        count, base = self._rules.min_neighbours, self._base
        period = _dates(base) if base else None
        counted = sizeable(in_role(self._runs, Role.PERTURBATION), self._rules).counted
        tried = [parameters(run.params) for run in in_role(self._runs, Role.PERTURBATION)]
        lacking = max(1, count - len({run.params or run.run_id for run in counted if run.sharpe is not None}))
        changes = _nudges(base, tried)[:lacking] if base else []
        which = f": {'; '.join(changes)}" if len(changes) == lacking else " by about a fifth"
        where = f" on {dates_text(period)}" if period else ""
        times = "once" if lacking == 1 else f"{lacking} times"
        text = f"Backtest it {times}{where}, each time changing one parameter{which}."
        return self._run(text, Role.PERTURBATION, *[period] * lacking)

    def _trade_list(self) -> NextStep:
        large = sizeable(in_role(self._runs, *MAIN_ROLES), self._rules).counted
        if not (run := max(large, key=lambda run: run.trades or 0, default=None)):
            return self._holdout()
        where = f" ({dates_text(period)})" if (period := _dates(run)) else ""
        return self._run(f"Export run {run.run_id}{where} again, with its list of trades.", run.role, period)

    def _edge(self) -> NextStep | None:
        edge = self._detail.edge
        if edge and edge.verdict == AWAITING_IMPORT:
            return NextStep("Finish the import from the Overview, or import the same path again.")
        if edge is None or edge.next_holdout is None:
            return self._holdout()
        first, last = (date.fromisoformat(each).toordinal() for each in edge.next_holdout)
        period = Period(first, last + 1)
        text = f"Keep it on paper, or backtest it once, unchanged, on {dates_text(period)}."
        return self._run(text, Role.OUT_OF_SAMPLE, period)

    def _trading(self, gate: Gate) -> NextStep | None:
        kind, rules, paper = "live" if gate.name.startswith("live") else "paper", self._rules, self._detail.paper
        importing = f"--for {self._id} --kind {kind}"
        if gate.needs is None and (self._detail.live if kind == "live" else paper):
            text = f"Give the {kind} account's size at its first trade."
            return NextStep(
                text,
                then=f"forven-tui trades import {importing} --balance AMOUNT",
                by_keys='Press {menu} and choose "give an account\'s balance".',
            )
        then = f"forven-tui trades import FILE {importing}"
        if gate.needs is None:
            return (
                NextStep(f"Import its {kind} trades as they close.", None, then, _IMPORT_TRADES)
                if kind == "live"
                else None
            )
        last = paper and paper.last_closed_at
        began = last.toordinal() - int(paper.days) if paper and last else self._today
        until = date.fromordinal(min(began + math.ceil(rules.min_paper_days), date.max.toordinal()))
        is_short = not paper or paper.days < rules.min_paper_days
        wait = f", over {rules.min_paper_days:g} days from the first: until {until} at least" * is_short
        trades = f"{rules.min_paper_trades} closed trades on {rules.min_paper_trading_days} different days"
        command = self._command("trade", None)
        return NextStep(
            f"Trade it on paper for {trades}{wait}.", command and f"{command} --dry-run", then, _IMPORT_TRADES
        )


def _nudges(base: EvidenceRun, tried: Sequence[object]) -> list[str]:
    """Changes to one number of its setting, as `name=value`. Those nearest to a fifth come first."""
    setting = parameters(base.params)
    numbers = {name: value for name, value in setting.items() if type(value) in (int, float) and value}
    distances = {}
    for (name, value), share in product(numbers.items(), (1, -1, 0.5, -0.5, 2, -2)):
        step = value * _NUDGE * share
        whole_step = round(step) or int(math.copysign(1, step))
        moved = value + whole_step if isinstance(value, int) else float(f"{value + step:.3g}")
        if moved and {**setting, name: moved} not in tried:
            distances[f"{name}={moved}"] = round(abs(abs(moved / value - 1) - _NUDGE), 2)
    return sorted(distances, key=distances.__getitem__)
