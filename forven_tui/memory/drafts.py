"""Text that is typed and not yet saved. Plain files, so that a busy database cannot cost a draft."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from forven_tui.core.files import explained, read_if_present, write_atomically
from forven_tui.core.values import dump_json, load_object

DRAFTS_FOLDER = "drafts"
_SUFFIX = ".json"


class Drafts:
    """Kept with the lab's data, or in the user's data folder while that is full or read-only."""

    def __init__(self, usual: Path, spare: Path) -> None:
        self._folders = [folder / DRAFTS_FOLDER for folder in dict.fromkeys((usual, spare))]

    def load(self, name: str) -> dict[str, Any] | None:
        # The spare goes once the usual place takes a draft, so where it exists it is the newer.
        for path in reversed(self._paths(name)):
            with explained(path, "read"):
                if (content := read_if_present(path)) is not None:
                    return load_object(content) or None
        return None

    def save(self, name: str, draft: Mapping[str, Any]) -> None:
        content, (usual, *spares) = dump_json(draft).encode(), self._paths(name)
        with explained(usual, "written"):
            try:
                write_atomically(usual, content)
            except OSError:
                if not spares:
                    raise
                write_atomically(spares[0], content)
                return
        for spare in spares:
            with suppress(OSError):
                spare.unlink()

    def discard(self, name: str) -> None:
        for path in reversed(self._paths(name)):
            with explained(path, "removed"):
                if path.exists():
                    path.unlink(missing_ok=True)

    def names(self) -> list[str]:
        return sorted({unquote(path.stem) for folder in self._folders for path in folder.glob(f"*{_SUFFIX}")})

    def _paths(self, name: str) -> list[Path]:
        return [folder / (quote(name, safe="", errors="replace") + _SUFFIX) for folder in self._folders]
