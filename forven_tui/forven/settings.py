"""The `[forven]` section. The address and the keys come from the environment, not from here."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class ForvenSettings:
    #: Seconds to wait for Forven's API to answer a read.
    read_timeout_seconds: float = 5.0
    #: Seconds to wait for it to answer a write. Approving a promotion runs its gates again.
    write_timeout_seconds: float = 60.0

    def __post_init__(self) -> None:
        for name in ("read_timeout_seconds", "write_timeout_seconds"):
            if not 0 < getattr(self, name) <= 3600:
                raise ValueError(f"{name} must be above 0 and at most 3600")
