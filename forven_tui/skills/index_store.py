"""The index of SKILL.md files. In a standalone lab, recording a person's edit also makes it a version."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from forven_tui.core.errors import InvalidInputError, NotFoundError
from forven_tui.core.files import digest, explained
from forven_tui.core.store import Store, Transaction
from forven_tui.skills import history_store as history
from forven_tui.skills.codec import MAX_SKILL_BYTES, ForvenView, SkillFile, forven_view, read_skill, skill_text
from forven_tui.skills.files import ARCHIVE, FileStat, read_up_to, skill_folders, stat_skill, was_touched_within
from forven_tui.skills.history_store import EDITOR, REVERTED
from forven_tui.skills.models import IndexedSkill as Indexed
from forven_tui.skills.models import SkillHistory
from forven_tui.skills.rules import Skill
from forven_tui.skills.store import FileIndex

_UNREADABLE_RANK = 1.0
_UNSEEN = ForvenView(False, None)
_FIGURES = ("type", "regime", "confidence", "sample_size", "version", "last_validated", "periods")
#: Some editors move the old file away before they write the new one.
_REPLACING_SECONDS = 0.25


@dataclass(slots=True)
class SkillReading:
    folder: str
    digest: str
    skill: Skill | None = None
    text: str = ""
    problem: str | None = None
    view: ForvenView = _UNSEEN

    @property
    def name(self) -> str:
        return self.folder.rpartition("/")[2]

    @property
    def archived(self) -> bool:
        return self.folder.startswith(f"{ARCHIVE}/")


def revision_of(file_name: str, content: bytes) -> str:
    """The name is part of it, since renaming the file changes what Forven sees."""
    return digest(content + file_name.encode())


def parse(folder: str, file_name: str, content: bytes) -> tuple[SkillReading, SkillFile | None]:
    reading = SkillReading(folder, revision_of(file_name, content))
    try:
        file = read_skill(reading.name, skill_text(content))
    except InvalidInputError as error:
        reading.problem = str(error)
        return reading, None
    reading.skill, reading.text, reading.view = file.skill, file.text, forven_view(file, file_name, content)
    return reading, file


def text_and_revision(store: Store, name: str) -> tuple[str, str]:
    found = stat_skill(f"{store.skills_folder}/{name}")
    if found is None:
        raise NotFoundError(f"No skill '{name}'.")
    with explained(Path(found.path), "read"):
        content = read_up_to(found.path, MAX_SKILL_BYTES)
    try:
        return skill_text(content), revision_of(os.path.basename(found.path), content)
    except InvalidInputError as error:
        raise InvalidInputError(f"{found.path} cannot be opened as text: {error}.") from error


class SkillFiles:
    """Implements `sweep.Files`, keyed by folder."""

    index = FileIndex(Indexed)

    def __init__(self, store: Store) -> None:
        self._root = store.skills_folder
        self._prefix = f"{store.skills_folder}/"

    def keys(self) -> Iterator[str]:
        return skill_folders(self._root)

    def stat_file(self, key: str) -> FileStat | None:
        return stat_skill(self._prefix + key)

    def may_return(self, key: str) -> bool:
        return was_touched_within(self._prefix + key, _REPLACING_SECONDS)

    def read(self, key: str, found: FileStat) -> SkillReading:
        try:
            content = read_up_to(found.path, MAX_SKILL_BYTES)
        except OSError as error:
            return SkillReading(key, f"errno {error.errno}", problem=f"the file cannot be read: {error.strerror}")
        return parse(key, found.path.rpartition("/")[2], content)[0]

    def record(self, tx: Transaction, readings: Sequence[tuple[SkillReading, str]]) -> None:
        if not tx.store.attached:
            adopt(tx, [reading for reading, _ in readings if not reading.archived])
        put(tx, readings)


def adopt(tx: Transaction, readings: Sequence[SkillReading]) -> None:
    """Make each text that history lacks a version, leaving the file alone, and give each skill its true version."""
    rows, now = [], tx.now
    with_history = history.those_with_versions(tx.db, [reading.name for reading in readings])
    for reading in readings:
        if (skill := reading.skill) is None:
            continue
        parent = history.latest(tx.db, skill.name) if skill.name in with_history else None
        if parent is None:
            summary = skill.change_summary or "Found in the skills folder."
            rows.append(history.version_row(skill, reading.text, None, summary, EDITOR, now))
        elif parent.text == reading.text:
            reading.skill = replace(skill, version=parent.version)
        else:
            reading.skill = replace(skill, version=max(skill.version, parent.version + 1))
            earlier = history.version_reverted_to(tx.db, skill, reading.text)
            summary = f"{REVERTED} {earlier}." if earlier else "Edited by hand."
            rows.append(history.version_row(reading.skill, reading.text, parent, summary, EDITOR, now))
    tx.db.bulk_insert(SkillHistory, rows)


def put(tx: Transaction, readings: Sequence[tuple[SkillReading, str]]) -> None:
    tx.db.bulk_insert(Indexed, (_row(reading, signature) for reading, signature in readings), "REPLACE")


def _row(reading: SkillReading, signature: str) -> dict[str, Any]:
    name, readable = reading.name, reading.skill is not None
    skill = reading.skill or Skill(name)
    words = "\n".join((name, skill.description, *skill.what_works, *skill.what_doesnt_work)) if readable else name
    return {
        "folder": reading.folder,
        "name": name,
        "archived": reading.archived,
        "signature": signature,
        "digest": reading.digest,
        "problem": reading.problem,
        "forven_sees": reading.view.sees_it,
        "warning": reading.view.warning,
        "rank": -skill.confidence if readable else _UNREADABLE_RANK,
        **{figure: getattr(skill, figure) if readable else None for figure in _FIGURES},
        "contested": skill.contested,
        "description": skill.description,
        "words": words.casefold(),
        "rest": [skill.change_summary, skill.what_works, skill.what_doesnt_work, skill.extra],
    }
