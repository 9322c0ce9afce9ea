"""A path as someone types or pastes it, and the names that could finish it."""

import os
import shlex
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from forven_tui.core.errors import InvalidInputError

_MOST_NAMES = 1000


class Completions(NamedTuple):
    #: What was typed, up to its last slash.
    folder: str
    #: In order, a folder's with a slash.
    names: list[str]
    #: False if there are too many to list, or the folder cannot be read.
    are_all: bool = True
    trouble: str = ""


def typed_path(text: str) -> str:
    """Absolute. Spaces around it, and a shell's quotes and backslashes, go unless a file has just that name."""
    if "\0" in text or not text.strip():
        raise InvalidInputError("That is not a path.")
    spellings = [text, text.strip(), plain := _unquoted(text)]
    with suppress(ValueError):
        spellings += words if len(words := shlex.split(text)) == 1 else []
    found = (each for each in spellings if os.path.lexists(os.path.expanduser(each)))
    return os.path.abspath(os.path.expanduser(next(found, plain)))


def completions(text: str, *, only_folders: bool = False) -> Completions:
    """Hidden names are offered once a dot is typed, and names in another case if none matches as typed."""
    text = _unquoted(text) if text.lstrip().startswith(("'", '"')) else text.lstrip()
    if text in ("~", ".."):
        return Completions("", [f"{text}/"])
    start = text.rpartition("/")[2]
    folder = text.removesuffix(start)
    try:
        for spell in (str, str.casefold):
            with os.scandir(os.path.expanduser(folder) or ".") as entries:
                alike = (each for each in entries if spell(each.name).startswith(spell(start)))
                named = (each.name + "/" * os.path.isdir(each) for each in alike if start or each.name[0] != ".")
                names = [*islice((each for each in named if each[-1] == "/" or not only_folders), _MOST_NAMES)]
            if names:
                break
    except (OSError, ValueError) as error:
        return Completions(folder, [], False, f"{getattr(error, 'strerror', None) or 'That is not a path'}.")
    return Completions(folder, sorted(names, key=str.casefold), len(names) < _MOST_NAMES)


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:].removesuffix(text[0]) if text.startswith(("'", '"')) else text
