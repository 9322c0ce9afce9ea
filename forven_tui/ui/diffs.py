"""Coloured differences between two texts."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby, zip_longest

from textual.content import Content

from forven_tui.ui.content import BLANK, assemble, fit
from forven_tui.ui.layout import Layout, bullet, lay_out

_SIDE_BY_SIDE_FROM = 100
_TOKEN = re.compile(r"[\w.]+|\W")
_STYLES = {"-": "$loss", "+": "$gain", " ": "$muted"}


def diff(unified: str, *, side_by_side: bool = False) -> Layout:
    """A unified diff with the changed words picked out. `side_by_side` takes effect where there is room."""
    rows = [row for row in _without_header(unified) if row[:1] in ("+", "-", " ", "@", "")]

    def lines(width: int) -> list[Content]:
        drawn: list[Content] = []
        for old, new in _runs(rows):
            if side_by_side and width >= _SIDE_BY_SIDE_FROM:
                drawn += _two_columns(old, new, width)
            else:
                drawn += lay_out(old if old is new else old + new, width)
        return drawn or [assemble(("No difference.", "$muted"))]

    return lines


def diff_between(before: str, after: str, *, side_by_side: bool = False, context: int = 3) -> Layout:
    import difflib

    rows = difflib.unified_diff(before.split("\n"), after.split("\n"), lineterm="", n=context)
    return diff("\n".join(rows), side_by_side=side_by_side)


def changed_lines(unified: str, limit: int = 12) -> Layout | None:
    """The first `limit` lines of a diff without its context or blank lines. None if that leaves nothing."""
    rows = [row for row in _without_header(unified) if row[:1] in ("+", "-") and row[1:].strip()]

    def lines(width: int) -> list[Content]:
        old, new = next(_runs(rows))
        return lay_out((old + new)[:limit], width)[:limit]

    return lines if rows else None


def _without_header(unified: str) -> list[str]:
    """Only what comes before the first hunk is a header: "--- " may be a removed line."""
    rows = unified.splitlines()
    return rows[next((i + 1 for i, row in enumerate(rows[:6]) if row.startswith("@@")), 0) :]


def _runs(rows: list[str]) -> Iterator[tuple[list[Layout], list[Layout]]]:
    """Runs of old and new rows; context is one list, given for both sides."""
    for changed, group in groupby(rows, lambda row: row[:1] in ("+", "-")):
        run = list(group)
        if not changed:
            same = [_row(" ", "⋯" if row.startswith("@") else row[1:]) for row in run]
            yield same, same
            continue
        old = [row[1:] for row in run if row[0] == "-"]
        new = [row[1:] for row in run if row[0] == "+"]
        paired = len(old) == len(new)
        yield (
            [_row("-", text, new[i] if paired else None) for i, text in enumerate(old)],
            [_row("+", text, old[i] if paired else None) for i, text in enumerate(new)],
        )


def _row(sign: str, text: str, other: str | None = None) -> Layout:
    style = _STYLES[sign]
    if other is None:
        return bullet((sign, style), assemble((text, style)))
    mine, theirs = _TOKEN.findall(text), _TOKEN.findall(other)
    start = _shared(mine, theirs)
    end = len(mine) - _shared(mine[start:][::-1], theirs[start:][::-1])
    head, middle, tail = "".join(mine[:start]), "".join(mine[start:end]), "".join(mine[end:])
    emphasis = f"{style}-word" if head or tail else style
    return bullet((sign, style), assemble((head, style), (middle, emphasis), (tail, style)))


def _shared(one: list[str], other: list[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))


def _two_columns(old: list[Layout], new: list[Layout], width: int) -> Iterator[Content]:
    half = (width - 3) // 2
    for pair in zip_longest(old, new):
        for left, right in zip_longest(*(lay_out([row], half) for row in pair), fillvalue=BLANK):
            yield assemble(fit(left, half), (" │ ", "$faint"), right)
