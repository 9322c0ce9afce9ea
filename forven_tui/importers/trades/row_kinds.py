"""What a row of a trade file is: an open or a closed trade, on paper or live, or no trade at all."""

import re
from collections.abc import Callable

from forven_tui.importers.reading.sheet import Record, Sheet
from forven_tui.importers.trades.words import CURRENCIES, vocabulary, words_of
from forven_tui.trades.rules import LeftOut, TradeKind

CLOSED_AT = ("closedat", "closedate", "closetime", "exittime", "exitdate")
ASSET = ("asset", "symbol", "pair")

# The words of headings.
_STATUS = vocabulary("status state")
#: The status of anything else, such as the bot or a stop order, says nothing of the trade.
_OF_THE_TRADE = _STATUS | vocabulary("trade position pos deal current")
_OF_ITS_ORDER = _OF_THE_TRADE | vocabulary("order fill exit close tx txn transaction")
_TYPE = vocabulary("type side action kind category event direction transaction operation op activity")
#: Under any other type, such as an option's, `credit` may well be a trade.
_OF_THE_ROW = _TYPE | vocabulary("tx txn trans entry record row ledger deal income")
_REMARK = vocabulary("description comment comments note notes memo remark remarks details")
_MODE = vocabulary("mode env environment")
_FILL = vocabulary("price rate qty quantity lots volume side direction")

_OPEN_FLAGS = {
    **dict.fromkeys(("isopen", "stillopen", "isopened", "isactive"), True),
    **dict.fromkeys(("isclosed", "iscomplete", "iscompleted"), False),
}
#: Flags only if they hold nothing else, since they may as well head prices or dates.
_BARE_FLAGS = {"open": True, "opened": True, "active": True, "closed": False}
_LIVE_FLAGS = {
    **dict.fromkeys(("islive", "live"), True),
    **dict.fromkeys(("dryrun", "isdryrun", "ispaper", "paper"), False),
}

_FLAGS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "wahr", "vrai"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "falsch", "faux"), False),
}

# The words of cells.
_LIVE = vocabulary("live real prod production mainnet")
_PAPER = vocabulary("paper dry demo sim simulated simulation testnet sandbox")
_NOT = vocabulary("not non no pre")
_OPEN = vocabulary("open opened opening active pending running progress ongoing working new unrealized unrealised")
_PARTLY = vocabulary("partial partially partly part unfilled")
_CLOSED = vocabulary("closed done complete completed exited stopped liquidated")
_NEVER_FILLED = vocabulary("canceled cancelled rejected expired")
# These match a cell's words, joined by spaces.
_MOVED = r"(?:deposit(?:s|ed)?|withdraw(?:als?|n|s)?|top up|transfers?)"
_CASH = re.compile(r"(?:(?:initial|cash|wire|bank) ?)?(?:deposits?|withdraw(?:al)?s?|top up)")
_OPENS_WITH_CASH = re.compile(rf"(?:\w+ )?{_MOVED}(?: .*)?")
_MENTIONS_CASH = re.compile(rf".*\b{_MOVED}\b.*")
_BOOKING = re.compile(
    r".*(?:deposit|withdraw|transfer|top up).*|(?:(?:initial|opening|starting) ?)?balance|credit|bonus|dividend"
    r"|interest|cash ?(?:in|out)|airdrop"
)
_COST = re.compile(r"(?:(?:trading|transaction|funding) )?fees?|commissions?|fundings?")
_STILL_OPEN = re.compile(r"(?:(?:is|still) )?open(?:ed)?(?: position| trade)?")
#: Placeholders that no calendar has.
_NO_DATE = re.compile(r"-1|0(?:\.0*)?|0000\D.*|0001\D.*|9999\D.*|00\D00\D0+.*")


