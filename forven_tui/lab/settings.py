"""Every adjustable number, as one frozen object. Each field is a section of `forven-tui.toml`."""

from collections.abc import Mapping
from typing import Annotated, Any

from msgspec import Meta

from forven_tui.approvals.settings import ApprovalsSettings
from forven_tui.consolidation.settings import ConsolidationSettings
from forven_tui.context.settings import ContextSettings
from forven_tui.core.errors import NotFoundError
from forven_tui.core.keymap import Keymap
from forven_tui.core.settings import Count, Section
from forven_tui.diversity.settings import DiversitySettings
from forven_tui.effectiveness.settings import EffectivenessSettings
from forven_tui.forven.settings import ForvenSettings
from forven_tui.gates.settings import GatesSettings
from forven_tui.hypotheses.settings import LearningSettings
from forven_tui.ingest.settings import IngestSettings
from forven_tui.llm.settings import ModelsSettings
from forven_tui.memory.settings import MemorySettings
from forven_tui.pipeline.settings import BrainSettings
from forven_tui.risk.settings import RiskSettings

KEYS_PREFIX = "interface.keys."


class InterfaceSettings(Section, frozen=True):
    #: The theme for this lab. Empty means the one last chosen from the menu.
    theme: str = ""
    #: Draw with ASCII characters only, as `--ascii` does.
    ascii: bool = False
    #: Take clicks and the wheel. When false, the terminal's own text selection works.
    mouse: bool = True
    #: Keys by command name, such as `approve = "A"` or `down = "j down ctrl+n"`.
    keys: Mapping[str, str] = {}

    def __post_init__(self) -> None:
        Keymap(self.keys)


class ServerSettings(Section, frozen=True):
    """The HTTP API."""

    #: The address to listen on. Anything but loopback needs a key.
    host: str = "127.0.0.1"
    #: The port to listen on.
    port: Annotated[int, Meta(ge=0, le=65535)] = 8003
    #: Host names that clients may use besides loopback. `FORVEN_ALLOWED_HOSTS` adds to them.
    allowed_hosts: tuple[str, ...] = ()
    #: The largest posted backtest or trade file, in megabytes. Every other body may have 1.
    max_upload_mb: Count = 64


class Settings(Section, frozen=True):
    interface: InterfaceSettings = InterfaceSettings()
    forven: ForvenSettings = ForvenSettings()
    ingest: IngestSettings = IngestSettings()
    learning: LearningSettings = LearningSettings()
    consolidation: ConsolidationSettings = ConsolidationSettings()
    context: ContextSettings = ContextSettings()
    memory: MemorySettings = MemorySettings()
    gates: GatesSettings = GatesSettings()
    brain: BrainSettings = BrainSettings()
    approvals: ApprovalsSettings = ApprovalsSettings()
    risk: RiskSettings = RiskSettings()
    diversity: DiversitySettings = DiversitySettings()
    effectiveness: EffectivenessSettings = EffectivenessSettings()
    server: ServerSettings = ServerSettings()
    models: ModelsSettings = ModelsSettings()


def value_at(settings: Settings, name: str) -> Any:
    """Of a name such as "gates.min_trades" or "interface.keys.approve"."""
    section, _, key = name.partition(".")
    try:
        if name.startswith(KEYS_PREFIX):
            return " ".join(Keymap(settings.interface.keys).keys(name.removeprefix(KEYS_PREFIX)))
        return getattr(getattr(settings, section), key)
    except (AttributeError, KeyError):
        raise NotFoundError(f"There is no setting {name[:80]!r}.") from None
