"""Headings and cells as words, since every program joins and qualifies them in its own way."""

import re
import unicodedata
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
