"""Changes a skill in a standalone lab: its file, its history, its outcomes and the index, in one transaction."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from itertools import count
from pathlib import Path
from typing import Any

from forven_tui.core.database import Database
from forven_tui.core.errors import ConflictError, InvalidInputError, NotFoundError
from forven_tui.core.journal import SET_ASIDE
from forven_tui.core.permissions import Actor
from forven_tui.core.store import Transaction
from forven_tui.skills import history_store as history
from forven_tui.skills import index_store as index
from forven_tui.skills import outcome_store as outcomes
from forven_tui.skills.codec import SkillFile, normalised, read_skill, skill_text, write_skill
from forven_tui.skills.files import (
    COPY_MARK,
    EVIDENCE_FILE,
    SKILL_FILE,
    UNSETTLED,
    archived_folder,
    copy_name,
    is_skill_folder,
    original_name,
    read_evidence,
    stat_skill,
    write_evidence,
)
from forven_tui.skills.models import IndexedSkill, SkillHistory
from forven_tui.skills.rules import DECIMALS, Evidence, Outcome, Skill, clamp_confidence, skill_name


class SkillWriter:
    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._root = tx.store.skills_folder

    def read(self, name: str) -> Skill | None:
        """What the next write goes on from: its file, with the changes that an edited old copy missed."""
        if (found := self._adopt(name)) is None:
            return None
        file, version = found
        return replace(_merge_old_copy(self._tx.db, file.skill) or file.skill, version=version)

    def revision(self, name: str) -> str | None:
        if not self._is_name(name) or (content := self._tx.files.read(path := self._path(name))) is None:
            return None
        return index.revision_of(path.name, content)

    def evidence(self, name: str) -> list[Evidence]:
        """Empty where the file is missing or broken. A broken one is set aside by the next save."""
        try:
            return read_evidence(self._tx.files.read(self._folder(name) / EVIDENCE_FILE))
        except InvalidInputError:
            return []

    def is_archived(self, name: str) -> bool:
        return self._exists(archived_folder(name))

    def newest_archived(self, name: str) -> str | None:
        last = self._last_copy(name)
        return copy_name(name, last) if last else None

    def save(self, skill: Skill, summary: str, author: str, *, evidence: Sequence[Evidence] | None = None) -> Skill:
        """Write the next version, and return it as stored."""
        over = self._open(skill.name)
        if over is None and not (skill.name and skill.name == skill_name(skill.name)):
            raise InvalidInputError(f"'{skill.name}' cannot name a skill: use lower-case letters, digits and hyphens.")
        skill = self._write(skill, over, summary, author)
        if evidence is not None or over is None:
            self._write_evidence(skill.name, self.evidence(skill.name) if evidence is None else evidence)
        return skill

    def save_text(self, name: str, text: str, author: str) -> Skill:
        """Take a person's whole text as the next version. It may mend a file that could not be read."""
        try:
            edited = read_skill(name, skill_text(text.encode(errors="replace")))
        except InvalidInputError as error:
            raise InvalidInputError(f"{name} was not saved: {error}.") from error
        path = self._path(name)
        if (content := self._tx.files.read(path)) is not None:
            index.adopt(self._tx, [index.parse(name, path.name, content)[0]])
        return self._write(
            _merge_old_copy(self._tx.db, edited.skill) or edited.skill, edited, "Edited by hand.", author
        )

    def record_outcome(
        self, name: str, strategy_id: str, outcome: str, delta: float, triggered_by: str, notes: str = ""
    ) -> Outcome | None:
        """None if there is no such skill, or this was recorded before."""
        if outcomes.is_recorded(self._tx.db, name, strategy_id, triggered_by) or (skill := self.read(name)) is None:
            return None
        before, after = skill.confidence, clamp_confidence(skill.confidence + delta)
        change = round(after - before, DECIMALS) + 0.0
        event = Outcome(0, name, strategy_id, outcome, change, before, after, triggered_by, notes, None, self._tx.now)
        self.save(replace(skill, confidence=after), f"Outcome: {event.story} ({change:+g}).", "skill_outcomes")
        return outcomes.add(self._tx.db, event)

    def outcome_sum(self, name: str) -> float:
        return outcomes.outcome_totals(self._tx.db, name)[0]

    def archive(self, name: str, reason: str, author: str) -> str:
        """Return its name in the archive, which never replaces a namesake."""
        if self.revision(name) is None:
            raise NotFoundError(f"No skill '{name}'.")
        target = copy_name(name, self._last_copy(name) + 1)
        self._note(name, f"Archived: {reason}.", author)
        self._move(name, archived_folder(target))
        return target

    def restore(self, archived_name: str, author: str) -> str:
        """Return the skill's name."""
        if not self._is_name(archived_name) or not self.is_archived(archived_name):
            raise NotFoundError(f"No archived skill '{archived_name}'.")
        name = original_name(archived_name)
        if self._exists(name):
            raise ConflictError(f"A skill named {name} is in use. Archive that one first; nothing was changed.")
        self._move(archived_folder(archived_name), name)
        self._note(name, "Restored from the archive.", author, as_it_is=True)
        return name

    def _last_copy(self, name: str) -> int:
        """The highest number among its archived copies, or 0. Restoring leaves gaps, which the index sees across."""
        prefix = archived_folder(name + COPY_MARK)
        numbered = IndexedSkill.folder.between(prefix, f"{prefix}:")
        indexed = IndexedSkill.select(IndexedSkill.folder).where(numbered).scalars(self._tx.db)
        numbers = [int(number) for folder in indexed if (number := folder.removeprefix(prefix)).isdecimal()]
        last = max((number for number in numbers if self.is_archived(copy_name(name, number))), default=0)
        while self.is_archived(copy_name(name, last + 1)):
            last += 1
        return last

    def _adopt(self, name: str) -> tuple[SkillFile, int] | None:
        """The file and its true version, a person's edit having become one."""
        if not self._is_name(name) or (content := self._tx.files.read(path := self._path(name))) is None:
            return None
        reading, file = index.parse(name, path.name, content)
        if file is None:
            raise InvalidInputError(f"{path} cannot be read: {reading.problem}. Mend it first; nothing was changed.")
        index.adopt(self._tx, [reading])
        if (
            IndexedSkill.select(IndexedSkill.digest).where(IndexedSkill.folder == name).scalar(self._tx.db)
            != reading.digest
        ):
            index.put(self._tx, [(reading, UNSETTLED)])
        return file, (reading.skill or file.skill).version

    def _open(self, name: str, *, as_it_is: bool = False) -> SkillFile | None:
        """The file to write over. An edited old copy first gets back what it missed, in a version of its own."""
        if (found := self._adopt(name)) is None:
            return None
        file, _ = found
        if as_it_is or (merged := _merge_old_copy(self._tx.db, file.skill)) is None:
            return file
        summary = f"Brought back the changes since version {file.skill.version}, from which the last edit was made."
        self._write(merged, file, summary, Actor.SYSTEM)
        return self._open(name, as_it_is=True)

    def _write(self, skill: Skill, over: SkillFile | None, summary: str, author: str) -> Skill:
        parent = history.latest(self._tx.db, skill.name)
        skill = normalised(replace(skill, version=parent.version + 1 if parent else 1, change_summary=summary))
        try:
            text = write_skill(skill, over)
        except InvalidInputError as error:
            raise InvalidInputError(f"{skill.name} was not changed: {error}.") from error
        path = self._path(skill.name)
        self._tx.files.write(path, text.encode())
        row = history.version_row(skill, text, parent, summary, author, self._tx.now)
        SkillHistory.insert(row).execute(self._tx.db)
        index.put(self._tx, [(index.parse(skill.name, path.name, text.encode())[0], UNSETTLED)])
        return skill

    def _write_evidence(self, name: str, entries: Sequence[Evidence]) -> None:
        files, path = self._tx.files, self._folder(name) / EVIDENCE_FILE
        try:
            read_evidence(present := files.read(path))
        except InvalidInputError:
            places = (path.with_name(f"{path.name}{SET_ASIDE}{number}") for number in count(1))
            files.write(next(place for place in places if files.read(place) is None), present)
        files.write(path, write_evidence(entries))

    def _note(self, name: str, summary: str, author: str, *, as_it_is: bool = False) -> None:
        """A version that says what happened. A file that cannot be read is moved as it is."""
        try:
            if file := self._open(name, as_it_is=as_it_is):
                self._write(file.skill, file, summary, author)
        except InvalidInputError:
            return

    def _move(self, folder: str, target: str) -> None:
        file_name = self._path(folder).name
        self._tx.files.move(self._root / folder, self._root / target)
        IndexedSkill.delete().where(IndexedSkill.folder == folder).execute(self._tx.db)
        if (content := self._tx.files.read(self._root / target / file_name)) is not None:
            index.put(self._tx, [(index.parse(target, file_name, content)[0], UNSETTLED)])

    def _exists(self, folder: str) -> bool:
        place = self._tx.files.on_disk(self._root / folder)
        return (place is not None and os.path.lexists(place)) or self._tx.files.read(self._path(folder)) is not None

    def _path(self, folder: str) -> Path:
        place = self._tx.files.on_disk(self._root / folder)
        found = stat_skill(str(place)) if place else None
        return self._root / folder / (os.path.basename(found.path) if found else SKILL_FILE)

    def _folder(self, name: str) -> Path:
        if not self._is_name(name):
            raise NotFoundError(f"No skill '{name}'.")
        return self._root / name

    @staticmethod
    def _is_name(name: str) -> bool:
        return is_skill_folder(name) and 0 < len(name.encode()) < 250 and not {"/", "\0"} & set(name)


