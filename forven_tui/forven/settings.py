"""The `[forven]` section. The address and the keys come from the environment, not from here."""

from forven_tui.core.settings import Section, Timeout


class ForvenSettings(Section, frozen=True):
    #: Seconds to wait for Forven's API to answer a read.
    read_timeout_seconds: Timeout = 5.0
    #: Seconds to wait for Forven's API to answer a write. Approving a promotion runs its gates again.
    write_timeout_seconds: Timeout = 60.0
    #: Forven's folder of backtest files, if it is not `data/results` in its home. It is usually `data/results`
    #: in Forven's checkout. Without it, trades and curves are asked of the API, which is slower.
    results_folder: str = ""

    def __post_init__(self) -> None:
        if "\0" in self.results_folder:
            raise ValueError("results_folder must be the path of a folder")
