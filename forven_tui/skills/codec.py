"""Parses a SKILL.md as people save it, and writes it so that Forven reads the same.

libyaml only composes the header. Every value is text until we convert it, so `010` never becomes 8.
"""

import codecs
import json
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import yaml
from yaml import MappingNode, Node, ScalarNode

from forven_tui.core.decoding import decode_text, with_plain_line_ends
from forven_tui.core.errors import InvalidInputError
from forven_tui.core.text import storable
from forven_tui.core.values import as_float, as_int
from forven_tui.skills.body import FAILS, WORKS, escaped, read_lists, tidy, with_sample_count, write_lists
from forven_tui.skills.files import SKILL_FILE
from forven_tui.skills.rules import DEFAULT_TYPE, FATAL_TO_FORVEN, Skill, clamp_confidence, skill_name

#: What a skill keeps under `metadata.forven`, or directly under `metadata` in the older layout.
FIGURE_KEYS = ("type", "regime", "confidence", "sample_size", "last_validated", "change_summary")

#: libyaml recurses on the C stack, so a header long enough to nest dangerously goes to the Python parser.
_LONGEST_FOR_LIBYAML = 4000
#: libyaml and the Python parser, which Forven uses, disagree on tabs, byte-order marks, tags and `|#`.
_PARSERS_DIFFER = re.compile(r"[\t\ufeff]|(?<!\w)!|[|>][-+\d]*#")
_LibyamlLoader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = frozenset(("", "~", "null", "Null", "NULL"))
_UNQUOTED_DESCRIPTION = re.compile(r"^description:[ \t]+([^\s\"|>].*(?:\n[ \t]+\S.*)*)", re.MULTILINE)

Entries = dict[str, Node]

MAX_SKILL_BYTES = 1_000_000
MAX_HEADER_CHARACTERS = 64_000
_MAX_COUNT = 10**12

_OPENING = re.compile(r"\s*^---[ \t]*(?:\n|\Z)", re.MULTILINE)
_CLOSING = re.compile(r"^---[ \t]*(?:\n|\Z)", re.MULTILINE)

_EXACT_FENCES = re.compile(r"---\n(?:.*\n)*?---\n")


@dataclass(slots=True)
class Header:
    #: Valid YAML: what the file has, or that mended.
    text: str
    #: The flaw that was mended.
    repaired: str | None
    top: Entries
    #: The keys that lead from the root to the figures.
    figures_path: tuple[str, ...]
    figures: Entries


def read_header(text: str) -> Header:
    text, repaired, root = _compose_or_repair(text)
    if not isinstance(root, MappingNode):
        raise InvalidInputError("the header is not a list of 'key: value' lines")
    top = _entries(root)
    metadata = _section(top, "metadata")
    if "forven" not in metadata and not metadata.keys().isdisjoint(FIGURE_KEYS):
        return Header(text, repaired, top, ("metadata",), metadata)
    return Header(text, repaired, top, ("metadata", "forven"), _section(metadata, "forven"))


def is_null(node: Node) -> bool:
    return isinstance(node, ScalarNode) and not node.style and node.value in _NULLS


def text_of(entries: Entries, key: str) -> str | None:
    """None where the key is missing or null."""
    node = entries.get(key)
    if node is None or is_null(node):
        return None
    if not isinstance(node, ScalarNode):
        raise InvalidInputError(f"{key} is a list or a mapping, not a single value (quote it if it is text)")
    return storable(node.value)


def _compose_or_repair(text: str) -> tuple[str, str | None, Node | None]:
    try:
        return text, None, _compose(text)
    except yaml.YAMLError as error:
        spaced = text.replace("\t", "  ")
        requoted = _UNQUOTED_DESCRIPTION.sub(_with_quotes, spaced, count=1)
        for mended, flaw in ((spaced, "the header has tabs"), (requoted, "the description needs quotes")):
            if mended != text:
                with suppress(yaml.YAMLError):
                    return mended, flaw, _compose(mended)
        raise InvalidInputError(f"the header is not valid YAML ({_cause(error)})") from error


