"""The `[approvals]` section."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class ApprovalsSettings:
    #: Hours that a request waits for a decision before it expires. The next cycle asks again.
    expire_after_hours: float = 72.0

    def __post_init__(self) -> None:
        if not 0 < self.expire_after_hours <= 87_600:
            raise ValueError("expire_after_hours must be above 0 and at most 87600 (ten years)")
