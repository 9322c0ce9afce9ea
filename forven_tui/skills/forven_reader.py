"""Where Forven's own, stricter reader would see a SKILL.md differently from us."""

import codecs
import re
from typing import NamedTuple

from forven_tui.core.decoding import with_plain_line_ends
from forven_tui.skills.body import FAILS, WORKS, escaped, tidy
from forven_tui.skills.codec import SkillFile
from forven_tui.skills.folders import SKILL_FILE
from forven_tui.skills.header import is_null
from forven_tui.skills.rules import skill_name

_EXACT_FENCES = re.compile(r"---\n(?:.*\n)*?---\n")


class ForvenView(NamedTuple):
    sees_it: bool
    warning: str | None


def forven_view(file: SkillFile, file_name: str, content: bytes) -> ForvenView:
    if cause := _skipped_because(file, file_name, content):
        return ForvenView(False, f"Forven skips this skill: {cause}.")
    if cause := _fatal_because(file, content):
        return ForvenView(True, f"Forven fails to list any skill while {cause}.")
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
