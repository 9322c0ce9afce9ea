"""The last steps before a line reaches the terminal, whichever widget drew it."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

from rich.cells import cell_len
from rich.segment import Segment
from textual.color import Color
from textual.filter import LineFilter

_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

# Each glyph that the dashboard draws, over its ASCII form.
_GLYPHS = dict(
    zip(
        "╭╮╰╯├┤┬┴┼┌┐└┘─│┃━╸┄█▇▆▅▄▃▂▁░●○◆◇★▸▲▼↑↓→←…⋯·•✓✗×–—−±≥≤≈‘’“”▌▏◦╎╺▀▐▖▗▘▝▚▞▙▛▜▟",
        "+++++++++++++-|###.#^^~*-._.#.@o*>^v^v><~:|*+xx---~><~''\"\"||o:#*|**********",
        strict=True,
    )
)


class NoControls(LineFilter):
    """Text fields draw what is pasted or loaded into them, escape bytes included."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [
            segment
            if segment.text.isprintable()
            else Segment(_UNSAFE.sub(lambda m: "?" * cell_len(m[0]), segment.text), segment.style)
            for segment in segments
        ]


class AsciiOnly(LineFilter):
    """One ASCII character for each cell."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [s if s.text.isascii() else Segment(to_ascii(s.text), s.style) for s in segments]


def to_ascii(text: str) -> str:
    cells = cell_len(text)
    # Joined emoji are narrower than their parts, so the width is set from the whole.
    return "".join(map(_ascii_form, text))[:cells].ljust(cells)


@lru_cache(maxsize=4096)
def _ascii_form(character: str) -> str:
    if character in _GLYPHS:
        return _GLYPHS[character]
    base = unicodedata.normalize("NFKD", character)[0]
    cells = cell_len(character)
    return base.ljust(cells)[:cells] if base.isascii() else "?" * cells
