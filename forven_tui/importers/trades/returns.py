"""Checking a file's returns against its other columns, since drawdown is read from them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from forven_tui.importers.reading.asking import which_unit
from forven_tui.importers.reading.sheet import Record
from forven_tui.importers.trades.profit import Profits
from forven_tui.runs.questions import asking
from forven_tui.trades.rules import LARGEST_PNL, TradeEntry

Row = tuple[Record, TradeEntry]


def with_true_returns(rows: Sequence[Row], profits: Profits, notes: list[str]) -> list[TradeEntry]:
    """The rows' trades, oldest first as given, each with a return only if that is one on the account."""
    entries = [entry for _, entry in rows]
    if not rows:
        return entries
    sheet = rows[0][0].sheet
    if sheet.has("return") and sheet.has("stake", "entry_price") and _are_on_the_stake(rows, profits):
        notes.append("Its returns are on each trade's stake, not on the account, so no drawdown is read from them.")
        entries = [replace(entry, equity_return=None, gain=entry.equity_return) for entry in entries]
    elif sheet.has("return"):
        entries = _after_costs(entries, [profits.before_costs(record) for record, _ in rows], notes)
    if sheet.has("balance"):
        entries = _on_balances(entries, [record.figure("balance") or 0.0 for record, _ in rows])
    for (record, _), entry in zip(rows, entries, strict=True):
        if entry.equity_return is not None and not -1 <= entry.equity_return <= LARGEST_PNL:
            reason = "is not a fraction of equity; write -2% or -0.02, or give --unit return=percent"
            error = record.fault(reason, "return")
            raise asking(error, which_unit(sheet, "return")) if sheet.has("return") else error
    if any(entry.equity_return and entry.equity_return > 1 for entry in entries):
        notes.append("Some returns are above 100% of equity. If they are percentages, give --unit return=percent.")
    if opposed := sum(entry.pnl * (entry.equity_return or 0) < 0 for entry in entries):
        notes.append(f"Trades whose return and pnl have opposite signs: {opposed:,}. Drawdown takes them as losses.")
    return entries


def _after_costs(entries: list[TradeEntry], gross: list[float | None], notes: list[str]) -> list[TradeEntry]:
    """A return that was worked out from the gross profit hides what the costs did to the account."""
    stated = [
        (entry.equity_return, entry.pnl, entry.pnl if before is None else before)
        for entry, before in zip(entries, gross, strict=True)
        if entry.equity_return
    ]
    if all(net == before for _, net, before in stated):
        return entries
    of_net, of_gross = _votes(stated)
    if of_net > 3 * of_gross:
        return entries
    is_sure = of_gross > 3 * of_net
    notes.append(
        "Its returns are before costs, so they were scaled to the net profit."
        if is_sure
        else "Its returns may be before or after costs, so the lower was taken. If after, leave out the gross profit."
    )

    def scaled(entry: TradeEntry, before: float | None) -> TradeEntry:
        given = entry.equity_return
        if not given or not before or given * before < 0 or given < -1:
            return entry
        net = max(-1, given * entry.pnl / before)
        return replace(entry, equity_return=net if is_sure else min(net, given))

    return [*map(scaled, entries, gross)]


def _votes(stated: list[tuple[float, float, float]]) -> tuple[int, int]:
    """How often the net profit fits the returns clearly better than the gross one, and the reverse.

    A profit over its return is the account's size, which from one trade to the next stays or moves by the profit.
    """

    def misfit(size: float, following: float, *moves: float) -> float:
        if min(size, following) <= 0:
            return math.inf
        return 1e-6 + min(abs(following - size - move) for move in (0, *moves)) / size

    of_net = of_gross = 0
    for (given, net, gross), (next_given, next_net, next_gross) in pairwise(stated):
        as_net = misfit(net / given, next_net / next_given, net)
        as_gross = misfit(gross / given, next_gross / next_given, net, gross)
        of_net += 3 * as_net < as_gross
        of_gross += 3 * as_gross < as_net
    return of_net, of_gross


def _are_on_the_stake(rows: Sequence[Row], profits: Profits) -> bool:
    alike = [
        any(
            math.isclose(abs(entry.equity_return), each, rel_tol=0.03)
            for pnl in {entry.pnl, profits.before_costs(record) or entry.pnl}
            for each in _stake_returns(record, pnl)
        )
        for record, entry in rows
        if entry.equity_return
    ]
    return 2 * sum(alike) > len(alike)


def _stake_returns(record: Record, pnl: float) -> list[float]:
    """What the trade's return on its stake could be, without a sign."""
    entry, closing, quantity = map(record.figure, ("entry_price", "exit_price", "quantity"))
    stakes = [*map(record.figure, record.sheet.alike["stake"]), entry and quantity and entry * quantity]
    moves = [abs(closing / entry - 1)] if entry and closing else []
    return [*moves, *(abs(pnl / stake) for stake in stakes if stake)]


def _on_balances(entries: list[TradeEntry], balances: list[float]) -> list[TradeEntry]:
    """A running balance gives every return. Any other only corrects those that are far too small for it."""
    steps = [(now - then, *pair) for (then, now), pair in zip(pairwise(balances), pairwise(entries), strict=True)]
    after = sum(math.isclose(step, entry.pnl, rel_tol=0.01) for step, _, entry in steps)
    before = sum(math.isclose(step, entry.pnl, rel_tol=0.01) for step, entry, _ in steps)
    sizes = [balance - entry.pnl * (after >= before) for entry, balance in zip(entries, balances, strict=True)]
    # A sum of profits starts from nothing, and is no account.
    if sizes[0] <= abs(balances[0]) * 0.01:
        return entries
    running = 2 * max(after, before) > len(steps)

    def measured(entry: TradeEntry, balance: float, size: float) -> TradeEntry:
        if not balance or size <= 0:
            return entry
        too_small = entry.equity_return is not None and abs(entry.equity_return) * 2 < abs(entry.pnl / size)
        return replace(entry, equity_return=max(-1, entry.pnl / size)) if running or too_small else entry

    return [*map(measured, entries, balances, sizes)]