def _compose(text: str) -> Node | None:
    in_python = len(text) > _LONGEST_FOR_LIBYAML or _PARSERS_DIFFER.search(text)
    loader = yaml.BaseLoader if in_python else _LibyamlLoader
    try:
        node: Node | None = yaml.compose(text, loader)
    except (RecursionError, ValueError, OverflowError) as error:
        raise InvalidInputError("the header is nested too deeply or holds an impossible character") from error
    return node


def _with_quotes(match: re.Match[str]) -> str:
    return f"description: {json.dumps(' '.join(match[1].split()), ensure_ascii=False)}"


def _cause(error: yaml.YAMLError) -> str:
    mark = getattr(error, "problem_mark", None)
    words = getattr(error, "problem", None) or getattr(error, "reason", "it cannot be parsed")
    # The file's lines count from 1, and the opening fence is the first.
    return f"line {mark.line + 2}: {words}" if mark else str(words)


def _entries(mapping: MappingNode) -> Entries:
    entries: Entries = {}
    for key, value in mapping.value:
        if isinstance(key, ScalarNode):
            earlier = entries.setdefault(key.value, value)
            if earlier is not value:
                raise InvalidInputError(f"{storable(key.value)} is given twice in the header; keep one")
    return entries


def _section(entries: Entries, key: str) -> Entries:
    node = entries.get(key)
    if node is None or is_null(node):
        return {}
    if not isinstance(node, MappingNode):
        raise InvalidInputError(f"{key} must hold indented 'key: value' lines")
    return _entries(node)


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


class ForvenView(NamedTuple):
    sees_it: bool
    warning: str | None


def forven_view(file: SkillFile, file_name: str, content: bytes) -> ForvenView:
    """Where Forven's own, stricter reader would see the file differently from us."""
    if cause := _skipped_because(file, file_name, content):
        return ForvenView(False, f"Forven skips this skill: {cause}.")
    if cause := _fatal_because(file, content):
        return ForvenView(True, f"{FATAL_TO_FORVEN} while {cause}.")
    date = file.header.figures.get("last_validated")
    if date is not None and not getattr(date, "style", None) and not is_null(date):
        return ForvenView(True, "Forven's consolidation fails while last_validated has no quotes.")
    return ForvenView(True, _misreading(file))


def _skipped_because(file: SkillFile, file_name: str, content: bytes) -> str | None:
    name = file.skill.name
    if name != skill_name(name):
        return "its folder's name must be lower-case letters, digits and single hyphens"
    if file_name != SKILL_FILE:
        return f"the file must be named {SKILL_FILE}"
    if content.startswith(codecs.BOM_UTF8):
        return "the file starts with a byte-order mark"
    if not _EXACT_FENCES.match(file.text):
        return "the header must stand first, between two whole lines of exactly ---"
    return file.header.repaired


def _fatal_because(file: SkillFile, content: bytes) -> str | None:
    figures = file.header.figures
    if with_plain_line_ends(content.decode(errors="replace")) != file.text:
        return "this file is not UTF-8"
    if "regime" in figures and is_null(figures["regime"]):
        return "regime has no value; remove that line"
    samples = figures.get("sample_size")
    if samples is not None and (is_null(samples) or (getattr(samples, "style", None) and not samples.value.isdigit())):
        return "sample_size is not written as a whole number"
    return None


def _misreading(file: SkillFile) -> str | None:
    for title, ours in ((WORKS, file.skill.what_works), (FAILS, file.skill.what_doesnt_work)):
        found = re.search(rf"^## {title}\n((?:- .*\n?)*)", file.body, re.MULTILINE)
        theirs = tidy([line.lstrip("- ") for line in found[1].split("\n")] if found else [])
        if theirs == tuple(map(escaped, ours)):
            continue
        if len(theirs) != len(ours):
            return (
                f"Forven reads {len(theirs)} of the {len(ours)} bullets under {title}: it needs that exact heading, "
                "then one-line '- ' bullets with no blank line."
            )
        meant, read = next(pair for pair in zip(ours, theirs, strict=True) if escaped(pair[0]) != pair[1])
        return f"Forven reads '{meant[:60]}' as '{read[:60]}'."
    return None
