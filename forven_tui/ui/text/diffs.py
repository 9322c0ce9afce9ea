"""Coloured differences between two texts."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby, zip_longest

from forven_tui.ui.text.blocks import BLANK, Bullet
from forven_tui.ui.text.line import Line

_SIDE_BY_SIDE_FROM = 100
_TOKEN = re.compile(r"[\w.]+|\W")
_STYLES = {"-": "removed", "+": "added", " ": "muted"}


class Diff:
    """A unified diff, drawn with the changed words picked out.

    `side_by_side` takes effect where there is room. `changes_only` drops context and blank lines, and
    `limit` keeps that many lines.
    """

    def __init__(
        self,
        unified: str,
        *,
        side_by_side: bool = False,
        changes_only: bool = False,
        limit: int | None = None,
    ) -> None:
        rows = unified.splitlines()
        # Only what comes before the first hunk is a header: "--- " may be a removed line.
        start = next((i + 1 for i, row in enumerate(rows[:6]) if row.startswith("@@")), 0)
        kinds = ("+", "-") if changes_only else ("+", "-", " ", "@", "")
        self._rows = [row for row in rows[start:] if row[:1] in kinds and (row[1:].strip() or not changes_only)]
        self._side_by_side, self._limit = side_by_side, limit

    @property
    def is_empty(self) -> bool:
        return not self._rows

    @classmethod
    def between(cls, before: str, after: str, *, side_by_side: bool = False, context: int = 3) -> Diff:
        import difflib

        rows = difflib.unified_diff(before.split("\n"), after.split("\n"), lineterm="", n=context)
        return cls("\n".join(rows), side_by_side=side_by_side)

    def lines(self, width: int) -> list[Line]:
        if not self._rows:
            return [Line(("No difference.", "muted"))]
        lines: list[Line] = []
        for old, new in self._changes():
            if self._side_by_side and width >= _SIDE_BY_SIDE_FROM:
                lines += _two_columns(old, new, width)
            else:
                lines += [line for row in (old if old is new else old + new) for line in row.lines(width)]
            if self._limit is not None and len(lines) >= self._limit:
                break
        return lines[: self._limit]

    def _changes(self) -> Iterator[tuple[list[Bullet], list[Bullet]]]:
        """Runs of old and new rows; context is one list, given for both sides."""
        for changed, group in groupby(self._rows, lambda row: row[:1] in ("+", "-")):
            rows = list(group)
            if not changed:
                same = [_row(" ", "⋯" if row.startswith("@") else row[1:]) for row in rows]
                yield same, same
                continue
            old = [row[1:] for row in rows if row[0] == "-"]
            new = [row[1:] for row in rows if row[0] == "+"]
            paired = len(old) == len(new)
            yield (
                [_row("-", text, new[i] if paired else None) for i, text in enumerate(old)],
                [_row("+", text, old[i] if paired else None) for i, text in enumerate(new)],
            )


def _row(sign: str, text: str, other: str | None = None) -> Bullet:
    style = _STYLES[sign]
    if other is None:
        return Bullet((sign, style), Line((text, style)))
    mine, theirs = _TOKEN.findall(text), _TOKEN.findall(other)
    start = _shared(mine, theirs)
    end = len(mine) - _shared(mine[start:][::-1], theirs[start:][::-1])
    head, middle, tail = "".join(mine[:start]), "".join(mine[start:end]), "".join(mine[end:])
    emphasis = f"{style}-word" if head or tail else style
    return Bullet((sign, style), Line((head, style), (middle, emphasis), (tail, style)))


def _shared(one: list[str], other: list[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))


def _two_columns(old: list[Bullet], new: list[Bullet], width: int) -> Iterator[Line]:
    half = (width - 3) // 2
    for pair in zip_longest(old, new):
        sides = [row.lines(half) if row else [] for row in pair]
        for left, right in zip_longest(*sides, fillvalue=BLANK):
            yield Line(left.fit(half), (" │ ", "faint"), right)
