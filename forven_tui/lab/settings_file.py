"""Reading `forven-tui.toml` into the typed settings."""

import dataclasses
import math
import os
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

from forven_tui.core.decoding import decode_text
from forven_tui.core.errors import InvalidInputError, LabError
from forven_tui.core.files import explained
from forven_tui.core.values import as_object
from forven_tui.lab.settings import Settings
from forven_tui.risk.settings import RiskSettings

#: No setting needs more, and larger numbers overflow dates.
MAX_NUMBER = 10**9
MAX_BYTES = 1_000_000

_MOST_STATEMENT_LINES = 200
_WANTED = {bool: "true or false", int: "a whole number", float: "a number", str: "text in quotes"}


def read_settings(path: Path) -> Settings:
    content = _content(path)
    if not content:
        return Settings()
    if len(content) > MAX_BYTES:
        raise InvalidInputError(f"{path} is over the limit of {MAX_BYTES:,} bytes for settings. Shorten it.")
    import tomllib

    try:
        settings: Settings = _record(Settings, tomllib.loads(decode_text(content)), "")
    except (ValueError, RecursionError, LabError) as error:
        raise InvalidInputError(f"{path}: {str(error).rstrip('.')}.") from error
    return settings


def salvage_risk_settings(path: Path) -> tuple[RiskSettings, str | None, bool]:
    """Each `[risk]` setting that is sound, and defaults for the rest, whatever else is wrong with the file.

    With them come the fault, if any, and whether it may hide a flatten command.
    """
    try:
        return read_settings(path).risk, None, False
    except LabError as error:
        fault = str(error)
    try:
        content = _content(path)
    except LabError:
        return RiskSettings(), fault, True
    try:
        text = decode_text(content)
    except ValueError:
        text = content.decode(errors="replace")
    table, sound = _risk_table(text), {}
    for name, value in table.items():
        with suppress(ValueError):
            sound[name] = getattr(_record(RiskSettings, {name: value}, "risk"), name)
    may_hide = len(sound) < len(table) or len(content) > MAX_BYTES or re.search(r"(?m)^[^#\n]*flatten_c", text)
    return RiskSettings(**sound), fault, bool(may_hide) and "flatten_command" not in sound


def _content(path: Path) -> bytes:
    """Up to one byte over the limit. A pipe in the file's place is not waited for."""
    with (
        explained(path, "read"),
        suppress(FileNotFoundError, NotADirectoryError),
        open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file,
    ):
        return file.read(MAX_BYTES + 1) or b""
    return b""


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


def _record(kind: Any, table: object, key: str) -> Any:
    if not isinstance(table, dict):
        raise ValueError(f"{key} must be a table, written [{key}]")
    fields = {field.name: field for field in dataclasses.fields(kind)}
    hints = get_type_hints(kind, vars(sys.modules[kind.__module__]))
    prefix = f"{key}." if key else ""
    for name in table:
        if name not in fields:
            raise ValueError(f"unknown key {prefix}{name}. {_advice(name, kind, prefix)}")
    for name, field in fields.items():
        if name not in table and field.default is field.default_factory is dataclasses.MISSING:
            raise ValueError(f"{prefix}{name} is missing")
    values = {name: _value(hints[name], value, prefix + name) for name, value in table.items()}
    for name, value in values.items():
        _check_sign(value, fields[name].default, prefix + name)
    try:
        return kind(**values)
    except (ValueError, LabError) as error:
        raise ValueError(str(error) if prefix in str(error) else f"[{key}] {error}") from error


def _value(kind: Any, value: Any, key: str) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if dataclasses.is_dataclass(kind):
        return _record(kind, value, key)
    if origin is Literal:
        if value not in arguments:
            raise ValueError(f"{key} must be one of {', '.join(map(repr, arguments))}, not {value!r}")
        return value
    if origin is tuple:
        if not isinstance(value, list):
            raise ValueError(f"{key} must be a list, written [...]")
        return tuple(_value(arguments[0], item, key) for item in value)
    if origin is Mapping:
        if not isinstance(value, dict):
            raise ValueError(f"{key} must be a table, written [{key}]")
        return {name: _value(arguments[1], item, f"{key}.{name}") for name, item in value.items()}
    if type(value) is not kind and not (kind is float and type(value) is int):
        raise ValueError(f"{key} must be {_WANTED[kind]}, not {value!r}")
    if kind in (int, float) and not (abs(value) <= MAX_NUMBER and math.isfinite(value)):
        raise ValueError(f"{key} must be a number up to {MAX_NUMBER:,}")
    return kind(value)


def _check_sign(value: object, default: object, key: str) -> None:
    if isinstance(value, int) and isinstance(default, int) and value < 0 <= default:
        raise ValueError(f"{key} cannot be negative")


def _advice(name: str, kind: Any, prefix: str) -> str:
    from difflib import get_close_matches

    if homes := [section for section, values in vars(Settings()).items() if hasattr(values, name)]:
        return f"It belongs under [{homes[0]}]"
    known = [field.name for field in dataclasses.fields(kind)]
    if close := get_close_matches(name, known, n=1):
        return f"The nearest is {prefix}{close[0]}"
    return f"Known here: {', '.join(known)}"
