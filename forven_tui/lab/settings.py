"""Every adjustable number, as one frozen object. Each field is a section of `forven-tui.toml`."""

from forven_tui.approvals.settings import ApprovalsSettings
from forven_tui.consolidation.settings import ConsolidationSettings
from forven_tui.context.settings import ContextSettings
from forven_tui.core.settings import Section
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
