"""Every adjustable number, as one frozen object. Each field is a section of `forven-tui.toml`."""

from dataclasses import dataclass, field

from forven_tui.domain.settings.approvals import ApprovalsSettings
from forven_tui.domain.settings.brain import BrainSettings
from forven_tui.domain.settings.consolidation import ConsolidationSettings
from forven_tui.domain.settings.context import ContextSettings
from forven_tui.domain.settings.diversity import DiversitySettings
from forven_tui.domain.settings.effectiveness import EffectivenessSettings
from forven_tui.domain.settings.forven import ForvenSettings
from forven_tui.domain.settings.gates import GatesSettings
from forven_tui.domain.settings.ingest import IngestSettings
from forven_tui.domain.settings.interface import InterfaceSettings
from forven_tui.domain.settings.learning import LearningSettings
from forven_tui.domain.settings.memory import MemorySettings
from forven_tui.domain.settings.models import ModelsSettings
from forven_tui.domain.settings.risk import RiskSettings
from forven_tui.domain.settings.server import ServerSettings


@dataclass(frozen=True)
class Settings:
    interface: InterfaceSettings = field(default_factory=InterfaceSettings)
    forven: ForvenSettings = field(default_factory=ForvenSettings)
    ingest: IngestSettings = field(default_factory=IngestSettings)
    learning: LearningSettings = field(default_factory=LearningSettings)
    consolidation: ConsolidationSettings = field(default_factory=ConsolidationSettings)
    context: ContextSettings = field(default_factory=ContextSettings)
    memory: MemorySettings = field(default_factory=MemorySettings)
    gates: GatesSettings = field(default_factory=GatesSettings)
    brain: BrainSettings = field(default_factory=BrainSettings)
    approvals: ApprovalsSettings = field(default_factory=ApprovalsSettings)
    risk: RiskSettings = field(default_factory=RiskSettings)
    diversity: DiversitySettings = field(default_factory=DiversitySettings)
    effectiveness: EffectivenessSettings = field(default_factory=EffectivenessSettings)
    server: ServerSettings = field(default_factory=ServerSettings)
    models: ModelsSettings = field(default_factory=ModelsSettings)
