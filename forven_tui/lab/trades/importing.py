"""Storing a file's trades, each once."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache

from forven_tui.domain.actions import Actor
from forven_tui.domain.errors import InvalidInputError
from forven_tui.domain.labels import clean_label
from forven_tui.domain.trade_matching import LARGEST_SHIFT, match_trades
from forven_tui.domain.trades import TradeEntry, TradeFile, TradeImport, TradeKind, TradeLabels, skill_names
from forven_tui.lab.trades.owners import Owner, find_owners
from forven_tui.store.pipeline.citations import add_citations, withdraw_citations
from forven_tui.store.store import Transaction
from forven_tui.store.trades.writing import TradeWriter

_EARLIEST = datetime.min.replace(tzinfo=UTC) + LARGEST_SHIFT
_LATEST = datetime.max.replace(tzinfo=UTC) - LARGEST_SHIFT

#: With its strategy's id and name.
_NewTrade = tuple[str, str, TradeKind, TradeEntry]


def store_trades(
    transaction: Transaction, file: TradeFile, source: str, labels: TradeLabels, actor: Actor
) -> tuple[TradeImport, set[str]]:
    """The report, and the ids of the strategies whose trades may have changed."""
    writer, notes = TradeWriter(transaction), [*file.notes]
    labels = _cleaned(labels)
    owners = find_owners(transaction, file, labels, notes)
    spelled = _domain_speller(writer)
    groups: defaultdict[tuple[Owner, TradeKind], list[TradeEntry]] = defaultdict(list)
    stored = writer.owners_of(file.entries) if labels.keep_owners else {}
    for entry in file.entries:
        if kept := stored.get(entry.external_id):
            groups[Owner(*kept[:2]), kept[2]].append(entry)
        elif owner := owners.get(entry.strategy):
            domain = spelled(entry.domain or labels.domain)
            labelled = entry if domain == entry.domain else replace(entry, domain=domain)
            groups[owner, _kind(entry, file, labels)].append(labelled)

    new: list[_NewTrade] = []
    touched = {owner.id for owner, _ in groups}
    known = updated = reused_ids = overruled = 0
    for (owner, kind), entries in groups.items():
        former = writer.reassign(entries, owner.id, owner.name, kind) if file.ids_are_global else []
        touched.update(former)
        matches = match_trades(entries, writer.between(owner.id, kind, *_reach(entries)))
        writer.correct(matches.changed)
        add_citations(transaction.store, owner.id, _cited(entries, labels), source)
        new += [(owner.id, owner.name, kind, entry) for entry in matches.new]
        moved = min(len(former), matches.known)
        known += matches.known - moved
        updated += len(matches.changed) + moved
        reused_ids += matches.reused_ids
        overruled += matches.overruled
    if earlier := _imported_before_as(writer, new, source):
        notes.append(
            f"These trades seem to be stored already, as {earlier}, and now count twice. "
            "If so, take the wrong ones out with forven-tui trades remove."
        )
    writer.add(new, source, actor)
    for strategy_id in touched - {owner.id for owner, _ in groups}:
        withdraw_citations(transaction.db, strategy_id, {source})

    if reused_ids:
        notes.append(f"New trades with the id of an earlier, different trade: {reused_ids:,}. Both count.")
    if overruled:
        notes.append(
            f"Rows with the id and closing time of another, but not its profit: {overruled:,}. "
            "Only the latest counts. If they are separate exits, give each its own id."
        )
    tomorrow = transaction.now + timedelta(days=1)
    if future := sum(entry.closed_at > tomorrow for *_, entry in new):
        notes.append(f"Trades that close in the future: {future:,}. Check the file's dates.")
    strategies = tuple(dict.fromkeys(owner.name for owner, _ in groups))
    return TradeImport(source, len(new), known, updated, file.still_open, strategies, tuple(notes)), touched


def _imported_before_as(writer: TradeWriter, new: list[_NewTrade], source: str) -> str | None:
    """Another strategy or kind that has these trades from the same source, going by one trade of each strategy."""
    samples = {(name, kind.value): entry for _, name, kind, entry in new}
    results = {(entry.closed_at.replace(microsecond=0), entry.pnl) for entry in samples.values()}
    for closed_at, pnl, name, kind in writer.closed_at({closed_at for closed_at, _ in results}, source):
        if (closed_at, pnl) in results and (name, kind) not in samples:
            return f"{kind} trades of {name}"
    return None


def _cleaned(labels: TradeLabels) -> TradeLabels:
    try:
        strategy, domain = (text and clean_label(text) for text in (labels.strategy, labels.domain))
    except ValueError as error:
        raise InvalidInputError(f"The strategy or domain given {error}.") from None
    if labels.strategy is not None and not strategy:
        raise InvalidInputError("The strategy given is blank.")
    return replace(labels, strategy=strategy, domain=domain, skills=skill_names("|".join(labels.skills)))


def _kind(entry: TradeEntry, file: TradeFile, labels: TradeLabels) -> TradeKind:
    """A row's own word stands. A bot's database only lets us infer the kind, so there the label wins."""
    first, second = (labels.kind, entry.kind) if file.ids_are_global else (entry.kind, labels.kind)
    return first or second or TradeKind.PAPER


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
    return max(min(times), _EARLIEST) - LARGEST_SHIFT, min(max(times), _LATEST) + LARGEST_SHIFT


def _cited(entries: list[TradeEntry], labels: TradeLabels) -> Iterable[str]:
    lists = dict.fromkeys(entry.skills for entry in entries)
    return dict.fromkeys(name for names in (*lists, labels.skills) for name in names)
