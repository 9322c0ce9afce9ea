"""The `[interface]` section."""

from collections.abc import Mapping

from forven_tui.core.keymap import Keymap
from forven_tui.core.settings import (
    Section,
)


class InterfaceSettings(Section, frozen=True):
    #: The theme for this lab. Empty means the one last chosen from the menu.
    theme: str = ""
    #: Draw with ASCII characters only, as `--ascii` does.
    ascii: bool = False
    #: Take clicks and the wheel. When false, the terminal's own text selection works.
    mouse: bool = True
    #: Keys by command name, such as `approve = "A"` or `down = "j down ctrl+n"`.
    keys: Mapping[str, str] = {}

    def __post_init__(self) -> None:
        Keymap(self.keys)
