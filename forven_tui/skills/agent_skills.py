"""Skills in the shape of the Agent Skills specification, which any coding agent can load."""

import hashlib
import json
import re
from typing import NamedTuple

from forven_tui.core.text import counted, one_line, printable
from forven_tui.skills.rules import Skill, skill_name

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
