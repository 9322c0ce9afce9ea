"""Every adjustable number, as one frozen object. Each field is a section of `forven-tui.toml`."""

from dataclasses import dataclass, field

from forven_tui.approvals.settings import ApprovalsSettings
from forven_tui.consolidation.settings import ConsolidationSettings
from forven_tui.context.settings import ContextSettings
from forven_tui.diversity.settings import DiversitySettings
from forven_tui.effectiveness.settings import EffectivenessSettings
from forven_tui.forven.settings import ForvenSettings
from forven_tui.gates.settings import GatesSettings
from forven_tui.hypotheses.settings import LearningSettings
from forven_tui.ingest.settings import IngestSettings
from forven_tui.lab.interface_settings import InterfaceSettings
from forven_tui.lab.server_settings import ServerSettings
from forven_tui.llm.settings import ModelsSettings
from forven_tui.memory.settings import MemorySettings
from forven_tui.pipeline.settings import BrainSettings
from forven_tui.risk.settings import RiskSettings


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
