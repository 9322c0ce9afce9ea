"""The `[risk]` section: the kill switch and the downtrend rule."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RiskSettings:
    """What `risk check` refuses, and what happens when the kill switch trips."""

    #: The kill switch trips when reported equity is this far below its peak.
    kill_switch_drawdown: float = 0.10
    #: The program to run once when it trips, and its arguments, as a list. No shell reads it.
    flatten_command: tuple[str, ...] = ()
    #: How long that program may take.
    flatten_timeout_seconds: float = 120.0
    #: Entries are refused once any account has not reported its equity for this long.
    stale_after_hours: float = 24.0
    #: Allow long entries while the regime is `TREND_DOWN`.
    allow_longs_in_downtrend: bool = False

    def __post_init__(self) -> None:
        if not 0 < self.kill_switch_drawdown <= 1:
            raise ValueError("kill_switch_drawdown must be a fraction above 0 and at most 1")
        if not 0 < self.flatten_timeout_seconds <= 86_400:
            raise ValueError("flatten_timeout_seconds must be above 0 and at most a day")
        if self.stale_after_hours <= 0:
            raise ValueError("stale_after_hours must be above 0")
