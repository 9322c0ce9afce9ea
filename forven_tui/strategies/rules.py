"""Checks and tidies what is said about a new strategy."""

import re
from collections.abc import Iterable
from pathlib import PurePath

from forven_tui.core.errors import InvalidInputError
from forven_tui.core.families import OTHER_FAMILY, main_family, stated_family
from forven_tui.core.text import storable
from forven_tui.runs.records import clean_label
from forven_tui.skills.rules import skill_name

MOST_CITATIONS = 100
_LONGEST_PATH = 4000
_AN_ID = re.compile(r"[Ss][0-9]{5,}")


def label(what: str, text: str | None) -> str | None:
    try:
        return None if text is None else clean_label(text)
    except ValueError as error:
        raise InvalidInputError(f"The {what} {error}.") from None


def strategy_name(text: str) -> str:
    if not (name := label("name", text)):
        raise InvalidInputError("A strategy needs a name.")
    if _AN_ID.fullmatch(name):
        raise InvalidInputError(f"{name} would be taken for a strategy's id. Choose another name.")
    return name


def family_for(name: str, stated: str | None) -> str:
    return stated_family(label("family", stated) or "") or main_family(name) or OTHER_FAMILY


def citations(names: Iterable[str]) -> tuple[str, ...]:
    cited: dict[str, None] = {}
    for text in names:
        if not (name := skill_name(text)):
            raise InvalidInputError(f"{text[:80]!r} cannot be a skill's name. See forven-tui skills list.")
        cited[name] = None
        if len(cited) > MOST_CITATIONS:
            raise InvalidInputError(f"A strategy can cite at most {MOST_CITATIONS} skills.")
    return tuple(cited)


def module_path(module: str | PurePath, home: PurePath) -> str:
    """A file in the home is stored relative to it, so that a copy of the lab stays whole."""
    text = str(module)
    if not text.strip() or "\0" in text or len(text) > _LONGEST_PATH or storable(text) != text:
        raise InvalidInputError(f"The module must be a file's path in UTF-8, of at most {_LONGEST_PATH} characters.")
    path = PurePath(text)
    return str(path.relative_to(home) if path.is_relative_to(home) else path)
