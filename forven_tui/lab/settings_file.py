"""Reading `forven-tui.toml` into the typed settings."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import Any

import msgspec
from msgspec import inspect

from forven_tui.core.decoding import decode_text, with_plain_line_ends
from forven_tui.core.errors import InvalidInputError, LabError
from forven_tui.core.files import explained
from forven_tui.core.settings import LARGEST
from forven_tui.core.values import as_object
from forven_tui.lab.settings import Settings
from forven_tui.risk.settings import RiskSettings

MAX_BYTES = 1_000_000

_MOST_STATEMENT_LINES = 200
_PLAIN_KINDS = {inspect.BoolType: "true or false", inspect.StrType: "text in quotes"}


def read_settings(*files: Path) -> Settings:
    return settings_from({path: table_of(path, content_of(path)) for path in files})


def settings_from(tables: Mapping[Path, dict[str, Any]]) -> Settings:
    """Where two files set a key, the earlier holds."""
    merged: dict[str, Any] = {}
    settings = Settings()
    for path, table in tables.items():
        for section, keys in table.items():
            merged[section] = keys | merged.get(section, {}) if isinstance(keys, dict) else keys
        settings = checked(merged, f"{path}: ") if table else settings
    return settings


def checked(table: dict[str, Any], where: str = "") -> Settings:
    try:
        return msgspec.convert(table, Settings)
    except msgspec.ValidationError as error:
        raise InvalidInputError(f"{where}{_complaint(str(error))}.") from error


def table_of(path: Path, content: bytes) -> dict[str, Any]:
    if not content:
        return {}
    if len(content) > MAX_BYTES:
        raise InvalidInputError(f"{path} is over the limit of {MAX_BYTES:,} bytes for settings. Shorten it.")
    import tomllib

    try:
        return tomllib.loads(_text(content))
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"{path}: {str(error).rstrip('.')}.") from error


def salvage_risk_settings(path: Path) -> tuple[RiskSettings, str | None, bool]:
    """Each `[risk]` setting that is sound, and defaults for the rest, whatever else is wrong with the file.

    With them come the fault, if any, and whether it may hide a flatten command.
    """
    try:
        return read_settings(path).risk, None, False
    except LabError as error:
        fault = str(error)
    try:
        content = content_of(path)
    except LabError:
        return RiskSettings(), fault, True
    try:
        text = _text(content)
    except ValueError:
        text = content.decode(errors="replace")
    table, sound = _risk_table(text), {}
    for name, value in table.items():
        with suppress(msgspec.ValidationError):
            sound[name] = getattr(msgspec.convert({name: value}, RiskSettings), name)
    may_hide = len(sound) < len(table) or len(content) > MAX_BYTES or re.search(r"(?m)^[^#\n]*flatten_c", text)
    return RiskSettings(**sound), fault, bool(may_hide) and "flatten_command" not in sound


def allowed(kind: inspect.Type, *, too_large: bool) -> str:
    """What a setting may be, to follow "must be". The limit that every number has is named only when it was passed."""
    match kind:
        case inspect.IntType() | inspect.FloatType():
            noun = "a whole number" if isinstance(kind, inspect.IntType) else "a number"
            bounds = (("at least", kind.ge), ("above", kind.gt), ("at most", kind.le))
            shown = [f"{word} {at:,}" for word, at in bounds if at is not None and (too_large or abs(at) < LARGEST)]
            return f"{noun}, {' and '.join(shown)}" if shown else noun
        case inspect.LiteralType():
            return " or ".join(f'"{value}"' for value in kind.values)
        case inspect.VarTupleType():
            return "a list, written [...]"
    return _PLAIN_KINDS.get(type(kind), "a table")


def content_of(path: Path) -> bytes:
    """Up to one byte over the limit. A pipe in the file's place is not waited for."""
    with (
        explained(path, "read"),
        suppress(FileNotFoundError, NotADirectoryError),
        open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file,
    ):
        return file.read(MAX_BYTES + 1) or b""
    return b""


def _text(content: bytes) -> str:
    # Importing the decoder would add 15 ms to every `risk check`.
    is_plain = content.isascii() and b"\0" not in content
    return with_plain_line_ends(content.decode()) if is_plain else decode_text(content)


def _risk_table(text: str) -> dict[str, Any]:
    """Where the whole is not TOML, each statement that may be of the section is read alone."""
    import tomllib

    with suppress(ValueError, RecursionError):
        return as_object(tomllib.loads(text).get("risk"))
    table: dict[str, Any] = {}
    top, *sections = re.split(r"(?m)^(?=[ \t]*\[+[ \t]*\w)", text)
    under_risk = (("[risk]\n", each) for each in sections if re.match(r"[ \t]*\[[ \t]*risk\b", each))
    for heading, section in (("", top), *under_risk):
        for statement in re.split(r"(?m)^(?=[ \t]*[\w.-]+[ \t]*=)", section)[1:]:
            for start in accumulate(statement.splitlines(keepends=True)[:_MOST_STATEMENT_LINES]):
                with suppress(ValueError, RecursionError):
                    table |= as_object(tomllib.loads(heading + start).get("risk"))
                    break
    return table


def _complaint(message: str) -> str:
    """msgspec's message, such as "Expected `int` >= 1 - at `$.memory.cap`", in the file's own terms."""
    cause, _, place = message.partition(" - at `$.")
    key = re.sub(r"\[\d+\]", "", place.rstrip("`")).replace("[...]", ".*")
    kind, prefix = _kind_at(place), f"{key}." if key else ""
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", cause, re.DOTALL):
        return f"unknown key {prefix}{unknown[1]}. {_advice(unknown[1], kind, prefix)}"
    if missing := re.fullmatch(r"Object missing required field `(.*)`", cause):
        return f"{prefix}{missing[1]} is missing"
    if cause.startswith(("Expected", "Invalid enum", "Number out of range")):
        return f"{key} must be {allowed(kind, too_large=str(LARGEST) in cause or 'range' in cause)}"
    return f"[{key}] {cause.rstrip('.')}"


def _kind_at(place: str) -> Any:
    kind: Any = inspect.type_info(Settings)
    for step in re.findall(r"\[.*?\]|\w+", place):
        inner = {field.name: field.type for field in getattr(kind, "fields", ())}
        kind = inner.get(step) or getattr(kind, "item_type", None) or getattr(kind, "value_type", kind)
    return kind


def _advice(name: str, section: inspect.Type, prefix: str) -> str:
    from difflib import get_close_matches

    homes = [title for title, values in msgspec.structs.asdict(Settings()).items() if name in values.__struct_fields__]
    if homes:
        return f"It belongs under [{homes[0]}]"
    known = [field.name for field in getattr(section, "fields", ())]
    if close := get_close_matches(name, known, n=1):
        return f"The nearest is {prefix}{close[0]}"
    return f"Known here: {', '.join(known)}"
