"""Closed paper and live trades."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from forven_tui.domain.actions import Actor
from forven_tui.domain.errors import ForbiddenError, InvalidInputError
from forven_tui.domain.listing import Listing, Query
from forven_tui.domain.pipeline.paper import PaperRecord, paper_record
from forven_tui.domain.text import name_key, storable
from forven_tui.domain.trades import (
    Trade,
    TradeFile,
    TradeImport,
    TradeKind,
    TradeLabels,
    TradeTotals,
    is_outside,
    outside_id,
)
from forven_tui.evidence.families import mark_names, mark_strategies
from forven_tui.store.pipeline.citations import withdraw_citations
from forven_tui.store.store import Transaction
from forven_tui.store.trades import TradeStore
from forven_tui.store.trades.writing import TradeWriter

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab

_NO_LABELS = TradeLabels()


class Trades:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._trades = TradeStore(lab.store)

    @property
    def listing(self) -> Listing[Trade]:
        """Newest first. Attached, getting it probes Forven's schema."""
        return self._trades.listing()

    def require_readable(self) -> None:
        """Say why, if Forven's schema has drifted so far that everything here reads as empty."""
        self._trades.require()

    def closed(self, strategy_id: str, kind: TradeKind | None = None) -> list[Trade]:
        """In closing order."""
        return self._trades.closed(strategy_id, kind)

    def closed_by_strategy(self, strategy_ids: Iterable[str]) -> dict[tuple[str, TradeKind], list[Trade]]:
        return self._trades.closed_by_strategy(strategy_ids)

    def records(self, strategy_ids: Iterable[str]) -> dict[tuple[str, TradeKind], PaperRecord]:
        """What the gates read."""
        return {
            key: paper_record(
                ((trade.closed_at, trade.pnl or 0.0, trade.equity_return) for trade in trades),
                self._lab.settings.gates.starting_balance,
            )
            for key, trades in self.closed_by_strategy(strategy_ids).items()
        }

    def totals(self, kind: TradeKind, strategy_ids: Iterable[str] | None = None) -> dict[str, TradeTotals]:
        """By strategy id. One without a closed trade of that kind is absent."""
        return self._trades.totals(kind, strategy_ids)

    def import_file(self, path: Path, labels: TradeLabels = _NO_LABELS, *, actor: Actor = Actor.USER) -> TradeImport:
        """Store all of a file's trades that are new, or none."""
        from forven_tui.importers.trades import read_file

        return self._import(lambda: read_file(path), os.path.abspath(path), labels, actor)

    def import_data(
        self, data: bytes, name: str, labels: TradeLabels = _NO_LABELS, *, actor: Actor = Actor.USER
    ) -> TradeImport:
        from forven_tui.importers.trades import read_data

        return self._import(lambda: read_data(data, name), name, labels, actor)

    def import_stream(
        self, stream: BinaryIO, name: str, labels: TradeLabels = _NO_LABELS, *, actor: Actor = Actor.USER
    ) -> TradeImport:
        from forven_tui.importers.trades import read_stream

        return self._import(lambda: read_stream(stream, name), name, labels, actor)

    def import_value(
        self, value: object, source: str, labels: TradeLabels = _NO_LABELS, *, actor: Actor = Actor.USER
    ) -> TradeImport:
        """Store parsed JSON: one trade or a list of them."""
        from forven_tui.importers.trades import read_value

        return self._import(lambda: read_value(value), source, labels, actor)

    def import_bot(self, file: TradeFile, source: str, *, actor: Actor = Actor.USER) -> TradeImport:
        """Store a bot's trades under their own strategy's name, whether or not the lab knows it."""
        self._lab.require_reporter(actor, "trades")
        with self._lab.store.write() as transaction:
            return self._store(
                transaction, file, storable(source), TradeLabels(allow_unknown=True, keep_owners=True), actor
            )

    def remove(self, query: Query, *, actor: Actor = Actor.USER) -> int:
        """Remove the matching trades, to undo a wrong import. Returns how many."""
        self._lab.require_operator(actor, "remove trades")
        with self._lab.store.write() as transaction:
            found: list[int] = []
            sources: defaultdict[str, set[str | None]] = defaultdict(set)
            for trade in self.listing.rows(query):
                found.append(int(trade.id))
                sources[trade.strategy_id].add(trade.source)
            mark_strategies(transaction.db, sources)
            writer = TradeWriter(transaction)
            writer.remove(found)
            writer.forget_if_without_trades(filter(is_outside, sources))
            for strategy_id, its_sources in sources.items():
                withdraw_citations(transaction.db, strategy_id, its_sources)
            self._reassess(sources)
        return len(found)

    def adopt(self, transaction: Transaction, name: str, strategy_id: str, actor: Actor) -> None:
        """Give a strategy that is being registered the trades already recorded under its name."""
        if TradeWriter(transaction).hand_over(outside_id(name), strategy_id, name) and not actor.is_operator:
            raise ForbiddenError(f"Trades are recorded under the name {name}, so only an operator can register it.")

    def _import(self, read: Callable[[], TradeFile], source: str, labels: TradeLabels, actor: Actor) -> TradeImport:
        self._lab.require_reporter(actor, "trades")
        source = storable(source)
        try:
            file = read()
            with self._lab.store.write() as transaction:
                return self._store(transaction, file, source, labels, actor)
        except InvalidInputError as error:
            raise InvalidInputError(f"{source}: {error} Nothing was imported from it.") from error

    def _store(
        self, transaction: Transaction, file: TradeFile, source: str, labels: TradeLabels, actor: Actor
    ) -> TradeImport:
        from forven_tui.lab.trades.importing import store_trades

        before = self._trades.revision()
        report, changed = store_trades(transaction, file, source, labels, actor)
        if self._trades.revision() != before:
            mark_strategies(transaction.db, changed)
            # They may have been moved away from the name in the file.
            mark_names(transaction.db, {name_key(name) for name in {each.strategy for each in file.entries} if name})
        self._reassess(changed)
        return report

    def _reassess(self, strategy_ids: Iterable[str]) -> None:
        """The pipeline's list shows what blocks each strategy, and trades change that."""
        if in_pipeline := sorted({each for each in strategy_ids if not is_outside(each)}):
            self._lab.strategies.reassess(in_pipeline)
