"""The `[ingest]` section: importing backtest results."""

from forven_tui.core.settings import Amount, Section


class IngestSettings(Section, frozen=True):
    """Watching folders for backtest results."""

    #: Folders whose result files are imported while the dashboard or the server is running. `~` is
    #: your home folder, and a relative path starts at the lab's home.
    watch: tuple[str, ...] = ()
    #: Seconds for which a watched file must stay unchanged before it is read.
    quiet_seconds: Amount = 1.0
    #: Seconds to wait instead for a watched file that looks unfinished. On Linux, the wait goes on while
    #: its writer has it open.
    unfinished_seconds: Amount = 5.0

    def __post_init__(self) -> None:
        if self.quiet_seconds > self.unfinished_seconds:
            raise ValueError("quiet_seconds must not be above unfinished_seconds")
        if not all(folder.strip() and "\0" not in folder for folder in self.watch):
            raise ValueError("watch must list the paths of folders")
