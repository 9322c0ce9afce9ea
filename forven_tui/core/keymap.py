"""The dashboard's keys. Each is named for what it means, and means the same in every pane."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple


class Key(NamedTuple):
    name: str
    group: str
    defaults: str
    meaning: str


PANES = ("overview", "skills", "hypotheses", "outcomes", "memory", "approvals", "lessons", "pipeline", "runs", "review")

KEYS = (
    *(Key(pane, "Panes", str(n), f"Go to {pane.title()}") for n, pane in enumerate(PANES)),
    Key("down", "Move", "j down", "Next row, or scroll down"),
    Key("up", "Move", "k up", "Previous row, or scroll up"),
    Key("first", "Move", "g home", "First row"),
    Key("last", "Move", "G end", "Last row"),
    Key("page_down", "Move", "space pagedown", "Page down"),
    Key("page_up", "Move", "b pageup", "Page up"),
    Key("next_section", "Move", "l right", "Next section of the detail"),
    Key("previous_section", "Move", "h left", "Previous section of the detail"),
    Key("region", "Move", "tab shift+tab", "Switch between the list and the detail"),
    Key("view", "Move", "t", "Next view of this pane"),
    Key("zoom", "Move", "enter", "Zoom the detail, or follow the row"),
    Key("open", "Move", "o", "Open what the row leads to"),
    Key("back", "Move", "escape", "Leave the zoom, go back, or clear the filter"),
    Key("filter", "Look", "/", "Filter the list"),
    Key("sort", "Look", "s", "Sort by the next order"),
    Key("reverse", "Look", "S", "Reverse the order"),
    Key("reload", "Look", "r", "Read everything again"),
    Key("follow", "Look", "f", "Follow the newest row of a log"),
    Key("copy", "Look", "c", "Copy the row's id"),
    Key("copy_detail", "Look", "C", "Copy the detail"),
    Key("menu", "Look", ": ctrl+p", "Menu of every command"),
    Key("help", "Look", "?", "Help"),
    Key("quit", "Look", "q ctrl+c ctrl+q", "Quit"),
    Key("approve", "Act", "a", "Approve"),
    Key("deny", "Act", "d", "Deny"),
    Key("send_back", "Act", "v", "Send back"),
    Key("promote", "Act", "p", "Promote"),
    Key("remove", "Act", "x", "Remove: archive, dismiss, delete or exclude"),
    Key("new", "Act", "+", "New"),
    Key("edit", "Act", "e", "Edit"),
    Key("editor", "Act", "E", "Edit in $EDITOR"),
    Key("save", "Act", "w ctrl+s", "Save"),
    Key("undo", "Act", "u", "Undo, or restore"),
    Key("mark", "Act", "m", "Mark to compare"),
    Key("consolidate", "Act", "P", "Preview a consolidation"),
    Key("move", "Act", "M", "Move a strategy by hand"),
    Key("cycle", "Act", "R", "Run a cycle of the brain"),
    Key("import", "Lab", "i", "Import results or trades"),
    Key("settings", "Lab", ",", "Change a setting"),
    Key("pause", "Safety", "Z", "Pause trading"),
    Key("resume", "Safety", "U", "Resume trading"),
    Key("halt", "Safety", "H", "Emergency halt: pause, and close every position"),
    Key("reset", "Safety", "K", "Reset the kill switch"),
    Key("autonomy", "Safety", "A", "Change the autonomy"),
    Key("yes", "Dialogs", "y", "Yes"),
    Key("no", "Dialogs", "n", "No"),
)

#: Commands that came after users could choose keys. A user's own use of such a key stands; the menu has the command.
_YIELDING = ("overview", "review", "import", "settings", "pause", "resume", "halt", "autonomy")

_NAMED = re.compile(
    r"(?:(?:ctrl|shift)\+)*"
    r"(?:[a-z0-9]|f\d\d?|up|down|left|right|home|end|pageup|pagedown|"
    r"tab|enter|escape|space|backspace|delete|insert)"
)
_SPELLINGS = {"esc": "escape", "return": "enter"}


class Keymap:
    """The default keys, with the user's in place of those they name."""

    def __init__(self, remapped: Mapping[str, str] | None = None) -> None:
        self.remap(remapped)

    def remap(self, remapped: Mapping[str, str] | None) -> None:
        self._keys = {key.name: tuple(key.defaults.split()) for key in KEYS}
        for name, keys in (remapped or {}).items():
            if name not in self._keys:
                raise ValueError(f"keys.{name} is not a command. Use: {', '.join(self._keys)}")
            self._keys[name] = _parse(name, keys)
        taken = {key for name in remapped or () for key in self._keys[name]}
        for name in set(_YIELDING).difference(remapped or ()):
            self._keys[name] = tuple(key for key in self._keys[name] if key not in taken)
        self._names: dict[str, str] = {}
        for name, bound in self._keys.items():
            for key in bound:
                if self._names.setdefault(key, name) != name:
                    raise ValueError(
                        f"keys.{name} and keys.{self._names[key]} are both on {key}. Give one of them another key"
                    )

    @property
    def remapped(self) -> dict[str, str]:
        """What differs from the defaults, by binding id, as Textual's `set_keymap` takes it."""
        changed = {
            key.name: self._keys[key.name] for key in KEYS if self._keys[key.name] != tuple(key.defaults.split())
        }
        # Textual lists one binding for each key, so every command without one is given its own that nobody can press.
        return {
            name: ",".join(k.replace(",", "comma") for k in keys) or f"no_key_{name}" for name, keys in changed.items()
        }

    def meaning(self, key: str, character: str | None = None) -> Key | None:
        """`character` is what the key types, if anything: the settings say "?" for Textual's "question_mark"."""
        name = self._names.get(key) or self._names.get(character or "")
        return next((each for each in KEYS if each.name == name), None)

    def keys(self, name: str) -> list[str]:
        """Its keys as people write them, the advertised one first."""
        return ["esc" if key == "escape" else key for key in self._keys[name]]

    def label(self, name: str) -> str:
        return next(iter(self.keys(name)), "")


def _parse(name: str, text: str) -> tuple[str, ...]:
    words = text.split()
    if not words:
        raise ValueError(f"keys.{name} is empty. Give it a key")
    keys = []
    for word in words:
        key = word if len(word) == 1 else _SPELLINGS.get(word.lower(), word.lower())
        if not (_NAMED.fullmatch(key) or (len(key) == 1 and key.isprintable())):
            raise ValueError(
                f"keys.{name}: {word!r} is not a key. Write a character or a name such as "
                "ctrl+d, with spaces between several"
            )
        keys.append(key)
    return tuple(keys)
