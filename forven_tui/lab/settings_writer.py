"""Changing one key of `forven-tui.toml`, and leaving the rest as it was written."""

import os
import re
from collections import Counter
from itertools import takewhile
from pathlib import Path
from typing import Any

import msgspec
import tomlkit
from tomlkit.items import Comment, Table, Whitespace

from forven_tui.core.decoding import decode, with_plain_line_ends
from forven_tui.core.errors import ConflictError, InvalidInputError, StoreError
from forven_tui.core.files import explained, write_atomically
from forven_tui.core.places import FORVEN_DATABASE, short_path
from forven_tui.lab.settings import Settings, value_at
from forven_tui.lab.settings_file import checked, content_of, settings_from, table_of

_STRING_OR_COMMENT = re.compile(
    r'''"""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*'|(#[^\n]*)''', re.S
)


def write_setting(files: tuple[Path, ...], name: str, value: object, seen: Settings) -> Settings:
    """Into the last of `files`. A `value` of None removes the key, and the default holds again."""
    path, value = files[-1], list(value) if isinstance(value, tuple) else value
    _require_writable(path)
    content = content_of(path)
    tables = {each: table_of(each, content if each == path else content_of(each)) for each in files}
    if value_at(settings := settings_from(tables), name) != value_at(seen, name):
        raise ConflictError(f"{name} has just been changed in the file. Nothing was written; look at it again.")
    section, key, *_ = name.split(".")
    if files[0] != path and key in tables[files[0]].get(section, ()):
        raise ConflictError(
            f"{short_path(files[0])} sets {section}.{key}, and nothing is written in a Forven home. "
            "Change it there, or take it out to change it here."
        )
    settings = with_setting(settings, name, value)
    edited = _edited(content, name, value)
    if settings_from(tables | {path: table_of(path, edited)}) != settings:
        raise InvalidInputError(f"The layout of {short_path(path)} leaves no place for {name}. Edit it by hand.")

    def require_unchanged() -> None:
        if content_of(path) != content:
            raise ConflictError(f"{short_path(path)} was being edited. Nothing was written; try again.")

    if edited != content:
        with explained(path, "written"):
            write_atomically(path, edited, last_check=require_unchanged)
    return settings


def with_setting(settings: Settings, name: str, value: object) -> Settings:
    """Raises `InvalidInputError` with the reason, if the settings as a whole will not take it."""
    table = msgspec.to_builtins(settings)
    _put(table, name, value)
    return checked(table)


def _require_writable(path: Path) -> None:
    real = Path(os.path.realpath(path))
    if os.path.lexists(real.parent / FORVEN_DATABASE):
        raise ConflictError(f"{short_path(real)} is in a Forven home, where nothing is written. Edit it by hand.")
    if os.path.exists(real) and not (real.is_file() and os.access(real, os.W_OK)):
        raise StoreError(f"Read-only: {short_path(real)} cannot be written, so the setting was not changed.")


def _edited(content: bytes, name: str, value: object) -> bytes:
    written = decode(content).text if content else ""
    document = tomlkit.parse(before := with_plain_line_ends(written))
    _put(document, name, value)
    after = _with_comments_of(before, document.as_string())
    try:
        return (after.replace("\n", "\r\n") if "\r\n" in written else after).encode()
    except UnicodeEncodeError as error:
        raise InvalidInputError(f"{name} can hold only Unicode text.") from error


def _put(table: Any, name: str, value: object) -> None:
    key, _, rest = name.partition(".")
    old = table.get(key)
    if old is None and value is None:
        return
    if rest:
        table.setdefault(key, {})
        _put(table[key], rest, value)
    elif value is None:
        del table[key]
    elif isinstance(old, list) and isinstance(value, list) and value:
        # In place, so that the items that stay keep their comments.
        for index in reversed([index for index, item in enumerate(old) if item not in value]):
            del old[index]
        for index, item in enumerate(value):
            if index == len(old) or old[index] != item:
                old.insert(index, item)
        del old[len(value) :]
    elif old is None and isinstance(table, Table):
        # The comments that end a table introduce the next one, so a new key goes above them.
        body, closing = table.value.body, []
        while body and isinstance(body[-1][1], Comment | Whitespace):
            closing.append(body.pop())
        table[key] = value
        body += reversed(closing)
    else:
        table[key] = value


def _with_comments_of(before: str, after: str) -> str:
    """A comment that went with a removed value stays, on a line of its own where the change is."""
    old, new = (Counter(filter(None, _STRING_OR_COMMENT.findall(text))) for text in (before, after))
    alike = takewhile(lambda pair: pair[0] == pair[1], zip(before, after, strict=False))
    at = after.rfind("\n", 0, len(list(alike))) + 1
    return after[:at] + "".join(f"{comment}\n" for comment in (old - new).elements()) + after[at:]
