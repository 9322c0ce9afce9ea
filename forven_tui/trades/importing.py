"""Storing a file's trades, each once."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache

from forven_tui.core.errors import InvalidInputError
from forven_tui.core.permissions import Actor
from forven_tui.core.store import Transaction
from forven_tui.core.text import name_key
from forven_tui.runs.questions import SAME, Offer, Question, asking
from forven_tui.runs.records import clean_label
from forven_tui.strategies.citation_store import add_citations
from forven_tui.trades.file_versions import Revision, revision_of, revision_of_copy
from forven_tui.trades.lookalikes import FEWEST, Likeness, mirror_of
from forven_tui.trades.matching import Matches, is_bots, match_trades, result_of
from forven_tui.trades.owners import ALL_TIME, Owner, find_owners, require_operator_to_move
from forven_tui.trades.rules import (
    LARGEST_PNL,
    FileMark,
    Growth,
    TradeEntry,
    TradeFile,
    TradeImport,
    TradeKind,
    TradeLabels,
    TradeSource,
    skill_names,
)
from forven_tui.trades.writer import (
    Reading,
    TradeWriter,
    mark_of,
    readings_of_source,
    readings_of_strategy,
    save_readings,
    withdraw_citations,
)

_SMALLEST_BALANCE = 1e-8
_TRADES_NAMED = 5
_LATEST = 10
#: Worded for a count.
_NOTES = {
    "reused": "New trades with the id of an earlier, different trade: {:,}. Both count.",
    "overruled": "Rows with the id and closing time of another, but not its profit: {:,}. "
    "Only the latest counts. If they are separate exits, give each its own id.",
    "mirrored": "Rows that mirror stored trades, and were taken as their corrections: {:,}. "
    "Another account's trades need --separate or a --domain of their own.",
    "shared": "Trades that another strategy has from this file too: {:,}. They count for both. "
    "If that is wrong, take one lot out by the menu (remove the trades). Or use forven-tui trades remove.",
}
_SAME_OR_SEPARATE = Question(
    SAME,
    "Are they the same trades?",
    (
        Offer("The same trades", "they correct the stored ones", {SAME: "yes"}),
        Offer("Another account's", "both count", {SAME: "no"}),
    ),
)

_Groups = dict[tuple[Owner, TradeKind], list[TradeEntry]]


class WholeFileNeededError(Exception):
    """Its ends are not enough to tell what a file does. The transaction must be undone."""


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
        self._absent: dict[int, TradeEntry] = {}
        self._names = {entry.strategy for entry in file.entries}
        self._groups: _Groups = {}
        #: The stored trades of the rows that were not read again.
        self._spared: dict[tuple[str, TradeKind], list[int]] = {}

    @property
    def owners(self) -> list[tuple[Owner, TradeKind]]:
        """The strategies and kinds that the file's trades are of."""
        return [*self._groups]

    @property
    def touched(self) -> set[str]:
        """The ids of the strategies whose trades may have changed."""
        return {owner.id for owner, _ in self.owners} | {strategy_id for strategy_id, _ in self._moved_from}

    @property
    def is_settled(self) -> bool:
        """Whether the file did no more than add trades, so that reading it again would find each row as it is."""
        return not self._moved_from and {*+self._counts} <= {"imported", "known", "reused"}

    def run(self) -> TradeImport:
        self._remove_misread()
        groups = self._groups = self._grouped()
        for entries in groups.values():
            _refuse_future(entries, self._transaction.now)
        claim = self._claim_by_id if self._file.ids_are_global else self._claim_by_file
        moved = {place: claim(*place, entries) for place, entries in groups.items() if entries}
        for place in moved:
            moved[place] |= self._claim_from_other_kind(*place)
        for place, its_moved in moved.items():
            self._store(*place, groups[place], its_moved)
        self._writer.forget_balances_without_trades(self._moved_from)
        for strategy_id in self.touched - {owner.id for owner, _ in groups}:
            withdraw_citations(self._transaction.db, strategy_id, {self._source.name})
        return self._finish()

    def append(self, growth: Growth) -> TradeImport:
        """In place of `run`, where the file is `growth.ends` and the new rows are plainly new trades."""
        db, groups = self._transaction.db, self._grouped()
        self._groups = groups
        held = self._held_at(growth.mark)
        places = {(owner.id, kind) for owner, kind in groups}
        elsewhere = any(self._writer.still_with(*place, held[place]) for place in held.keys() - places)
        if elsewhere or not places <= held.keys():
            raise WholeFileNeededError
        for (owner, kind), entries in groups.items():
            _refuse_future(entries, self._transaction.now)
            new = [entry for entry in entries if result_of(entry) not in growth.known]
            if not self._stand_alone(owner, kind, new, held):
                raise WholeFileNeededError
            if new:
                ids = held[owner.id, kind] = [*held[owner.id, kind], *self._writer.add(new, owner.id, owner.name, kind)]
                save_readings(db, [Reading(owner.id, kind, self._source.name, _named(entries), ids)])
                add_citations(self._transaction.store, owner.id, _cited(entries, self._labels), self._source.name)
            self._counts["imported"] += len(new)
        self._counts["known"] = growth.mark.trades
        return replace(self._finish(), left_out=growth.left_out)

    def run_after(self, mark: FileMark, spared: int) -> TradeImport:
        """In place of `run`, where the file is a bot's less `spared` trades that are as the mark has them."""
        self._spared = self._held_at(mark)
        self._counts["known"] = spared
        return self.run()

    def _held_at(self, mark: FileMark) -> dict[tuple[str, TradeKind], list[int]]:
        """The file's stored trades by account. The mark was read before this transaction, and may be out of date."""
        db, name = self._transaction.db, self._source.name
        if mark_of(db, name) != mark:
            raise WholeFileNeededError
        readings = self._readings if self._follows_file else readings_of_source(db, name)
        return {(each.strategy_id, each.kind): each.trade_ids for each in readings}

    def _remove_misread(self) -> None:
        """Trades that this file gave under another time or name, before the user said how to read it."""
        for reading in self._readings if self._file.misread and self._actor.is_operator else ():
            ids = self._repeated(reading, self._file.misread)
            self._writer.remove(ids)
            self._counts["removed"] += len(ids)
            self._moved_from |= {(reading.strategy_id, reading.kind)} if ids else set()

    def _stand_alone(
        self, owner: Owner, kind: TradeKind, new: list[TradeEntry], held: dict[tuple[str, TradeKind], list[int]]
    ) -> bool:
        """Whether `run` would take these rows for no stored trade, nor for each other, and say nothing of them."""
        writer, entries, other = self._writer, self._groups[owner, kind], _other(kind)
        theirs = writer.between(owner.id, other, *_reach(entries), without=held.get((owner.id, other), ()))
        # Beside live trades, it takes all the rows to tell that those of no stated kind are on paper.
        if theirs and kind is TradeKind.PAPER and not (self._labels.kind or all(entry.kind for entry in entries)):
            return False
        if not new:
            return True
        near = writer.between(owner.id, kind, *_reach(new))
        # A bot's trade keeps its own id, so a row that repeats the file's would not find it.
        if match_trades(new, near).new != new or any(map(is_bots, near.values())) or self._twins(theirs, new):
            return False
        if any((its_id, its_kind) == (owner.id, kind) for _, its_id, _, its_kind in writer.owners_of(new).values()):
            return False
        if self._labels.same_trades is False:
            return True
        mirror = mirror_of(writer.between(owner.id, kind, *ALL_TIME, without=held[owner.id, kind]), Matches(new))
        return not (mirror.sure or mirror.doubtful)

    def _finish(self) -> TradeImport:
        groups = self._groups
        balance_kind = None if self._labels.balance is None else self._set_balance(self._labels.balance)
        if self._absent:
            self._notes.append(_absent_note(self._absent))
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
            balance_kind=balance_kind,
            columns=self._file.columns,
        )

    def _grouped(self) -> _Groups:
        file, labels = self._file, self._labels
        owners = find_owners(self._transaction, self._writer, file, labels, self._actor, self._notes)
        spelled = _domain_speller(self._writer)
        stored = self._writer.owners_of(file.entries) if labels.keep_owners else {}
        kept = {external_id: (Owner(key, name), kind) for external_id, key, name, kind in stored.values()}
        unstated = cache(lambda owner: self._unstated_kind(owner, owners))
        groups: _Groups = defaultdict(list)
        for entry in file.entries:
            if entry.external_id in kept:
                groups[kept[entry.external_id]].append(entry)
            elif owner := owners.get(entry.strategy):
                domain = spelled(entry.domain or labels.domain)
                # A row's own word stands. A bot's database only lets us infer the kind, so there the label wins.
                kind = (labels.kind or entry.kind) if file.ids_are_global else (entry.kind or labels.kind)
                labelled = entry if domain == entry.domain else replace(entry, domain=domain)
                groups[owner, kind or unstated(owner)(entry)].append(labelled)
        if not file.entries and labels.balance is not None and None in owners:
            groups[owners[None], labels.kind or TradeKind.PAPER] = []
        return groups

    def _unstated_kind(self, owner: Owner, owners: dict[str | None, Owner]) -> Callable[[TradeEntry], TradeKind]:
        """Paper, unless these trades were imported as live before. Then only those known as paper stay so."""
        rows = [entry for entry in self._file.entries if not entry.kind and owners.get(entry.strategy) == owner]
        live = cache(lambda: self._writer.between(owner.id, TradeKind.LIVE, *_reach(rows)))
        own = [each for each in self._readings if (each.strategy_id, each.kind) == (owner.id, TradeKind.LIVE)]
        # The latest few nearly always show it, and spare loading them all.
        latest = [each._replace(trade_ids=each.trade_ids[-_LATEST:]) for each in own]
        if not (any(self._repeated(each, rows) for each in latest + own) or (live() and self._twins(live(), rows))):
            return lambda _: TradeKind.PAPER
        paper = self._writer.between(owner.id, TradeKind.PAPER, *_reach(rows))
        on_paper = {*map(result_of, paper.values())} - {*map(result_of, live().values())} if paper else set()
        return lambda entry: TradeKind.PAPER if result_of(entry) in on_paper else TradeKind.LIVE

    def _store(self, owner: Owner, kind: TradeKind, entries: list[TradeEntry], moved: set[int]) -> None:
        writer, counts = self._writer, self._counts
        stored = writer.between(owner.id, kind, *_reach(entries))
        matches = match_trades(entries, stored, ids_are_global=self._file.ids_are_global)
        earlier, revision = self._revision(owner, kind, matches, stored, moved)
        for key, at in revision.corrected.items():
            matches.found(at, key, earlier[key])
        mirrored = self._mirrored(owner, kind, matches, stored)
        dropped = [key for key in revision.dropped if key not in mirrored and self._actor.is_operator]
        absent = {*revision.beyond, *revision.dropped}.difference(dropped, mirrored)
        self._absent |= {key: earlier[key] for key in sorted(absent)}
        new = matches.new
        writer.correct(matches.changed)
        writer.remove(dropped)
        held = [*matches.keys.values(), *writer.add(new, owner.id, owner.name, kind)]
        held = [*dict.fromkeys((*self._spared.get((owner.id, kind), ()), *held))]
        save_readings(self._transaction.db, [Reading(owner.id, kind, self._source.name, _named(entries), held)])
        add_citations(self._transaction.store, owner.id, _cited(entries, self._labels), self._source.name)

        ids = {trade.external_id for key, trade in stored.items() if key not in dropped} - {None}
        updated = len(matches.changed.keys() | moved.intersection(matches.keys.values()))
        counts.update(
            imported=len(new),
            known=len(entries) - len(new) - updated,
            updated=updated,
            removed=len(dropped),
            mirrored=len(mirrored),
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
            revision = revision_of(earlier, matches, self._file.left_out_at, on_disk=self._source.on_disk)
            # In another zone, evenly spaced rows land on the times of other trades.
            if revision.corrected and not matches.keys:
                mirrored = mirror_of(earlier, matches).sure
                if len(mirrored) > len(revision.corrected):
                    revision = Revision(mirrored, beyond=sorted(earlier.keys() - mirrored.keys()))
            return earlier, revision
        if self._labels.same_trades is not False and matches.unmatched and 0 < len(matches.keys) < len(stored):
            for reading in readings_of_strategy(self._transaction.db, owner.id, kind):
                earlier = {key: stored[key] for key in reading.trade_ids if key in stored}
                if earlier and (revision := revision_of_copy(earlier, matches)).corrected:
                    return earlier, revision
        return {}, Revision()

    def _mirrored(self, owner: Owner, kind: TradeKind, matches: Matches, near: dict[int, TradeEntry]) -> set[int]:
        """Match the rows that are stored trades in another shape, and return those trades."""
        same, new = self._labels.same_trades, matches.new
        if same is False or not new:
            return set()
        if len(new) >= FEWEST and self._file.ids_are_global:
            stored = self._writer.not_from_bots(owner.id, kind) | near
        else:
            stored = self._writer.between(owner.id, kind, *(ALL_TIME if len(new) >= FEWEST else _reach(matches.rows)))
        mirror = mirror_of(stored, matches)
        if mirror.doubtful and not same:
            first = min(mirror.doubtful)
            error = InvalidInputError(
                f"{len(mirror.doubtful):,} of its trades mirror {kind} trades that {owner.name} has already, such as "
                f"{_described(first, stored[first])}. They may be a correction, or a second account that took the "
                "same signals. Say which with --same or --separate."
            )
            raise asking(error, _SAME_OR_SEPARATE)
        pairs = mirror.sure | mirror.doubtful
        for key, at in pairs.items():
            matches.found(at, key, stored[key])
        return set(pairs)

    def _claim_from_other_kind(self, owner: Owner, kind: TradeKind) -> set[int]:
        """Move here the trades that another file gave as paper and this one gives as live, or the reverse."""
        other, entries = _other(kind), self._groups[owner, kind]
        if not (theirs := self._writer.between(owner.id, other, *_reach(entries))):
            return set()
        staying = set(match_trades(self._groups.get((owner, other), []), theirs).keys.values())
        new = match_trades(entries, self._writer.between(owner.id, kind, *_reach(entries))).new
        twins = self._twins({key: trade for key, trade in theirs.items() if key not in staying}, new)
        return self._move(dict.fromkeys(twins, (owner.id, other)), owner, kind)

    def _twins(self, stored: dict[int, TradeEntry], rows: list[TradeEntry]) -> set[int]:
        """Paper and live accounts take the same signals, so only equal profits show the same trades."""
        if self._labels.same_trades is False:
            return set()
        return set(mirror_of(stored, Matches(rows), Likeness.REPEATED).sure)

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
        results = {*map(result_of, entries)}
        stored = self._writer.still_with(reading.strategy_id, reading.kind, reading.trade_ids)
        return {key for key, trade in stored.items() if result_of(trade) in results}

    def _move(self, places: dict[int, tuple[str, TradeKind]], owner: Owner, kind: TradeKind) -> set[int]:
        if any(strategy_id != owner.id for strategy_id, _ in places.values()):
            require_operator_to_move(self._actor)
        if places:
            self._writer.move(places, owner.id, owner.name, kind)
            self._moved_from.update(places.values())
        return set(places)

    def _set_balance(self, amount: float) -> TradeKind | None:
        kinds = {kind for _, kind in self.owners}
        if not kinds:
            self._notes.append("The balance was not kept: no closed trade or --for says whose it is.")
        if len(kinds) > 1 and self._labels.kind is None:
            raise InvalidInputError("It holds paper and live trades. Say with --kind which the balance is for.")
        chosen = next(iter(kinds)) if len(kinds) == 1 else self._labels.kind
        for owner, kind in self.owners:
            if kind is chosen:
                self._writer.set_balance(owner.id, owner.name, kind, amount)
        return chosen if kinds else None


def _absent_note(trades: dict[int, TradeEntry]) -> str:
    named = [*trades][:_TRADES_NAMED]
    rest = f" and {len(trades) - len(named):,} more" if len(trades) > len(named) else ""
    return (
        f"This file no longer holds {', '.join(_described(key, trades[key]) for key in named)}{rest}. They still "
        "count. The menu removes a file's trades, and importing it again brings back the rest. "
        f"If they were wrong, take them out: forven-tui trades remove --filter id:{','.join(map(str, named))}"
    )


def _described(key: int, trade: TradeEntry) -> str:
    return f"trade {key} ({trade.pnl:+.10g} on {trade.closed_at:%Y-%m-%d %H:%M})"


def _other(kind: TradeKind) -> TradeKind:
    return next(each for each in TradeKind if each is not kind)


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
    return min(times) - timedelta(days=1), max(times) + timedelta(days=1)


def _cited(entries: list[TradeEntry], labels: TradeLabels) -> Iterable[str]:
    lists = dict.fromkeys(entry.skills for entry in entries)
    return dict.fromkeys(name for names in (*lists, labels.skills) for name in names)