def _merge_old_copy(database: Database, saved: Skill) -> Skill | None:
    """A three-way merge for a file saved from an old copy, as by an editor that stayed open. None for any other."""
    if (since := history.written_since(database, saved.name, saved.version)) is None:
        return None
    first, last = since
    if history.last_with_summary(database, saved.name, (history.REVERTED,)) > last:
        return None
    kept = [history.latest(database, saved.name, up_to=version) for version in (first - 1, last)]
    try:
        base, latest = (read_skill(saved.name, each.text if each else "").skill for each in kept)
    except InvalidInputError:
        return None
    # A namesake from elsewhere was never a copy of this one.
    if (base.version, base.change_summary) != (saved.version, saved.change_summary):
        return None
    names = (field.name for field in fields(Skill))
    return Skill(**{name: _merged(*(getattr(each, name) for each in (base, saved, latest))) for name in names})


def _merged(base: Any, saved: Any, latest: Any) -> Any:
    if saved == base:
        return latest
    if isinstance(saved, tuple):
        kept = [line for line in saved if line in latest or line not in base]
        return (*kept, *(line for line in latest if line not in base and line not in saved))
    if isinstance(saved, Mapping):
        merged = {key: _merged(base.get(key), saved.get(key), latest.get(key)) for key in {**saved, **latest}}
        return {key: value for key, value in merged.items() if value is not None}
    return saved
