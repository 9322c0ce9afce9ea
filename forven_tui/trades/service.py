"""Imports, removes and sums up closed paper and live trades."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Protocol

from forven_tui.core.errors import ConflictError, ForbiddenError, InvalidInputError
from forven_tui.core.listing import Listing, Query
from forven_tui.core.permissions import Actor, Permissions
from forven_tui.core.store import Store, Transaction
from forven_tui.core.text import name_key, storable
from forven_tui.runs.columns import NO_CHOICES, Choices
from forven_tui.runs.store import recall_choices, remember_choices
from forven_tui.strategies.paper import PaperRecord, paper_record
from forven_tui.strategies.store import StrategyStore
from forven_tui.trades.rules import (
    Account,
    BotTrades,
    FileMark,
    Trade,
    TradeChange,
    TradeFile,
    TradeImport,
    TradeKind,
    TradeLabels,
    TradeSource,
    TradeTotals,
    is_outside,
    outside_id,
)
from forven_tui.trades.store import TradeStore, history_listing
from forven_tui.trades.writer import TradeWriter, forget_mark, mark_of, save_mark, withdraw_citations

if TYPE_CHECKING:
    from forven_tui.trades.growth import Content
    from forven_tui.trades.importing import Import
    from forven_tui.trades.owners import Owner

_NO_LABELS = TradeLabels()


class TradeReaders(Protocol):
    def checked(self, choices: Choices, /) -> Choices: ...

    def read_file(self, path: Path, choices: Choices, /) -> TradeFile | BotTrades: ...

    def read_data(self, data: bytes, name: str, choices: Choices, /) -> TradeFile: ...

    def read_stream(self, stream: BinaryIO, name: str, choices: Choices, /) -> TradeFile: ...

    def read_value(self, value: object, choices: Choices, /) -> TradeFile: ...


class Trades:
    def __init__(
        self,
        store: Store,
        permissions: Permissions,
        starting_balance: float,
        *,
        readers: Callable[[], TradeReaders],
        mark_for_review: Callable[[Transaction, Iterable[str], Iterable[str]], None],
        reassess: Callable[[list[str]], None],
    ) -> None:
        """`mark_for_review` takes the ids and the name keys of strategies whose verdicts are now out of date."""
        self._store = store
        self._permissions = permissions
        self._starting_balance = starting_balance
        self._readers = readers
        self._mark_for_review = mark_for_review
        self._reassess_strategies = reassess
        self._trades = TradeStore(store)
        # An import asks twice, for the gates and for its report, and each time would go through every trade.
        self._records_at = lru_cache(maxsize=1)(lambda ids, _revision: self._records(ids))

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

    @property
    def history(self) -> Listing[TradeChange]:
        """Corrections, moves, removals and balances, newest first."""
        return history_listing(self._store)

    def records(self, strategy_ids: Iterable[str]) -> dict[tuple[str, TradeKind], PaperRecord]:
        """What the gates read."""
        ids = frozenset(strategy_ids)
        # Forven's trades have no revision, and that of a write may be undone and used again.
        if self._store.attached or self._store.writing:
            return self._records(ids)
        return dict(self._records_at(ids, self._trades.revision()))

    def accounts(self, strategies: Iterable[str] | None = None) -> list[Account]:
        """Of these strategies of the pipeline, by id or name, or of all. It reads each of their trades."""
        wanted = [each for kind in TradeKind for each in self.totals(kind)] if strategies is None else strategies
        names = {each.id: each.name for each in filter(None, map(StrategyStore(self._store).find, {*wanted}))}
        balances = self._trades.balances(names)
        return [
            Account(key, names[key], kind, balances.get((key, kind)), record.max_drawdown is None)
            for (key, kind), record in self.records(names).items()
        ]

    def totals(self, kind: TradeKind, strategy_ids: Iterable[str] | None = None) -> dict[str, TradeTotals]:
        """By strategy id. One without a closed trade of that kind is absent."""
        return self._trades.totals(kind, strategy_ids)

    def import_file(self, path: Path, labels: TradeLabels = _NO_LABELS, *, actor: Actor) -> TradeImport:
        """Store all of a file's trades that are new, or none."""
        from forven_tui.trades.growth import text_in

        name = os.path.abspath(path)
        # A pipe has the same path whatever comes through it.
        is_file = os.path.isfile(name) and not name.startswith(("/dev/stdin", "/dev/fd/", "/proc/"))
        source = TradeSource(name, is_file, on_disk=is_file)
        if is_file and (data := text_in(path)):
            return self._import_content(data, path.name, source, labels, actor)
        return self._import(partial(self._readers().read_file, path), source, labels, actor)

    def import_data(
        self,
        data: bytes,
        name: str,
        labels: TradeLabels = _NO_LABELS,
        *,
        actor: Actor,
        is_one_file: bool = False,
    ) -> TradeImport:
        return self._import_content(data, name, TradeSource(name, is_one_file), labels, actor)

    def import_stream(
        self, stream: BinaryIO, name: str, labels: TradeLabels = _NO_LABELS, *, actor: Actor
    ) -> TradeImport:
        return self._import(partial(self._readers().read_stream, stream, name), TradeSource(name), labels, actor)

    def import_value(
        self, value: object, source: str, labels: TradeLabels = _NO_LABELS, *, actor: Actor
    ) -> TradeImport:
        """Store parsed JSON: one trade or a list of them."""
        return self._import(partial(self._readers().read_value, value), TradeSource(source), labels, actor)

    def import_bot(self, bot: BotTrades, source: str, labels: TradeLabels = _NO_LABELS, *, actor: Actor) -> TradeImport:
        """Store a bot's trades under their own strategy's name, whether or not the lab knows it."""
        self._permissions.require_reporter(actor, "trades")
        labels = replace(labels, strategy=None, allow_unknown=True, keep_owners=not labels.kind, choices=NO_CHOICES)
        return self._save_bot(bot, TradeSource(source), labels, actor)

    def set_balance(self, strategy: str, kind: TradeKind, amount: float, actor: Actor) -> TradeImport:
        """Give the account's size at a strategy's first trade, without a file."""
        self._permissions.require_reporter(actor, "trades")
        return self._save(TradeFile([]), TradeSource("--balance"), TradeLabels(strategy, kind, balance=amount), actor)

    def sources(self) -> dict[str, int]:
        return self._trades.sources()

    def remove_source(self, source: str, seen: int, *, actor: Actor) -> int:
        """Remove the `seen` trades that one file gave."""
        # A filter ignores case and cannot hold a quotation mark, so it only narrows the search.
        words = max(source.split('"'), key=len)[-100:]
        with self._store.write():
            trades = [each for each in self.listing.rows(Query(f'source:"{words}"')) if each.source == source]
            if len(trades) != seen:
                raise ConflictError(f"It has given {len(trades):,} trades now, not {seen:,}. Nothing was removed.")
            return self._remove(trades, actor)

    def remove(self, query: Query, *, actor: Actor) -> int:
        """Remove the matching trades, to undo a wrong import. Returns how many."""
        return self._remove(self.listing.rows(query), actor)

    def _remove(self, trades: Iterable[Trade], actor: Actor) -> int:
        self._permissions.require_operator(actor, "remove trades")
        with self._store.write() as transaction:
            found: dict[int, tuple[str, TradeKind]] = {}
            sources: defaultdict[str, set[str | None]] = defaultdict(set)
            for trade in trades:
                found[int(trade.id)] = trade.strategy_id, trade.kind
                sources[trade.strategy_id].add(trade.source)
            self._mark_for_review(transaction, sources, ())
            writer = TradeWriter(transaction, actor)
            writer.remove(found)
            writer.forget_balances_without_trades(set(found.values()))
            writer.forget_if_without_trades(filter(is_outside, sources))
            for strategy_id, its_sources in sources.items():
                withdraw_citations(transaction.db, strategy_id, its_sources)
            self._reassess(sources)
        return len(found)

    def adopt(self, transaction: Transaction, name: str, strategy_id: str, actor: Actor) -> None:
        """Give a strategy that is being registered the trades already recorded under its name."""
        if TradeWriter(transaction, actor).hand_over(outside_id(name), strategy_id, name) and not actor.may_report:
            raise ForbiddenError(f"Trades are recorded under the name {name}, so only an operator can register it.")

    def _records(self, ids: frozenset[str]) -> dict[tuple[str, TradeKind], PaperRecord]:
        balances, fallback = self._trades.balances(ids), self._starting_balance
        return {
            key: paper_record(results, balances.get(key), fallback)
            for key, results in self._trades.results(ids).items()
        }

    def _choices(self, source: TradeSource, labels: TradeLabels) -> Choices:
        return recall_choices(self._store.own, self._readers().checked(labels.choices), source.name)

    def _import_content(
        self, data: bytes, name: str, source: TradeSource, labels: TradeLabels, actor: Actor
    ) -> TradeImport:
        """Of a file that has only grown, read just the ends. In any doubt, and to word an error, read it whole."""
        from forven_tui.trades.growth import Content, narrowed
        from forven_tui.trades.importing import WholeFileNeededError

        self._permissions.require_reporter(actor, "trades")
        data, choices = narrowed(data), self._choices(source, labels)
        content = Content(data, lambda part: self._readers().read_data(part, name, choices), options=(labels, choices))
        if source.is_one_file and (mark := mark_of(self._store.own, storable(source.name))):
            with suppress(InvalidInputError, WholeFileNeededError):
                if growth := content.growth_since(mark):
                    mark_as = content.mark_for(growth.ends)
                    return self._save(growth.ends, source, labels, actor, mark_as, lambda each: each.append(growth))
        read = partial(self._readers().read_data, data, name)
        return self._import(read, source, labels, actor, content if source.is_one_file else None)

    def _import(
        self,
        read: Callable[[Choices], TradeFile | BotTrades],
        source: TradeSource,
        labels: TradeLabels,
        actor: Actor,
        content: Content | None = None,
    ) -> TradeImport:
        self._permissions.require_reporter(actor, "trades")
        try:
            file = read(self._choices(source, labels))
            if not isinstance(file, TradeFile):
                return self._save_bot(file, source, labels, actor)
            if labels.choices.are_given and source.is_one_file:
                with suppress(InvalidInputError):
                    # A profit that differs is corrected like any other.
                    now = {(each.strategy, each.closed_at) for each in file.entries}
                    before = read(self._choices(source, _NO_LABELS))
                    rows = before.entries if isinstance(before, TradeFile) else []
                    file = replace(file, misread=[each for each in rows if (each.strategy, each.closed_at) not in now])
            return self._save(file, source, labels, actor, content.mark_for(file) if content else None)
        except InvalidInputError as error:
            raise InvalidInputError(f"{storable(source.name)}: {error} Nothing was imported from it.") from error

    def _save_bot(self, bot: BotTrades, source: TradeSource, labels: TradeLabels, actor: Actor) -> TradeImport:
        from forven_tui.trades.growth import digest_of
        from forven_tui.trades.importing import WholeFileNeededError

        mark = mark_of(self._store.own, storable(source.name))
        mark_as = len(bot), digest_of(bot.facts(len(bot)), labels)
        if mark and mark.trades == mark.size and mark.digest == digest_of(bot.facts(mark.size), labels):
            with suppress(InvalidInputError, WholeFileNeededError):
                file = bot.trades(known=mark.size)
                spared = len(bot) - len(file.entries)
                return self._save(file, source, labels, actor, mark_as, lambda each: each.run_after(mark, spared))
        return self._save(bot.trades(), source, labels, actor, mark_as)

    def _save(
        self,
        file: TradeFile,
        source: TradeSource,
        labels: TradeLabels,
        actor: Actor,
        mark_as: tuple[int, str] | None = None,
        run: Callable[[Import], TradeImport] = lambda importing: importing.run(),
    ) -> TradeImport:
        """`mark_as` is the size and digest by which to know the file again."""
        from forven_tui.trades.importing import Import

        with self._store.write() as transaction:
            before = self._trades.revision()
            importing = Import(transaction, file, replace(source, name=storable(source.name)), labels, actor)
            report = run(importing)
            encoding = labels.choices.encoding if file.is_legacy and source.is_one_file else None
            remember_choices(transaction, source.name, filter(None, [file.columns]), encoding)
            forget_mark(transaction.db, report.source)
            if mark_as and importing.is_settled:
                counts = report.imported + report.known, report.left_out
                save_mark(transaction.db, FileMark(report.source, *mark_as, *counts))
            if self._trades.revision() != before:
                # They may have been moved away from the name in the file.
                names = {each.strategy for each in file.entries}
                self._mark_for_review(transaction, importing.touched, {name_key(name) for name in names if name})
            self._reassess(importing.touched)
        accounts = importing.owners if report.imported else []
        if report.balance:
            # It may have been meant for the other kind.
            accounts = [*dict.fromkeys((owner, kind) for owner, _ in importing.owners for kind in TradeKind)]
        needed = self._balances_needed(accounts)
        return replace(report, notes=(*report.notes, *needed))

    def _balances_needed(self, owners: Iterable[tuple[Owner, TradeKind]]) -> list[str]:
        gated = [(owner, kind) for owner, kind in owners if not owner.outside]
        records = self.records({owner.id for owner, _ in gated})
        return [
            f"The {kind} drawdown of {owner.name} is unknown. It needs the account's balance at the first {kind} "
            f"trade: forven-tui trades import --for {owner.id} --kind {kind} --balance AMOUNT"
            for owner, kind in gated
            if (record := records.get((owner.id, kind))) and record.max_drawdown is None
        ]

    def _reassess(self, strategy_ids: Iterable[str]) -> None:
        """The pipeline's list shows what blocks each strategy, and trades change that."""
        if in_pipeline := sorted({each for each in strategy_ids if not is_outside(each)}):
            self._reassess_strategies(in_pipeline)
