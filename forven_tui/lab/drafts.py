"""Text that is typed and not yet saved. Plain files, so that a busy database cannot cost a draft."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, unquote

from forven_tui.domain.values import dump_json, load_object
from forven_tui.store.files import explained, read_if_present, write_atomically

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab

DRAFTS_FOLDER = "drafts"
_SUFFIX = ".json"


class Drafts:
    def __init__(self, lab: Lab) -> None:
        self._folder = lab.data_folder / DRAFTS_FOLDER

    def load(self, name: str) -> dict[str, Any] | None:
        with explained(self._path(name), "read"):
            return load_object(read_if_present(self._path(name))) or None

    def save(self, name: str, draft: Mapping[str, Any]) -> None:
        with explained(self._path(name), "written"):
            write_atomically(self._path(name), dump_json(draft).encode(), mode=0o600)

    def discard(self, name: str) -> None:
        with explained(self._path(name), "removed"):
            self._path(name).unlink(missing_ok=True)

    def names(self) -> list[str]:
        return sorted(unquote(path.stem) for path in self._folder.glob(f"*{_SUFFIX}"))

    def _path(self, name: str) -> Path:
        return self._folder / (quote(name, safe="", errors="replace") + _SUFFIX)
