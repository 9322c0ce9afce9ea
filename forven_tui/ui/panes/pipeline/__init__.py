"""The Pipeline pane: strategies by stage, and the brain's tasks, decisions, diversity guard and state."""

from forven_tui.ui.lists import ListPane
from forven_tui.ui.panes.pipeline.brain import BrainView
from forven_tui.ui.panes.pipeline.decisions import DecisionsView
from forven_tui.ui.panes.pipeline.diversity import DiversityView
from forven_tui.ui.panes.pipeline.strategies import StrategiesView
from forven_tui.ui.panes.pipeline.tasks import TasksView


class PipelinePane(ListPane):
    VIEWS = (StrategiesView, TasksView, DecisionsView, DiversityView, BrainView)
