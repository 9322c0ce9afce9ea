"""Writes skills to a folder in the shape of the Agent Skills specification, which any coding agent can load."""

import hashlib
import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from forven_tui.core.errors import ConflictError, InvalidInputError, NotFoundError
from forven_tui.core.files import explained, read_if_present, write_atomically
from forven_tui.core.listing import Query
from forven_tui.core.places import is_inside
from forven_tui.core.text import counted, one_line, printable
from forven_tui.core.values import dump_json
from forven_tui.skills.files import EVIDENCE_FILE, SKILL_FILE
from forven_tui.skills.rules import Skill, skill_name
from forven_tui.skills.service import Skills

MAX_DESCRIPTION_LENGTH = 1024

_MARK = '  exported_by: "forven-tui"'
_CHECKSUMS = re.compile(r'^  checksums: "(\w+) (\w+)"\n', re.MULTILINE)
_HEADER = re.compile(r"\A.*?^---[ \t]*\n.*?^---[ \t]*$\n?", re.DOTALL | re.MULTILINE)
# YAML takes neither of these two code points raw, and the reference reader ends the header at any three dashes.
_TO_ESCAPE = re.compile("[\ufffe\uffff]|(?<=--)-")


class SkippedSkill(NamedTuple):
    name: str
    reason: str


class ExportReport(NamedTuple):
    folder: str
    exported: tuple[str, ...]
    skipped: tuple[SkippedSkill, ...]
    #: Earlier exports that this one did not renew. They are left in place.
    stale: tuple[str, ...]


def portable_name(name: str) -> str:
    """Forven's rule can leave a hyphen where it cuts a long name, which the specification forbids."""
    return skill_name(name).rstrip("-")


def portable_text(skill: Skill, original: str) -> str:
    """A flat header of strings, the skill's standing in words, then the original's whole body."""
    metadata = {
        "type": skill.type,
        "regime": skill.regime,
        "confidence": skill.confidence,
        "sample_size": skill.sample_size,
        "version": skill.version,
        "last_validated": skill.last_validated,
    }
    header = [
        f"name: {_quoted(portable_name(skill.name))}",
        f"description: {_quoted(_description(skill))}",
        "metadata:",
        *(f"  {key}: {_quoted(str(value))}" for key, value in metadata.items() if value not in (None, "")),
        _MARK,
    ]
    body = _HEADER.sub("", printable(original), count=1).strip()
    parts = (one_line(skill.description), _standing(skill), body)
    return "\n".join(["---", *header, "---", "", "\n\n".join(filter(None, parts)), ""])


def was_exported(text: str) -> bool:
    return _MARK in text.splitlines()


def with_checksums(text: str, evidence: str) -> str:
    """They let a later export tell its own files from those that somebody has edited."""
    return text.replace(f"{_MARK}\n", f'{_MARK}\n  checksums: "{checksum(text)} {checksum(evidence)}"\n', 1)


def without_checksums(text: str) -> tuple[str, tuple[str, ...]]:
    found = _CHECKSUMS.search(text)
    return _CHECKSUMS.sub("", text, count=1), found.groups() if found else ()


def checksum(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:16]


def _description(skill: Skill) -> str:
    """Agents choose a skill by its description alone, so it also says when to use it."""
    market = f" for a {one_line(skill.regime)[:40]} market" if skill.regime else ""
    use = f"Use when designing or reviewing a trading strategy{market}."
    what, room = one_line(skill.description), MAX_DESCRIPTION_LENGTH - len(use) - 1
    return f"{what if len(what) <= room else what[: room - 1] + '…'} {use}".strip()


def _standing(skill: Skill) -> str:
    contested = " Its evidence is contested." if skill.contested else ""
    return (
        f"Confidence {skill.confidence:g} out of 1, from {counted(skill.sample_size, 'sample')}.{contested} "
        f"A strategy that relies on this skill cites it as `{one_line(skill.name)}`."
    )


def _quoted(text: str) -> str:
    """A JSON string is a YAML string, and one whose type no reader guesses."""
    return _TO_ESCAPE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(one_line(text), ensure_ascii=False))


def export_skills(skills: Skills, guarded: Path, folder: Path, query: Query, limit: int | None = None) -> ExportReport:
    """Write the matching skills, never inside `guarded`. Only an earlier export that nobody edited is replaced."""
    _refuse_the_labs_own(guarded, folder)
    skills.refresh()
    names = [row.name for row in skills.brief.rows(query, limit)]
    exported: dict[str, None] = {}
    skipped = []
    with explained(folder, "written"):
        folder.mkdir(parents=True, exist_ok=True)
        for name in names:
            try:
                if portable_name(name) in exported:
                    raise ConflictError(f"Another skill was exported as {portable_name(name)}.")
                _export(skills, guarded, name, folder)
            except (ConflictError, InvalidInputError, NotFoundError) as error:
                skipped.append(SkippedSkill(name, str(error)))
            else:
                exported[portable_name(name)] = None
        wanted = set(map(portable_name, names))
        stale = [path.name for path in folder.iterdir() if path.name not in wanted and _is_ours(path)]
    return ExportReport(str(folder), tuple(exported), tuple(skipped), tuple(sorted(stale)))


def _export(skills: Skills, guarded: Path, name: str, folder: Path) -> None:
    detail = skills.detail(name)
    if detail.skill is None:
        raise InvalidInputError(f"It cannot be read: {detail.row.problem}")
    if not portable_name(name):
        raise InvalidInputError("Its name has no letter or digit that the specification allows.")
    target = folder / portable_name(name)
    _refuse_the_labs_own(guarded, target)
    if os.path.lexists(target) and not _is_ours(target) and (not target.is_dir() or any(target.iterdir())):
        raise ConflictError(f"{target} exists and is not an earlier export.")
    original, _ = skills.text(name)
    text, evidence = portable_text(detail.skill, original), dump_json(detail.evidence, indent=2) + "\n"
    _refuse_edits(target, text, evidence)
    _write(target / SKILL_FILE, with_checksums(text, evidence))
    _write(target / EVIDENCE_FILE, evidence)


def _refuse_edits(target: Path, text: str, evidence: str) -> None:
    old_text, stated = without_checksums(_read(target / SKILL_FILE))
    for name, old, new in ((SKILL_FILE, old_text, text), (EVIDENCE_FILE, _read(target / EVIDENCE_FILE), evidence)):
        if old not in ("", new) and checksum(old) not in stated:
            what = "was edited" if stated else "may have been edited (it has no checksum)"
            raise ConflictError(f"{target / name} {what} since it was exported. Move {target} away to export it anew.")


def _read(path: Path) -> str:
    return (read_if_present(path) or b"").decode(errors="surrogateescape")


def _refuse_the_labs_own(guarded: Path, path: Path) -> None:
    if is_inside(path, guarded):
        raise InvalidInputError(f"{path} belongs to the lab itself. Export to a folder outside {guarded}.")


def _is_ours(target: Path) -> bool:
    with suppress(OSError):
        return was_exported((target / SKILL_FILE).read_text("utf-8", "replace"))
    return False


def _write(path: Path, text: str) -> None:
    """An unchanged file is left alone, since agents reload the skills that they see change."""
    if read_if_present(path) != text.encode():
        write_atomically(path, text.encode(), private=False)
