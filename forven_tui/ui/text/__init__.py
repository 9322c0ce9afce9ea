"""Builders for everything the dashboard shows. Stored text stays text: nothing here is markup."""

from forven_tui.ui.text.blocks import (
    BLANK,
    Block,
    Bullet,
    Fitted,
    Flow,
    Heading,
    Labelled,
    Paragraph,
    Verbatim,
    alert,
    centred,
    lay_out,
)
from forven_tui.ui.text.figures import MISSING, bar, chart, gauge, movement, number, percent, pips, signed, sparkline
from forven_tui.ui.text.line import DOT, Line, Text, join, tab_row
from forven_tui.ui.text.tables import Table

__all__ = [
    "BLANK",
    "DOT",
    "MISSING",
    "Block",
    "Bullet",
    "Fitted",
    "Flow",
    "Heading",
    "Labelled",
    "Line",
    "Paragraph",
    "Table",
    "Text",
    "Verbatim",
    "alert",
    "bar",
    "centred",
    "chart",
    "gauge",
    "join",
    "lay_out",
    "movement",
    "number",
    "percent",
    "pips",
    "signed",
    "sparkline",
    "tab_row",
]
