"""An amount of money as someone types it."""

import re

from forven_tui.core.errors import InvalidInputError

#: 10.000 and 10,5 mean different things to different people, so neither is taken.
_AMOUNT = re.compile(r"-?(?![1-9]\d{0,2}\.\d{3}$)(?:[1-9]\d{0,2}(?:[, ]\d{3}){1,4}|\d{1,15})(?:\.\d+)?", re.ASCII)


def typed_amount(text: str) -> float:
    if not _AMOUNT.fullmatch(text := text.strip()):
        raise InvalidInputError("Write the amount plainly, such as 10000 or 2,500.50.")
    return float(re.sub("[, ]", "", text))
