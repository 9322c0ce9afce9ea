"""Deciding which strategy made each of a file's trades."""

from datetime import UTC, datetime
from typing import NamedTuple

from forven_tui.core.decoding import CODE_PAGES, garbled
from forven_tui.core.errors import ForbiddenError, InvalidInputError, NotFoundError
from forven_tui.core.permissions import Actor
from forven_tui.core.store import Transaction
from forven_tui.runs.questions import STRATEGY, WHOSE, Offer, Question, asking
from forven_tui.runs.records import cut_label
from forven_tui.strategies.store import StrategyStore
from forven_tui.trades.matching import match_trades
from forven_tui.trades.rules import TradeFile, TradeKind, TradeLabels, is_outside, outside_id
from forven_tui.trades.writer import TradeWriter

_NAMES_SHOWN = 5
ALL_TIME = (datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC))


class Owner(NamedTuple):
    id: str
    name: str
    #: Whether it is in the pipeline, or has been recorded outside it.
    known: bool = True

    @property
    def outside(self) -> bool:
        return is_outside(self.id)


def find_owners(
    transaction: Transaction, writer: TradeWriter, file: TradeFile, labels: TradeLabels, actor: Actor, notes: list[str]
) -> dict[str | None, Owner]:
    """By the name in the file. A name that is absent belongs to trades that are to be left out."""
    strategies = StrategyStore(transaction.store)
    spellings: dict[str, str] = {}

    def look_up(name: str) -> Owner:
        if strategy := strategies.find(name):
            return Owner(strategy.id, strategy.name)
        key = outside_id(name)
        recorded = writer.name_of(key)
        return Owner(key, recorded or spellings.setdefault(key, name), known=recorded is not None)

    names = dict.fromkeys(entry.strategy for entry in file.entries)
    named: dict[str | None, Owner] = {name: look_up(name) for name in names if name}
    for name, owner in named.items() if actor.is_operator else ():
        # The same trades may have come before in the wrong encoding.
        for former in {
            look_up(cut_label(garbled(name, page)) or name) for page in CODE_PAGES[1:] if name and not name.isascii()
        }:
            if former.outside and former.known and former.id != owner.id and "?" not in former.name:
                _merge(writer, former, owner)
    may_be_unknown = file.names_skills or bool(labels.skills) or labels.allow_unknown
    if labels.strategy is None:
        if None in names:
            error = InvalidInputError("Some trades name no strategy. Add a strategy column, or say whose with --for.")
            raise asking(error, WHOSE)
        if not may_be_unknown and (unknown := [owner for owner in named.values() if not owner.known]):
            error = InvalidInputError(
                f"The lab has no strategy {_listed(unknown)}. Register it with `forven-tui strategies add`, "
                "name the right one with --for, or record it outside the pipeline with --outside."
            )
            own = Offer("The one that the file names", "kept until it is registered", {STRATEGY: ""})
            raise asking(error, Question(STRATEGY, WHOSE.text, (own,), shape="named"))
        return named

    target = look_up(labels.strategy)
    if not (target.known or may_be_unknown):
        raise NotFoundError(f"No strategy '{labels.strategy}'. See `forven-tui strategies list`.")
    others = [*{owner.id: owner for owner in named.values() if owner.id != target.id}.values()]
    its = {name: target for name in names if name is None or named[name].id == target.id}
    if not others:
        return its or {None: target}
    if its:
        notes.append(f"Left out the trades of {_listed(others)}, since only {target.name} was asked for.")
        return its
    # A trade whose id is global moves to its new owner; any other would then count for both.
    if len(others) > 1 or not (others[0].outside or file.ids_are_global):
        raise InvalidInputError(f"These trades were made by {_listed(others)}, not {target.name}. Leave out --for.")
    if others[0].outside and others[0].known:
        require_operator_to_move(actor)
        _merge(writer, others[0], target)
    notes.append(f"The trades of '{others[0].name}' now count for {target.name}.")
    return dict.fromkeys(names, target)


def require_operator_to_move(actor: Actor) -> None:
    if not actor.is_operator:
        raise ForbiddenError("Another strategy has these trades, and only an operator can hand them over.")


def _merge(writer: TradeWriter, former: Owner, target: Owner) -> None:
    """Hand over a strategy's trades, less those that the target has already."""
    for kind in TradeKind:
        theirs, own = (writer.between(owner.id, kind, *ALL_TIME) for owner in (former, target))
        matches = match_trades([*theirs.values()], own)
        writer.correct(matches.changed)
        # By identity, since two equal trades may be one that is known and one that is new.
        new = set(map(id, matches.new))
        writer.remove([key for key, trade in theirs.items() if id(trade) not in new])
    writer.hand_over(former.id, target.id, target.name)


def _listed(owners: list[Owner]) -> str:
    names = [*dict.fromkeys(f"'{owner.name}'" for owner in owners)]
    rest = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {rest:,} more" if rest > 0 else "")
