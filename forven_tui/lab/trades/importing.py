"""Storing a file's trades, each once."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache

from forven_tui.domain.actions import Actor
from forven_tui.domain.errors import InvalidInputError
from forven_tui.domain.labels import clean_label
from forven_tui.domain.text import name_key
from forven_tui.domain.trade_matching import LARGEST_SHIFT, Matches, match_trades, money_of, second_of
from forven_tui.domain.trade_revisions import Revision, revision_of, revision_of_copy
from forven_tui.domain.trades import (
    LARGEST_PNL,
    TradeEntry,
    TradeFile,
    TradeImport,
    TradeKind,
    TradeLabels,
    TradeSource,
    skill_names,
)
from forven_tui.lab.trades.owners import Owner, find_owners, require_operator_to_move
from forven_tui.store.pipeline.citations import add_citations, withdraw_citations
from forven_tui.store.store import Transaction
from forven_tui.store.trades.readings import Reading, readings_of_source, readings_of_strategy, save_readings
from forven_tui.store.trades.writing import TradeWriter

_SMALLEST_BALANCE = 1e-8
#: Worded for a count.
_NOTES = {
    "reused": "New trades with the id of an earlier, different trade: {:,}. Both count.",
    "overruled": "Rows with the id and closing time of another, but not its profit: {:,}. "
    "Only the latest counts. If they are separate exits, give each its own id.",
    "absent": "Trades that this file held before and no longer does: {:,}. They still count. "
    "If they were wrong, take them out with forven-tui trades remove.",
    "shared": "Trades that another strategy has from this file too: {:,}. They count for both. "
    "If that is wrong, take one lot out with forven-tui trades remove.",
}

_Groups = dict[tuple[Owner, TradeKind], list[TradeEntry]]


class Import:
    """One file, in one transaction."""

    def __init__(
        self, transaction: Transaction, file: TradeFile, source: TradeSource, labels: TradeLabels, actor: Actor
    ) -> None:
        self._transaction, self._file, self._source, self._actor = transaction, file, source, actor
        self._labels = _cleaned(labels)
        self._writer = TradeWriter(transaction, actor, source.name)
        # A bot's ids are enough to follow its trades.
        self._follows_file = source.is_one_file and not file.ids_are_global
        self._readings = readings_of_source(transaction.db, source.name) if self._follows_file else []
        self._notes = [*file.notes]
        self._counts: Counter[str] = Counter()
        self._moved_from: set[tuple[str, TradeKind]] = set()
        self._names = {entry.strategy for entry in file.entries}
        self._groups: _Groups = {}

    @property
    def owners(self) -> list[tuple[Owner, TradeKind]]:
        """The strategies and kinds that the file's trades are of."""
        return [*self._groups]

    @property
    def touched(self) -> set[str]:
        """The ids of the strategies whose trades may have changed."""
        return {owner.id for owner, _ in self.owners} | {strategy_id for strategy_id, _ in self._moved_from}

    def run(self) -> TradeImport:
        groups = self._groups = self._grouped()
        for entries in groups.values():
            _refuse_future(entries, self._transaction.now)
        claim = self._claim_by_id if self._file.ids_are_global else self._claim_by_file
        moved = {place: claim(*place, entries) for place, entries in groups.items() if entries}
        for place, its_moved in moved.items():
            self._store(*place, groups[place], its_moved)
        self._writer.forget_balances_without_trades(self._moved_from)
        for strategy_id in self.touched - {owner.id for owner, _ in groups}:
            withdraw_citations(self._transaction.db, strategy_id, {self._source.name})
        if self._labels.balance is not None:
            self._set_balance(self._labels.balance)
        counts = self._counts
        return TradeImport(
            source=self._source.name,
            imported=counts["imported"],
            known=counts["known"],
            updated=counts["updated"],
            removed=counts["removed"],
            left_out=self._file.left_out,
            balance=self._labels.balance if groups else None,
            strategies=tuple(dict.fromkeys(owner.name for owner, _ in groups)),
            notes=(*self._notes, *(note.format(counts[name]) for name, note in _NOTES.items() if counts[name])),
        )

    def _grouped(self) -> _Groups:
        file, labels = self._file, self._labels
        owners = find_owners(self._transaction, self._writer, file, labels, self._actor, self._notes)
        spelled = _domain_speller(self._writer)
        stored = self._writer.owners_of(file.entries) if labels.keep_owners else {}
        kept = {external_id: (Owner(key, name), kind) for external_id, key, name, kind in stored.values()}
        unstated = cache(self._unstated_kind)
        groups: _Groups = defaultdict(list)
        for entry in file.entries:
            if entry.external_id in kept:
                groups[kept[entry.external_id]].append(entry)
            elif owner := owners.get(entry.strategy):
                domain = spelled(entry.domain or labels.domain)
                # A row's own word stands. A bot's database only lets us infer the kind, so there the label wins.
                kind = (labels.kind or entry.kind) if file.ids_are_global else (entry.kind or labels.kind)
                labelled = entry if domain == entry.domain else replace(entry, domain=domain)
                groups[owner, kind or unstated(owner.id)].append(labelled)
        if not file.entries and labels.balance is not None and None in owners:
            groups[owners[None], labels.kind or TradeKind.PAPER] = []
        return groups

    def _unstated_kind(self, strategy_id: str) -> TradeKind:
        """Paper, unless this file was imported as live before."""
        unstated = (entry for entry in self._file.entries if not entry.kind)
        live = [each for each in self._readings if (each.strategy_id, each.kind) == (strategy_id, TradeKind.LIVE)]
        return TradeKind.LIVE if live and self._repeated(live[0], unstated) else TradeKind.PAPER

    def _store(self, owner: Owner, kind: TradeKind, entries: list[TradeEntry], moved: set[int]) -> None:
        writer, counts = self._writer, self._counts
        stored = writer.between(owner.id, kind, *_reach(entries))
        matches = match_trades(entries, stored, ids_are_global=self._file.ids_are_global)
        earlier, revision = self._revision(owner, kind, matches, stored, moved)
        for key, at in revision.corrected.items():
            matches.found(at, key, earlier[key])
        dropped = revision.dropped if self._actor.is_operator else []
        new = matches.new
        writer.correct(matches.changed)
        writer.remove(dropped)
        held = [*matches.keys.values(), *writer.add(new, owner.id, owner.name, kind)]
        save_readings(self._transaction.db, [Reading(owner.id, kind, self._source.name, _named(entries), held)])
        add_citations(self._transaction.store, owner.id, _cited(entries, self._labels), self._source.name)

        ids = {trade.external_id for key, trade in stored.items() if key not in dropped} - {None}
        updated = len(matches.changed.keys() | moved.intersection(matches.keys.values()))
        counts.update(
            imported=len(new),
            known=len(entries) - len(new) - updated,
            updated=updated,
            removed=len(dropped),
            absent=revision.beyond + len(revision.dropped) - len(dropped),
            reused=sum(entry.external_id in ids for entry in new),
            overruled=matches.overruled,
        )

    def _revision(
        self, owner: Owner, kind: TradeKind, matches: Matches, stored: dict[int, TradeEntry], moved: set[int]
    ) -> tuple[dict[int, TradeEntry], Revision]:
        """The trades of the file's earlier version, and what this one does to them."""
        own = (each.trade_ids for each in self._readings if (each.strategy_id, each.kind) == (owner.id, kind))
        if ids := moved.union(*own) if self._follows_file else None:
            earlier = {key: trade for key, trade in stored.items() if key in ids}
            earlier |= self._writer.still_with(owner.id, kind, ids - earlier.keys())
            return earlier, revision_of(earlier, matches, self._file.left_out_at, on_disk=self._source.on_disk)
        if matches.unmatched and 0 < len(matches.keys) < len(stored):
            for reading in readings_of_strategy(self._transaction.db, owner.id, kind):
                earlier = {key: stored[key] for key in reading.trade_ids if key in stored}
                if earlier and (revision := revision_of_copy(earlier, matches)).corrected:
                    return earlier, revision
        return {}, Revision()

    def _claim_by_id(self, owner: Owner, kind: TradeKind, entries: list[TradeEntry]) -> set[int]:
        """Move a bot's trades here from whichever strategy or kind has them."""
        stored = self._writer.owners_of(entries)
        places = {key: (strategy_id, its_kind) for key, (_, strategy_id, _, its_kind) in stored.items()}
        return self._move({key: place for key, place in places.items() if place != (owner.id, kind)}, owner, kind)

    def _claim_by_file(self, owner: Owner, kind: TradeKind, entries: list[TradeEntry]) -> set[int]:
        """Move here what the same file gave to another strategy or kind when it was last read."""
        here = {(each.id, its_kind): rows for (each, its_kind), rows in self._groups.items()}
        places: dict[int, tuple[str, TradeKind]] = {}
        for reading in self._readings:
            place, is_own = (reading.strategy_id, reading.kind), reading.strategy_id == owner.id
            if place in here:
                if is_own and reading.kind is not kind:
                    changed_kind = self._repeated(reading, entries) - self._repeated(reading, here[place])
                    places |= dict.fromkeys(changed_kind, place)
            elif is_own or reading.named == _named(entries):
                if 2 * len(self._repeated(reading, entries)) >= len(reading.trade_ids):
                    places |= dict.fromkeys(self._writer.still_with(*place, reading.trade_ids), place)
            elif len(self._names) == 1:
                self._counts["shared"] += len(self._repeated(reading, entries))
        return self._move(places, owner, kind)

    def _repeated(self, reading: Reading, entries: Iterable[TradeEntry]) -> set[int]:
        """The trades of an earlier reading whose time and profit are among these."""
        results = {(second_of(entry), money_of(entry)) for entry in entries}
        stored = self._writer.still_with(reading.strategy_id, reading.kind, reading.trade_ids)
        return {key for key, trade in stored.items() if (trade.closed_at, money_of(trade)) in results}

    def _move(self, places: dict[int, tuple[str, TradeKind]], owner: Owner, kind: TradeKind) -> set[int]:
        if any(strategy_id != owner.id for strategy_id, _ in places.values()):
            require_operator_to_move(self._actor)
        if places:
            self._writer.move(places, owner.id, owner.name, kind)
            self._moved_from.update(places.values())
        return set(places)

    def _set_balance(self, amount: float) -> None:
        kinds = {kind for _, kind in self.owners}
        if not kinds:
            self._notes.append("The balance was not kept: no closed trade or --for says whose it is.")
        if len(kinds) > 1 and self._labels.kind is None:
            raise InvalidInputError("It holds paper and live trades. Say with --kind which the balance is for.")
        for owner, kind in self.owners:
            if len(kinds) == 1 or kind is self._labels.kind:
                self._writer.set_balance(owner.id, owner.name, kind, amount)


