"""Fewer bytes for the same picture."""

from __future__ import annotations

import re
from functools import lru_cache

_RESET = "\x1b[0m"
# Textual resets after every segment, and then states the next one's style in full.
_RESTYLE = re.compile(r"\x1b\[0m((?:\x1b\[\d+;\d+H)?)\x1b\[([\d;]+)m|\x1b\[([\d;]*)m")
_STYLE = re.compile(
    r"(?P<effects>(?:[1-9];)*)"
    r"(?P<ink>38;5;\d+;|38;2;\d+;\d+;\d+;|3[0-79];|9[0-7];|)"
    r"(?P<paper>48;5;\d+;|48;2;\d+;\d+;\d+;|4[0-79];|10[0-7];|)"
)


def without_repeats(output: str) -> str:
    """The same output, with each style given as its difference from the one before."""
    current: str | None = None

    def shorten(match: re.Match[str]) -> str:
        nonlocal current
        move, style, alone = match.groups()
        if style is None:
            # A style on top of an unknown one is not known in full.
            current = "" if alone in ("", "0") else alone if current in ("", None) else "?"
            return match[0]
        before, current = current, style
        return move + _change(before or "?", style)

    return _RESTYLE.sub(shorten, output) if _RESET in output else output


@lru_cache(maxsize=1024)
def _change(before: str, after: str) -> str:
    old, new = _STYLE.fullmatch(f"{before};"), _STYLE.fullmatch(f"{after};")
    if old is None or new is None or old["effects"] not in ("", new["effects"]):
        return f"\x1b[0;{after}m"
    defaults = {"effects": "", "ink": "39;", "paper": "49;"}
    codes = "".join(new[part] or default for part, default in defaults.items() if new[part] != old[part])
    return f"\x1b[{codes[:-1]}m" if codes else ""
