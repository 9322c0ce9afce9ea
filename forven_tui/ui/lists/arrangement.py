"""Where a pane's list and detail go, on a screen of any size."""

from __future__ import annotations

from typing import Any, NamedTuple

from textual.geometry import Region, Size

from forven_tui.ui.lists.view import View

#: An 80x24 screen, less the tabs, a notice and the two lines at the foot.
_SMALLEST_FOR_TWO = Size(80, 18)
_ASIDE_FROM = Size(160, 36)


class Arrangement(NamedTuple):
    """None hides a panel."""

    rows: Region | None = None
    detail: Region | None = None
    aside: Region | None = None
    stacked: bool = False


def arrange(size: Size, view: View[Any], *, alone: bool, zoomed: bool, on_detail: bool) -> Arrangement:
    """`alone` is a list with no row to give a detail of."""
    whole = size.region
    cramped = size.width < _SMALLEST_FOR_TWO.width or size.height < _SMALLEST_FOR_TWO.height
    if zoomed or (cramped and on_detail):
        return Arrangement(detail=whole)
    if alone or cramped:
        return Arrangement(rows=whole)
    if size.width < view.beside_from:
        return Arrangement(*whole.split_horizontal(round(size.height * view.share_above)), stacked=True)
    least = size.width - view.widest_beside if view.widest_beside else 0
    left, right = whole.split_vertical(max(least, round(size.width * view.share_beside)))
    if view.aside_title and size.width >= _ASIDE_FROM.width and size.height >= _ASIDE_FROM.height:
        above, below = left.split_horizontal(size.height - size.height // 4)
        return Arrangement(above, right, below)
    return Arrangement(left, right)
