"""What every benchmark prints: each figure beside its target, and the machine that gave it."""

import os
import platform
import sys
from contextlib import suppress
from pathlib import Path

from rich.console import Console
from rich.table import Table


class Report:
    def __init__(self, title: str) -> None:
        self._title = title
        self._rows: list[tuple[str, str, str, bool | None]] = []

    def add(self, what: str, figure: str, target: str = "", met: bool | None = None) -> None:
        self._rows.append((what, figure, target, met))
        print(f"  {what}: {figure}", file=sys.stderr, flush=True)

    def at_most(self, what: str, value: float, limit: float, unit: str = "x", detail: str = "") -> None:
        self.add(what, _figure(value, unit, detail), f"at most {limit:g}{unit}", value <= limit)

    def at_least(self, what: str, value: float, limit: float, unit: str = "x", detail: str = "") -> None:
        self.add(what, _figure(value, unit, detail), f"at least {limit:g}{unit}", value >= limit)

    def finish(self) -> int:
        """Print the table. The result is an exit status: 1 if a target was missed."""
        table = Table("", "Measured", "Target", "", title=self._title, caption=machine(), box=None, title_style="bold")
        for what, figure, target, met in self._rows:
            table.add_row(what, figure, target, {True: "met", False: "MISSED", None: ""}[met])
        Console(markup=False, highlight=False, width=None if sys.stdout.isatty() else 160).print(table)
        return int(any(met is False for *_, met in self._rows))


def machine() -> str:
    processor = platform.machine()
    with suppress(OSError, StopIteration):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        processor = next(line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return f"{processor}, {os.cpu_count()} cores, {platform.system()}, Python {platform.python_version()}"


def _figure(value: float, unit: str, detail: str) -> str:
    number = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return f"{number}{unit} ({detail})" if detail else f"{number}{unit}"
