"""The `[risk]` section: the kill switch and the downtrend rule."""

from typing import Annotated

from msgspec import Meta

from forven_tui.core.settings import Positive, Section, Share


class RiskSettings(Section, frozen=True):
    """What `risk check` refuses, and what happens when the kill switch trips."""

    #: The kill switch trips when reported equity is this far below its peak.
    kill_switch_drawdown: Share = 0.10
    #: The program that closes your positions when the kill switch trips, and its arguments. No shell reads it.
    flatten_command: tuple[str, ...] = ()
    #: How long the flatten command may take.
    flatten_timeout_seconds: Annotated[float, Meta(gt=0, le=86_400)] = 120.0
    #: Entries are refused once any account has not reported its equity for this long.
    stale_after_hours: Positive = 24.0
    #: Allow long entries while the regime is `TREND_DOWN`.
    allow_longs_in_downtrend: bool = False
