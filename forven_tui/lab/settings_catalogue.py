"""Every setting as a person meets it: its meaning, its value as text, and what changing it puts at stake."""

import inspect
import re
import shlex
import sys
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec
import tomlkit
from msgspec import inspect as kinds

from forven_tui.core.errors import InvalidInputError
from forven_tui.core.keymap import KEYS
from forven_tui.core.text import counted
from forven_tui.lab.settings import KEYS_PREFIX, Settings, value_at
from forven_tui.lab.settings_file import allowed
from forven_tui.lab.settings_writer import with_setting

_COMMENTED_FIELD = re.compile(r"((?:    #:.*\n)+)    (\w+):")
_FLATTEN, _PROVIDERS = "risk.flatten_command", "models.providers"
_A_PROVIDER = """[[models.providers]]
name = ""
api = "openai"
model = ""
input_price = "USD for a million tokens"
output_price = "USD for a million tokens"
"""

#: The sections that are listed first and last.
_PLACES = {"gates": -3, "risk": -2, "brain": -1, "forven": 1, "interface": 2}
_AT_START = ("interface.ascii", "interface.mouse", "server.")
_OF_A_STANDALONE_LAB = (
    "ingest.",
    "gates.",
    "brain.",
    "approvals.",
    "risk.",
    "server.host",
    "server.port",
    "server.allowed",
    "models.",
    "consolidation.",
    "context.",
    "memory.",
)
#: The limits that a higher value loosens, and those that a lower one does.
_CEILINGS = ("gates.max_", "risk.kill", "risk.stale", "risk.allow", "brain.dethrone", "brain.auto_approve")
_FLOORS = ("gates.min_", "gates.require", "learning.min_strength", "learning.min_days", "learning.min_trades")
#: The first whose name fits. What is not here changes without a question.
_STAKES = {
    _FLATTEN: "This program is run, as you, when the kill switch trips or you halt. With none, NO position is closed.",
    "gates.interpreter": "This program is run, as you, whenever a strategy's module is checked.",
    "gates.starting_balance": "Paper drawdowns are measured against it, and a larger balance makes them look smaller.",
    "gates.": "Every active strategy is judged again. One that now passes moves toward real money, and one that now "
    "fails may be ended.",
    "risk.kill": "Real money may lose this much before trading is stopped. An account that is already so far down "
    "trips the switch at its next report.",
    "risk.": "It decides which entries your bots may make, or how their positions are closed, from their next call.",
    "brain.autonomy": "In auto, the brain moves and ends strategies, and calls any model, without being asked.",
    "brain.auto_approve": "While it is true, strategies go to paper without your approval. Going live always asks.",
    "brain.dethrone": "No smaller paper or live drawdown brings a recommendation to stop a strategy.",
    "brain.approval_required": "An agent's task of any other type starts without your approval.",
    "brain.agent_daily": "Tasks and model calls may cost this much each day. 0 is no cap.",
    "learning.": "Runs are judged again, so verdicts and skills may change, and with them the gate into live.",
    "server.host": "Other machines may then be able to reach this lab.",
    "server.allowed": "Other machines may then be able to reach this lab.",
    _PROVIDERS: "Skills and tasks are sent to these providers, with your key, and each call may cost money.",
}


