"""The `[interface]` section."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from forven_tui.core.keymap import Keymap


@dataclass(frozen=True)
class InterfaceSettings:
    #: The theme for this lab. Empty means the one last chosen from the menu.
    theme: str = ""
    #: Draw with ASCII characters only, as `--ascii` does.
    ascii: bool = False
    #: Take clicks and the wheel. When false, the terminal's own text selection works.
    mouse: bool = True
    #: Keys by command name, such as `approve = "A"` or `down = "j down ctrl+n"`.
    keys: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        Keymap(self.keys)
