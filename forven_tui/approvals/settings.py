"""The `[approvals]` section."""

from typing import Annotated

from msgspec import Meta

from forven_tui.core.settings import Section


class ApprovalsSettings(Section, frozen=True):
    #: Hours that a request waits for a decision before it expires. The next cycle asks again.
    expire_after_hours: Annotated[float, Meta(gt=0, le=87_600)] = 72.0
