"""The demo lab: real backtests from `sample_data/`, and an invented season of work on them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from forven_tui.lab.sample.replay import Replay
from forven_tui.lab.sample.story import tell

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab


def fill_with_sample(lab: Lab) -> None:
    """Fill an empty lab through the doors that users and agents take, on a clock that runs up to now."""
    replay = Replay(lab)
    with replay.lab:
        tell(replay)
    lab.review.refresh()
    lab.skills.refresh()
    lab.effectiveness.refresh()