@dataclass(frozen=True)
class Setting:
    name: str
    meaning: str
    kind: kinds.Type

    @cached_property
    def default(self) -> Any:
        return value_at(Settings(), self.name)

    @property
    def choices(self) -> tuple[str, ...]:
        if isinstance(self.kind, kinds.BoolType):
            return "true", "false"
        return tuple(map(str, self.kind.values)) if isinstance(self.kind, kinds.LiteralType) else ()

    @property
    def is_list(self) -> bool:
        return isinstance(self.kind, kinds.VarTupleType) and self.name != _FLATTEN

    @property
    def needs_a_start(self) -> bool:
        return self.name.startswith(_AT_START)

    @property
    def counts_in_a_forven_home(self) -> bool:
        return self.name == "gates.starting_balance" or not self.name.startswith(_OF_A_STANDALONE_LAB)

    @property
    def how_to_type(self) -> str:
        if isinstance(self.kind, kinds.IntType | kinds.FloatType):
            return allowed(self.kind, too_large=False).capitalize()
        return {
            _FLATTEN: "The whole command, quoted as in a shell",
            _PROVIDERS: "As in the file",
        }.get(self.name, "One to a line" if self.is_list else "Value")

    def shown(self, value: Any) -> str:
        """In one line. A command's arguments may hold a key, so they are only counted."""
        if self.name == _FLATTEN and value[1:]:
            return f"{value[0]} and {counted(len(value) - 1, 'argument')}"
        if isinstance(value, tuple):
            return ", ".join(str(getattr(each, "name", each)) for each in value) or "none"
        return (f"{value:.{4 if abs(value) < 0.5 else 10}g}" if isinstance(value, float) else _word(value)) or "none"

    def text(self, value: Any) -> str:
        """What its field starts with."""
        if self.name == _PROVIDERS:
            tables = [{key: each for key, each in msgspec.structs.asdict(one).items() if each != ""} for one in value]
            return tomlkit.dumps({"models": {"providers": tables}}) if tables else _A_PROVIDER
        if self.name == _FLATTEN:
            return ""
        return "\n".join(value) if self.is_list else _word(value).removesuffix(".0" * isinstance(value, float))

    def parsed(self, text: str) -> object:
        """What is of the wrong kind stays text, for the settings' own check to refuse."""
        text = text.strip()
        try:
            if self.name == _FLATTEN:
                return shlex.split(text)
            if self.name == _PROVIDERS:
                tables = tomllib.loads(text)
                providers = tables.get("models", {}).get("providers", [])
                if tables not in ({}, {"models": {"providers": providers}}):
                    raise ValueError("only [[models.providers]] tables belong here")
                return providers
        except (ValueError, AttributeError) as error:
            raise InvalidInputError(f"That cannot be read: {error}.") from error
        with suppress(ValueError):
            if isinstance(self.kind, kinds.IntType):
                return int(text)
            if isinstance(self.kind, kinds.FloatType):
                is_share = text.endswith("%") and self.kind.le == 1
                return round(float(text[:-1]) / 100, 12) if is_share else int(text) if text.isdigit() else float(text)
        if isinstance(self.kind, kinds.BoolType):
            return text == "true"
        return [line.strip() for line in text.splitlines() if line.strip()] if self.is_list else text

    def after(self, settings: Settings, value: object) -> Any:
        """Its value once `value` is set, or with None reset. Raises `InvalidInputError` if the settings refuse it."""
        return value_at(with_setting(settings, self.name, value), self.name)

    def loosens(self, old: Any, new: Any) -> bool:
        return bool(new > old if self.name.startswith(_CEILINGS) else self.name.startswith(_FLOORS) and new < old)

    @property
    def stake(self) -> str | None:
        return next((words for start, words in _STAKES.items() if self.name.startswith(start)), None)


def catalogue() -> list[Setting]:
    """It reads the sections' source files, for the comment above each field."""
    keys = (
        Setting(KEYS_PREFIX + key.name, f"{key.meaning}. Spaces part several keys.", kinds.StrType()) for key in KEYS
    )
    sections = sorted(msgspec.structs.fields(Settings), key=lambda each: _PLACES.get(each.name, 0))
    return [*(each for section in sections for each in _of_section(section)), *keys]


def meanings(section: type[Any]) -> dict[str, str]:
    found = _COMMENTED_FIELD.findall(inspect.getsource(sys.modules[section.__module__]))
    return {name: " ".join(text.replace("#:", "").split()) for text, name in found}


def _of_section(section: msgspec.structs.FieldInfo) -> Iterator[Setting]:
    said = meanings(section.type)
    for field in msgspec.structs.fields(section.type):
        if f"{(name := f'{section.name}.{field.name}')}." != KEYS_PREFIX:
            yield Setting(name, said[field.name].replace("`", ""), kinds.type_info(field.type))


def _word(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
