"""What a row of a trade file is: an open or a closed trade, on paper or live, or no trade at all."""

import re

from forven_tui.domain.trades import LeftOut, TradeKind
from forven_tui.importers.reading.sheet import Record, Sheet, heading_key

CLOSED_AT = ("closedat", "closedate", "closetime", "exittime", "exitdate")
ASSET = ("asset", "symbol", "pair")

_STATUS = ("status", "state", "tradestatus", "positionstatus")
_OPEN_FLAGS = {
    **dict.fromkeys(("isopen", "stillopen", "isopened", "isactive"), True),
    **dict.fromkeys(("isclosed", "iscomplete", "iscompleted"), False),
}
#: Flags only if they hold nothing else, since they may as well head prices or dates.
_BARE_FLAGS = {"open": True, "opened": True, "active": True, "closed": False}
_TYPE = ("type", "side", "action", "kind", "category", "event", "direction", "transaction", "transactiontype")
_REMARK = ("description", "comment", "note", "notes", "strategy", *ASSET, *_STATUS)
_MODE = ("mode", "runmode", "trademode", "tradingmode", "executiontype", "accounttype", "environment", "env")
_LIVE_FLAGS = {
    **dict.fromkeys(("islive", "live"), True),
    **dict.fromkeys(("dryrun", "isdryrun", "ispaper", "paper"), False),
}

_FLAGS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "wahr", "vrai"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "falsch", "faux"), False),
}
_KINDS = {
    **dict.fromkeys(("paper", "papertrading", "dryrun", "dry", "demo"), TradeKind.PAPER),
    **dict.fromkeys(("live", "livetrading", "real", "realmoney", "prod", "production", "mainnet"), TradeKind.LIVE),
}
_STILL_OPEN = re.compile(r"(?:is|still)?open(?:ed)?|active|pending|running|inprogress|new|unrealized|unrealised")
_NEVER_FILLED = re.compile(r"cancell?ed|rejected|expired")
_CASH = re.compile(r"(?:initial|cash|wire|bank)?(?:deposit|withdraw(?:al)?)s?")
_BOOKING = re.compile(
    r".*(?:deposit|withdraw|transfer).*|(?:initial|opening|starting)?balance|credit|bonus|dividend|interest"
)
_COST = re.compile(r"fees?|commissions?|funding(?:fee)?s?")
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
        self._bookings = [
            (column, pattern)
            for headings, pattern in ((_TYPE, _BOOKING), (_REMARK, _CASH), (_STATUS, _NEVER_FILLED))
            for column in sheet.columns(*headings)
        ]
        self._types, self._statuses = sheet.columns(*_TYPE), sheet.columns(*_STATUS)
        self._modes, self._live_flags = sheet.columns(*_MODE), sheet.columns(*_LIVE_FLAGS)

    def why_left_out(self, record: Record) -> LeftOut | None:
        """None for a closed trade, whose date may yet turn out to be a placeholder."""
        for column, pattern in self._bookings:
            if _says(record, column, pattern):
                return LeftOut.NOT_A_TRADE
        for column in self._types:
            if _says(record, column, _COST):
                raise record.fault("is a cost on a row of its own; give each trade its profit after costs", column)
        if any(record.read(_flag, heading) is means for heading, means in self._open_flags.items()):
            return LeftOut.OPEN
        if any(_says(record, column, _STILL_OPEN) for column in self._statuses):
            return LeftOut.OPEN
        return LeftOut.UNDATED if _NO_DATE.fullmatch(_word(record.raw(*CLOSED_AT))) else None

    def kind_of(self, record: Record) -> TradeKind | None:
        """Live if any column says so. A mode may also be something else, such as `spot`."""
        kinds = {record.read(_kind, "kind")}
        for column in self._modes:
            if (mode := heading_key(_word(record.raw(column)))).startswith("backtest"):
                raise record.fault("is neither paper nor live", column)
            kinds.add(_KINDS.get(mode))
        for column in self._live_flags:
            if (flag := _FLAGS.get(_word(record.raw(column)))) is not None:
                kinds.add(TradeKind.LIVE if flag is _LIVE_FLAGS[record.sheet.keys[column]] else TradeKind.PAPER)
        return TradeKind.LIVE if TradeKind.LIVE in kinds else TradeKind.PAPER if TradeKind.PAPER in kinds else None


def _says(record: Record, column: int, pattern: re.Pattern[str]) -> bool:
    cell = record.raw(column)
    return isinstance(cell, str) and pattern.fullmatch(heading_key(cell)) is not None


def _word(value: object) -> str:
    return str(value).strip().lower()


def _flag(value: object) -> bool:
    if (flag := _FLAGS.get(_word(value))) is None:
        raise ValueError("is neither true nor false")
    return flag


def _kind(value: object) -> TradeKind:
    kind = _KINDS.get(heading_key(value)) if isinstance(value, str) else None
    if kind is None:
        raise ValueError("is neither paper nor live")
    return kind
