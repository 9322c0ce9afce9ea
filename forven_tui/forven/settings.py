"""The `[forven]` section. The address and the keys come from the environment, not from here."""

from forven_tui.core.settings import Section, Timeout


class ForvenSettings(Section, frozen=True):
    #: Seconds to wait for Forven's API to answer a read.
    read_timeout_seconds: Timeout = 5.0
    #: Seconds to wait for it to answer a write. Approving a promotion runs its gates again.
    write_timeout_seconds: Timeout = 60.0
