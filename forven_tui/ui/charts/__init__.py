"""Charts for the details of lists. `plot` draws them, and each other module is one kind."""

from forven_tui.ui.charts.breakdown import breakdown_blocks
from forven_tui.ui.charts.equity import equity_chart
from forven_tui.ui.charts.months import months_chart

#: The sections that draw one run.
RUN_CHARTS = {"Equity": equity_chart, "Months": months_chart, "Breakdown": breakdown_blocks}
