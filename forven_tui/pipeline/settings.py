"""The `[brain]` section: autonomy, tasks and outcomes."""

from dataclasses import dataclass
from datetime import timedelta


@dataclass(frozen=True)
class BrainSettings:
    """The brain of a standalone lab."""

    #: "auto": long-running processes run a cycle when the facts change. "manual": only you do.
    autonomy: str = "auto"
    #: How long a failing strategy's evidence must stay the same before a cycle that you did not start ends it.
    wait_before_ending_minutes: float = 15.0
    #: Promote to paper without asking. Going live always needs the operator.
    auto_approve_promotions: bool = False
    #: A paper or live drawdown of this size queues a recommendation to dethrone.
    dethrone_drawdown: float = 0.15
    #: Task types that wait for approval unless the operator added them.
    approval_required_task_types: tuple[str, ...] = (
        "code_change",
        "config_change",
        "strategy_archive",
        "code_fix",
    )
    #: No task starts once the day's cost (UTC) of tasks and model calls reaches this. 0 is no cap.
    agent_daily_cost_cap_usd: float = 0.0
    #: How long an agent may be silent before another can claim its task.
    task_lease_minutes: float = 60.0
    #: What each cited skill gains when a strategy goes live.
    positive_outcome: float = 0.03
    #: What each cited skill gains when a strategy dies past the quick screen.
    negative_outcome: float = -0.05
    #: Strategies citing a skill that must die at one gate before the brain proposes to reword it.
    deaths_before_proposal: int = 2

    def __post_init__(self) -> None:
        if self.autonomy not in ("auto", "manual"):
            raise ValueError('autonomy must be "auto" or "manual"')
        if not 0 <= self.wait_before_ending_minutes <= 525_600:
            raise ValueError("wait_before_ending_minutes must be 0 or more, and at most a year")
        if not 0 < self.dethrone_drawdown <= 1:
            raise ValueError("dethrone_drawdown must be a fraction above 0 and at most 1")
        if self.agent_daily_cost_cap_usd < 0:
            raise ValueError("agent_daily_cost_cap_usd must be 0 or more")
        if not 0 < self.task_lease_minutes <= 525_600:
            raise ValueError("task_lease_minutes must be above 0 and at most a year")
        if not 0 <= self.positive_outcome <= 1:
            raise ValueError("positive_outcome must be from 0 to 1")
        if not -1 <= self.negative_outcome <= 0:
            raise ValueError("negative_outcome must be from -1 to 0")
        if self.deaths_before_proposal < 1:
            raise ValueError("deaths_before_proposal must be 1 or more")

    @property
    def is_automatic(self) -> bool:
        return self.autonomy == "auto"

    @property
    def wait_before_ending(self) -> timedelta:
        return timedelta(minutes=self.wait_before_ending_minutes)
