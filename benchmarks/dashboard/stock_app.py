"""A list of skills with its detail, made the usual way: a `DataTable` beside a `Markdown` widget."""

import sys
from pathlib import Path

from textual.app import App, ComposeResult
from textual.widgets import DataTable, Markdown

_ROWS = 1000


class Stock(App[None]):
    CSS = "Screen { layout: horizontal; } DataTable { width: 3fr; } Markdown { width: 2fr; }"

    def __init__(self, skills: Path) -> None:
        super().__init__()
        self._files = sorted(skills.glob("*/SKILL.md"))[:_ROWS]

    def compose(self) -> ComposeResult:
        table: DataTable[str] = DataTable(cursor_type="row")
        table.add_columns("Skill", "Type", "Confidence")
        table.add_rows((path.parent.name, "indicator", "0.50") for path in self._files)
        yield table
        yield Markdown()

    async def on_data_table_row_highlighted(self, event: DataTable.RowHighlighted) -> None:
        path = self._files[event.cursor_row]
        await self.query_one(Markdown).update(f"# {path.parent.name}\n" + path.read_text().split("---\n")[2])


if __name__ == "__main__":
    Stock(Path(sys.argv[1])).run()
