"""The programs that are compared, each on data and settings of its own under one folder."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.dashboard.probe import SIZE
from tests.terminal import Terminal

_HERE = Path(__file__).parent


class Program(NamedTuple):
    command: Sequence[str | Path]
    #: On screen once it is of use.
    ready: str
    user_folder: Path
    api_url: str = "off"

    @property
    def environment(self) -> dict[str, str]:
        folders = {f"XDG_{kind}_HOME": str(self.user_folder / kind) for kind in ("DATA", "CONFIG", "CACHE", "STATE")}
        return folders | {"FORVEN_API_URL": self.api_url, "COLORTERM": "truecolor"}

    def start(self) -> Terminal:
        self.user_folder.mkdir(parents=True, exist_ok=True)
        return Terminal(self.command, size=SIZE, env=self.environment, cwd=self.user_folder)


class Programs:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.bin = _installed(folder / "forven-tui", str(_HERE.parents[1]), again=True)
        self.bare = Program([self.bin / "python", _HERE / "bare_app.py"], "Ready", folder / "user")

    def ours(self, home: Path, ready: str, user_folder: Path | None = None) -> Program:
        return Program([self.bin / "forven-tui", "--home", home], ready, user_folder or self._folder / "user")

    def stock(self, skills: Path) -> Program:
        return Program([self.bin / "python", _HERE / "stock_app.py", skills], "What Works", self._folder / "user")

    def posting(self) -> Program:
        empty = self._folder / "no-requests"
        empty.mkdir(exist_ok=True)
        command = _installed(self._folder / "posting", "posting") / "posting"
        return Program([command, "--collection", empty], "Collection", self._folder / "user")

    def harlequin(self) -> Program:
        command = _installed(self._folder / "harlequin", "harlequin") / "harlequin"
        return Program([command, "--adapter", "sqlite", "--no-download-tzdata"], "Query Editor", self._folder / "user")


def _installed(environment: Path, requirement: str, *, again: bool = False) -> Path:
    """Each has a virtual environment of its own, as `pipx` would give it."""
    if again or not (environment / "installed").exists():
        print(f"Installing {requirement}...", file=sys.stderr)
        if not environment.exists():
            subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run(
            [environment / "bin" / "pip", "install", "-qq", "--disable-pip-version-check", requirement], check=True
        )
        (environment / "installed").touch()
    return environment / "bin"
