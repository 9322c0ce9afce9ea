"""Choices that follow the user from lab to lab, such as the theme."""

import os
from collections.abc import Mapping
from contextlib import suppress

from forven_tui.core.files import explained, write_atomically
from forven_tui.core.places import config_folder
from forven_tui.core.values import dump_json, load_object


class Preferences:
    def __init__(self, environ: Mapping[str, str] = os.environ) -> None:
        self._path = config_folder(environ) / "preferences.json"

    def get(self, name: str) -> str | None:
        value = self._all().get(name)
        return value if isinstance(value, str) else None

    def set(self, name: str, value: str) -> None:
        with explained(self._path, "written"):
            write_atomically(self._path, dump_json(self._all() | {name: value}, indent=2).encode())

    def _all(self) -> dict[str, object]:
        with suppress(OSError):
            return load_object(self._path.read_bytes())
        return {}
