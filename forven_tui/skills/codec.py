"""SKILL.md: reading it as people save it, and writing it so that Forven reads the same."""

import re
from dataclasses import dataclass, replace

from yaml import ScalarNode

from forven_tui.core.decoding import decode_text
from forven_tui.core.errors import InvalidInputError
from forven_tui.core.text import storable
from forven_tui.core.values import as_float, as_int
from forven_tui.skills.body import read_lists, tidy, with_sample_count, write_lists
from forven_tui.skills.header import FIGURE_KEYS, Entries, Header, is_null, read_header, text_of
from forven_tui.skills.rules import DEFAULT_TYPE, Skill, clamp_confidence

MAX_SKILL_BYTES = 1_000_000
MAX_HEADER_CHARACTERS = 64_000
_MAX_COUNT = 10**12

_OPENING = re.compile(r"\s*^---[ \t]*(?:\n|\Z)", re.MULTILINE)
_CLOSING = re.compile(r"^---[ \t]*(?:\n|\Z)", re.MULTILINE)


@dataclass(slots=True)
class SkillFile:
    skill: Skill
    text: str
    header: Header
    body: str


def skill_text(content: bytes) -> str:
    if len(content) > MAX_SKILL_BYTES:
        raise InvalidInputError(f"the file is over the limit of {MAX_SKILL_BYTES:,} bytes")
    try:
        return decode_text(content)
    except ValueError as error:
        raise InvalidInputError(str(error)) from error


def read_skill(name: str, text: str) -> SkillFile:
    """Raises `InvalidInputError` with the cause alone, for the caller to say which file it is."""
    header_text, body = _split(text)
    header = read_header(header_text)
    figures = header.figures
    works, fails = read_lists(body)
    skill = Skill(
        name=name,
        description=(text_of(header.top, "description") or "").strip(),
        type=text_of(figures, "type") or DEFAULT_TYPE,
        regime=text_of(figures, "regime") or None,
        confidence=_confidence(figures),
        sample_size=_count(figures, "sample_size", 0),
        version=_count(header.top, "version", 1),
        last_validated=text_of(figures, "last_validated") or None,
        change_summary=text_of(figures, "change_summary") or "",
        what_works=works,
        what_doesnt_work=fails,
        extra={
            storable(key): storable(node.value)
            for key, node in figures.items()
            if key not in FIGURE_KEYS and isinstance(node, ScalarNode) and not is_null(node)
        },
    )
    return SkillFile(skill, text, header, body)


def normalised(skill: Skill) -> Skill:
    """The skill as it reads back once written."""
    return replace(
        skill,
        description=storable(skill.description).strip(),
        type=storable(skill.type) or DEFAULT_TYPE,
        regime=storable(skill.regime or "") or None,
        confidence=clamp_confidence(skill.confidence),
        last_validated=storable(skill.last_validated or "") or None,
        change_summary=storable(skill.change_summary),
        what_works=tidy(skill.what_works),
        what_doesnt_work=tidy(skill.what_doesnt_work),
        extra={storable(key): storable(value) for key, value in skill.extra.items() if key not in FIGURE_KEYS},
    )


def write_skill(skill: Skill, over: SkillFile | None = None) -> str:
    """The file's text. Written `over` an earlier one, it keeps all of that which is not the skill itself."""
    from forven_tui.skills.header_edit import edit_header

    skill = normalised(skill)
    header = edit_header(over.header.text if over else "", _header_values(skill, over))
    body = write_lists(over.body if over else "", (skill.what_works, skill.what_doesnt_work))
    body = with_sample_count(body, skill.sample_size, add=over is None)
    text = f"---\n{header}---\n{body}"
    if read_skill(skill.name, skill_text(text.encode())).skill != skill:
        raise InvalidInputError("its layout is too unusual to rewrite without changing its meaning; simplify it")
    return text


def _header_values(skill: Skill, over: SkillFile | None) -> dict[tuple[str, ...], str | int | None]:
    before = over.skill if over else Skill("")
    figures: dict[str, str | int | None] = {
        "type": skill.type,
        "regime": skill.regime,
        "confidence": repr(skill.confidence),
        "sample_size": str(skill.sample_size),
        "last_validated": skill.last_validated,
        "change_summary": skill.change_summary or None,
    }
    figures |= dict.fromkeys(before.extra.keys() - skill.extra.keys())
    figures |= {key: value for key, value in skill.extra.items() if before.extra.get(key) != value}
    top: dict[str, str | int | None] = {"name": skill.name, "description": skill.description, "version": skill.version}
    if over and skill.description and skill.description == before.description:
        del top["description"]
    path = over.header.figures_path if over else ("metadata", "forven")
    return {(key,): value for key, value in top.items()} | {(*path, key): value for key, value in figures.items()}


def _split(text: str) -> tuple[str, str]:
    opening = _OPENING.match(text)
    if opening is None:
        raise InvalidInputError("the file does not start with a --- line" if text.strip() else "the file is empty")
    closing = _CLOSING.search(text, opening.end())
    if closing is None:
        raise InvalidInputError("the file is cut off inside its header: there is no closing --- line")
    if closing.start() > MAX_HEADER_CHARACTERS:
        raise InvalidInputError(f"the header is over the limit of {MAX_HEADER_CHARACTERS:,} characters")
    return text[opening.end() : closing.start()], text[closing.end() :]


def _confidence(figures: Entries) -> float:
    if "confidence" not in figures:
        return 0.0
    stated = text_of(figures, "confidence") or ""
    number = as_float(stated)
    if number is None or not 0 <= number <= 1:
        raise InvalidInputError(f"confidence is '{stated[:40]}', not a number from 0 to 1")
    return number + 0.0


def _count(entries: Entries, key: str, default: int) -> int:
    stated = text_of(entries, key)
    number = default if stated is None else as_int(stated)
    if number is None or not 0 <= number <= _MAX_COUNT:
        raise InvalidInputError(f"{key} is '{(stated or '')[:40]}', not a whole number")
    return number
