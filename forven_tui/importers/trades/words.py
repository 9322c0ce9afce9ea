"""Splits headings and cells into words, and tells by a heading's words which amount of a trade its column holds."""

import re
import unicodedata
from enum import Enum, auto
from functools import lru_cache

_LONGEST = 200
_PNL = re.compile(r"p ?(?:n|&|/|and) ?l", re.IGNORECASE)
_BETWEEN = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")


def vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


#: What profits are usually counted in.
CASH = vocabulary("usd usdt usdc busd eur gbp quote")
CURRENCIES = CASH | vocabulary("btc xbt eth bnb sol jpy chf cad aud inr")

#: Words that are also written without a break, as in `netpnl` and `ORDERSTATUS`.
_JOINED = CURRENCIES | vocabulary(
    "net gross pnl pl profit loss gain result realized realised after before abs amount total paid "
    "fee fees commission commissions comm tax taxes cost costs funding swap swaps taker maker broker exchange "
    "trade trading position order transaction tx entry exit open opened close closed is still in progress "
    "status state type mode run account execution live paper dry real money top up"
)
_PART = re.compile("|".join(sorted(_JOINED, key=len, reverse=True)))


def words_of(value: object) -> tuple[str, ...]:
    """`Net P&L (BTC)`, `netPnlBtc` and `netpnlbtc` are all net, pnl, btc. Only text has words."""
    return _words(value[:_LONGEST]) if isinstance(value, str) else ()


@lru_cache(maxsize=4096)
def _words(text: str) -> tuple[str, ...]:
    found: list[str] = []
    for word in _BETWEEN.split(_PNL.sub(" pnl ", unicodedata.normalize("NFKC", text))):
        parts = _PART.findall(word := word.casefold())
        found += parts if "".join(parts) == word else [word]
    return tuple(found)


class Amount(Enum):
    NET = auto()
    GROSS = auto()
    #: A profit that does not say whether it is net.
    PLAIN = auto()
    FEE = auto()
    SWAP = auto()
    #: A cost that cannot just be taken off: its sign or unit varies, or the prices may include it.
    OTHER_COST = auto()


#: `fee_currency` names one, while `fee_in_quote_currency` is an amount. Only the cells can tell.
CURRENCY_WORDS = vocabulary("currency ccy asset coin token")

_PROFIT = vocabulary("pnl pl profit profits gain gains result income earnings")
_FEE = vocabulary("fee fees commission commissions comm tax taxes costs charge charges brokerage")
_SWAP = vocabulary("swap swaps")
_OTHER_COST = vocabulary("funding slippage financing rollover")
#: A `cost` without one of these is the stake.
_COST_OF = vocabulary("transaction tx txn trading execution borrow borrowing spread gas broker exchange")
_AFTER = vocabulary("after less minus incl including with")
_BEFORE = vocabulary("before pre ex excl excluding without")
_NEUTRAL = CURRENCY_WORDS | vocabulary("realized realised closed trade loss amount abs value in of and account stake")
_QUALIFIERS = vocabulary("net gross total paid cost entry exit open opening close closing buy sell taker maker order")
_KNOWN = _PROFIT | _FEE | _SWAP | _COST_OF | _AFTER | _BEFORE | _NEUTRAL | _QUALIFIERS
#: Rates, sums over many trades, and descriptions.
_NO_AMOUNT = vocabulary(
    "rate ratio pct percent percentage perc bp bps pips points ticks r per factor multiple return roi "
    "cum cumul cumulative cumsum running accumulated ytd mtd daily weekly monthly avg average mean max min "
    "unrealized unrealised floating type tier level model id time date price basis is included"
)
_NO_PROFIT = vocabulary("open take stop target expected margin")


def amount_of(heading: str) -> Amount | None:
    words = frozenset(words_of(heading))
    if words & _NO_AMOUNT:
        return None
    if words & _PROFIT or (words & {"net", "gross"} and words - _NEUTRAL - CURRENCIES <= {"net", "gross"}):
        return None if words & _NO_PROFIT else _profit(words)
    if words & _OTHER_COST or words - _NEUTRAL - CURRENCIES - {"borrow", "margin", "paid"} == {"interest"}:
        return Amount.OTHER_COST
    if words & _FEE or ("cost" in words and words & _COST_OF):
        # As in `balance_after_fees`.
        return None if words & (_AFTER | _BEFORE) else Amount.FEE
    if words & _SWAP:
        return Amount.SWAP
    return Amount.OTHER_COST if words - CURRENCIES == {"total", "cost"} else None


def unit_of(heading: str) -> frozenset[str]:
    """The words that say nothing of the amount itself. Mostly they name its currency."""
    return frozenset(words_of(heading)) - _KNOWN


def _profit(words: frozenset[str]) -> Amount | None:
    if words & (_FEE | _OTHER_COST | {"cost"}) and words & _BEFORE:
        return Amount.GROSS
    if "net" in words or (words & (_FEE | {"cost"}) and words & _AFTER):
        return Amount.NET
    if "gross" in words:
        return Amount.GROSS
    # freqtrade's `profit_abs` and backtrader's `pnlcomm` are after costs.
    if words - {"close"} in ({"profit", "abs"}, {"pnl", "comm"}):
        return Amount.NET
    return Amount.PLAIN if words - _NEUTRAL - CURRENCIES in ({"pnl"}, {"pl"}, {"profit"}) else None
