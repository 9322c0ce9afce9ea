"""The settings and services that every part of the pipeline works with."""

from dataclasses import dataclass, field

from forven_tui.approvals.service import Approvals
from forven_tui.core.store import Store
from forven_tui.gates.settings import GatesSettings
from forven_tui.hypotheses.settings import LearningSettings
from forven_tui.lessons.service import Lessons
from forven_tui.memory.service import Memory
from forven_tui.pipeline.gate_inputs import GateInputs
from forven_tui.pipeline.settings import BrainSettings
from forven_tui.skills.service import Skills
from forven_tui.tasks.service import Tasks
from forven_tui.trades.service import Trades


@dataclass
class Pipeline:
    store: Store
    gates: GatesSettings
    rules: BrainSettings
    learning: LearningSettings
    skills: Skills
    memory: Memory
    lessons: Lessons
    trades: Trades
    approvals: Approvals
    tasks: Tasks
    inputs: GateInputs = field(init=False)

    def __post_init__(self) -> None:
        self.inputs = GateInputs(self.store, self.gates, self.learning, self.trades)
