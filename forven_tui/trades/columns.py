"""What a closed trade is, as SQL for whichever `trades` table a database has."""

from dataclasses import dataclass

from peewee import SQL, Case, NodeList, fn

from forven_tui.core.conditions import UNIX_EPOCH_AS_JULIAN_DAY, Node, all_of
from forven_tui.core.database import Database
from forven_tui.trades.models import TradeRow
from forven_tui.trades.rules import TradeKind

ROW_NUMBER = SQL("rowid")
ESSENTIAL_COLUMNS = ("id", "strategy", "closed_at", "execution_type", "pnl_usd")
#: Ours only. False of the trades that were stored with a placeholder date, or ahead of their time.
WELL_DATED = SQL("id NOT IN misdated_trades")

_UNIX_EPOCH = SQL(str(UNIX_EPOCH_AS_JULIAN_DAY))


@dataclass(frozen=True)
class TradeColumns:
    """Expressions over the table. Forven's has more to be wary of, and ours is kept tidy on the way in."""

    #: The condition for a paper or live trade of a strategy, closed with a known result.
    closed: Node
    strategy_id: Node
    kind: Node
    domain: Node
    #: A Julian day.
    closing_day: Node
    #: Sorts by closing time.
    closing_order: Node
    #: The quickest order to read them all in. It keeps ties in closing time as they were stored.
    scan_order: tuple[Node, ...]
    won: Node
    net_return: Node

    @property
    def stamp(self) -> Node:
        """See `domain.effectiveness.proof.Stamp`."""
        milliseconds = fn.round((self.closing_day - _UNIX_EPOCH) * SQL("86400000")).cast("INTEGER")
        return milliseconds * SQL("2") + self.won


def our_columns() -> TradeColumns:
    return TradeColumns(
        closed=WELL_DATED,
        strategy_id=TradeRow.strategy_id,
        kind=TradeRow.execution_type,
        domain=fn.coalesce(TradeRow.domain, TradeRow.execution_type),
        closing_day=fn.julianday(TradeRow.closed_at),
        closing_order=TradeRow.closed_at,
        scan_order=(TradeRow.strategy_id, TradeRow.closed_at, TradeRow.id),
        won=TradeRow.pnl_usd > SQL("0"),
        net_return=SQL("NULL"),
    )


def forven_columns(database: Database) -> TradeColumns:
    optional = database.optional
    execution = fn.coalesce(TradeRow.execution_type, SQL("'live'"))
    is_paper = NodeList((execution, SQL("LIKE 'paper%'")), parens=True)
    # `pnl` is left out: a close without a price has its 0 there, and would pass for a loss.
    result = fn.coalesce(optional(TradeRow.net_pnl_pct), TradeRow.pnl_usd, optional(TradeRow.pnl_pct))
    kind = Case(None, [(is_paper, TradeKind.PAPER.value)], TradeKind.LIVE.value)
    day = fn.coalesce(*(fn.julianday(optional(at)) for at in (TradeRow.closed_at, TradeRow.opened_at)), _UNIX_EPOCH)
    return TradeColumns(
        closed=all_of(
            [
                # The plus keeps SQLite off the status index, which nearly every row matches.
                NodeList((SQL("+"), optional(TradeRow.status), SQL("= 'CLOSED'")), parens=True),
                result.is_null(False),
                execution != SQL("'simulation'"),
                # Forven's bots are a separate product, and not strategies.
                NodeList((fn.coalesce(optional(TradeRow.source), SQL("''")), SQL("NOT LIKE 'bot:%'")), parens=True),
            ]
        ),
        strategy_id=fn.coalesce(fn.nullif(optional(TradeRow.strategy_id), SQL("''")), TradeRow.strategy),
        kind=kind,
        domain=kind,
        closing_day=day,
        closing_order=day,
        scan_order=(ROW_NUMBER,),
        won=result > SQL("0"),
        net_return=optional(TradeRow.net_pnl_pct),
    )
