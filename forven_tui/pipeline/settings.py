"""The `[brain]` section: autonomy, tasks and outcomes."""

from datetime import timedelta
from typing import Annotated, Literal

from msgspec import Meta

from forven_tui.core.settings import Amount, Count, Fraction, Section, Share


class BrainSettings(Section, frozen=True):
    """The brain of a standalone lab."""

    #: "auto": long-running processes run a cycle when the facts change. "manual": only you do.
    autonomy: Literal["auto", "manual"] = "auto"
    #: How long a failing strategy's evidence must stay the same before a cycle that you did not start ends it.
    wait_before_ending_minutes: Annotated[float, Meta(ge=0, le=525_600)] = 15.0
    #: Promote to paper without asking. Going live always needs the operator.
    auto_approve_promotions: bool = False
    #: A paper or live drawdown of this size queues a recommendation to dethrone.
    dethrone_drawdown: Share = 0.15
    #: Task types that wait for approval unless the operator added them.
    approval_required_task_types: tuple[str, ...] = (
        "code_change",
        "config_change",
        "strategy_archive",
        "code_fix",
    )
    #: No task starts once the day's cost (UTC) of tasks and model calls reaches this. 0 is no cap.
    agent_daily_cost_cap_usd: Amount = 0.0
    #: How long an agent may be silent before another can claim its task.
    task_lease_minutes: Annotated[float, Meta(gt=0, le=525_600)] = 60.0
    #: What each cited skill gains when a strategy goes live.
    positive_outcome: Fraction = 0.03
    #: What each cited skill gains when a strategy dies past the quick screen.
    negative_outcome: Annotated[float, Meta(ge=-1, le=0)] = -0.05
    #: Strategies citing a skill that must die at one gate before the brain proposes to reword it.
    deaths_before_proposal: Count = 2

    @property
    def is_automatic(self) -> bool:
        return self.autonomy == "auto"

    @property
    def wait_before_ending(self) -> timedelta:
        return timedelta(minutes=self.wait_before_ending_minutes)