def _named(entries: list[TradeEntry]) -> str:
    return name_key(entries[0].strategy or "")


def _refuse_future(entries: list[TradeEntry], now: datetime) -> None:
    tomorrow = now + timedelta(days=1)
    if future := [entry.closed_at for entry in entries if entry.closed_at > tomorrow]:
        raise InvalidInputError(
            f"Trades that close in the future: {len(future):,}, the first on {min(future):%Y-%m-%d %H:%M} UTC. "
            "Check the file's dates, and this machine's clock."
        )


def _cleaned(labels: TradeLabels) -> TradeLabels:
    try:
        strategy, domain = (text and clean_label(text) for text in (labels.strategy, labels.domain))
    except ValueError as error:
        raise InvalidInputError(f"The strategy or domain given {error}.") from None
    if labels.strategy is not None and not strategy:
        raise InvalidInputError("The strategy given is blank.")
    if labels.balance is not None and not _SMALLEST_BALANCE <= labels.balance <= LARGEST_PNL:
        raise InvalidInputError("The balance must be an amount above 0, in the currency of the profits.")
    return replace(labels, strategy=strategy, domain=domain, skills=skill_names("|".join(labels.skills)))


def _domain_speller(writer: TradeWriter) -> Callable[[str | None], str | None]:
    """`Spot` and `spot` are one domain, spelled as it first arrived."""
    spellings = {kind.value: kind.value for kind in TradeKind}

    @cache
    def spelled(domain: str | None) -> str | None:
        return spellings.setdefault(domain.casefold(), writer.spelling_of(domain) or domain) if domain else None

    return spelled


def _reach(entries: list[TradeEntry]) -> tuple[datetime, datetime]:
    """The span in which stored trades could be the same as these."""
    times = [entry.closed_at for entry in entries]
    return min(times) - LARGEST_SHIFT, max(times) + LARGEST_SHIFT


def _cited(entries: list[TradeEntry], labels: TradeLabels) -> Iterable[str]:
    lists = dict.fromkeys(entry.skills for entry in entries)
    return dict.fromkeys(name for names in (*lists, labels.skills) for name in names)
