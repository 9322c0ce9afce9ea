"""Writing a lab's skills to a folder that coding agents load."""

import os
from contextlib import suppress
from pathlib import Path

from forven_tui.core.errors import ConflictError, InvalidInputError, NotFoundError
from forven_tui.core.files import explained, read_if_present, write_atomically
from forven_tui.core.listing import Query
from forven_tui.core.places import is_inside
from forven_tui.core.values import dump_json
from forven_tui.skills.agent_skills import (
    ExportReport,
    SkippedSkill,
    checksum,
    portable_name,
    portable_text,
    was_exported,
    with_checksums,
    without_checksums,
)
from forven_tui.skills.folders import EVIDENCE_FILE, SKILL_FILE
from forven_tui.skills.service import Skills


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