class RowKinds:
    def __init__(self, sheet: Sheet) -> None:
        self._open_flags = {
            heading: means
            for heading, means in (_OPEN_FLAGS | _BARE_FLAGS).items()
            if sheet.has(heading)
            and (heading in _OPEN_FLAGS or {_word(each.raw(heading)) for each in sheet} <= {"none", *_FLAGS})
        }

        def headed(test: Callable[[frozenset[str]], object]) -> list[int]:
            return [at for at, heading in enumerate(sheet.headings) if test(frozenset(words_of(heading)))]

        statuses = headed(lambda words: words & _STATUS and words <= _OF_ITS_ORDER)
        self._statuses = headed(lambda words: words & _STATUS and words <= _OF_THE_TRADE) or statuses
        self._types = headed(lambda words: words & _TYPE and words <= _OF_THE_ROW)
        self._remarks, self._fills = headed(_REMARK.intersection), headed(_FILL.intersection)
        self._reasons = headed(lambda words: "reason" in words and words <= {"reason", "exit", "close", "sell"})
        labels = [*headed(_TYPE.intersection), *self._remarks, *statuses, *sheet.columns("strategy", *ASSET)]
        self._bookings = [*((each, _BOOKING) for each in self._types), *((each, _CASH) for each in labels)]
        self._modes = headed(lambda words: words & _MODE and words.isdisjoint(("data", "feed", "price")))
        self._modes += sheet.columns("executiontype", "accounttype", "runtype", "tradingtype")
        self._live_flags = sheet.columns(*_LIVE_FLAGS)

    def why_left_out(self, record: Record) -> LeftOut | None:
        """None for a closed trade, whose date may yet turn out to be a placeholder."""
        if any(_says(record, *each) for each in self._bookings) or self._is_remarked_as_cash(record):
            return LeftOut.NOT_A_TRADE
        for column in self._statuses:
            if why := _by_status(words_of(record.raw(column))):
                return why
        for column in self._types:
            if _says(record, column, _COST):
                raise record.fault("is a cost on a row of its own; give each trade its profit after costs", column)
        if any(record.read(_flag, heading) is means for heading, means in self._open_flags.items()):
            return LeftOut.OPEN
        if any(_says(record, column, _STILL_OPEN) for column in self._reasons):
            return LeftOut.OPEN
        return LeftOut.UNDATED if _NO_DATE.fullmatch(_word(record.raw(*CLOSED_AT))) else None

    def kind_of(self, record: Record) -> TradeKind | None:
        """Live if any column says so. A mode may also be something else, such as `spot`."""
        kinds = {record.read(_kind, "kind")}
        kinds.update(record.read(_mode, column) for column in self._modes)
        for column in self._live_flags:
            if (flag := _FLAGS.get(_word(record.raw(column)))) is not None:
                kinds.add(TradeKind.LIVE if flag is _LIVE_FLAGS[record.sheet.keys[column]] else TradeKind.PAPER)
        return TradeKind.LIVE if TradeKind.LIVE in kinds else TradeKind.PAPER if TradeKind.PAPER in kinds else None

    def _is_remarked_as_cash(self, record: Record) -> bool:
        """A trade's comment may mention a deposit too, so the row must have no market, side, price or quantity."""
        remarks = [column for column in self._remarks if _says(record, column, _MENTIONS_CASH)]
        if not remarks:
            return False
        asset = words_of(record.raw(*ASSET))
        if asset and not (len(asset) == 1 and asset[0] in CURRENCIES):
            return False
        if any(_word(record.raw(column)).strip("0.,") not in ("", "none") for column in self._fills):
            return False
        could_show_a_trade = self._fills or (record.sheet.has(*ASSET) and not asset)
        return bool(could_show_a_trade) or any(_says(record, column, _OPENS_WITH_CASH) for column in remarks)


def _says(record: Record, column: int, pattern: re.Pattern[str]) -> bool:
    cell = record.raw(column)
    # An enumeration's value comes after its name, as in `DealType.BALANCE`.
    name = cell.rpartition(".")[2] if isinstance(cell, str) and cell.replace(".", "_").isidentifier() else None
    return pattern.fullmatch(" ".join(words_of(name or cell))) is not None


def _by_status(words: tuple[str, ...]) -> LeftOut | None:
    negated = not _NOT.isdisjoint(words)
    if _CLOSED.intersection(words):
        return LeftOut.OPEN if negated or "partially" in words or words[0] in _PARTLY else None
    if _NEVER_FILLED.intersection(words):
        return LeftOut.NOT_A_TRADE
    return LeftOut.OPEN if (_OPEN | _PARTLY).intersection(words) and not negated else None


def _word(value: object) -> str:
    return str(value).strip().lower()


def _flag(value: object) -> bool:
    if (flag := _FLAGS.get(_word(value))) is None:
        raise ValueError("is neither true nor false")
    return flag


def _mode(value: object) -> TradeKind | None:
    words = frozenset(words_of(value))
    if any(word.startswith("backtest") for word in words) or words >= {"back", "test"}:
        raise ValueError("is neither paper nor live")
    live = words & (_LIVE - {"real"} if "time" in words else _LIVE)
    paper = words & _PAPER
    if paper and (live or words & _NOT):
        raise ValueError("may mean paper or live; write one of the two")
    if live:
        return TradeKind.PAPER if words & _NOT else TradeKind.LIVE
    return TradeKind.PAPER if paper else None


def _kind(value: object) -> TradeKind:
    if (kind := _mode(value)) is None:
        raise ValueError("is neither paper nor live")
    return kind
