"""Counts runs again in a skill whose file was reverted to an earlier version, by replaying its history.

Its figures and lines from runs are then those of an earlier count. Taken for a person's, they would stay for good.
"""

import re
from dataclasses import replace
from itertools import pairwise

from forven_tui.core.database import Database
from forven_tui.learning.rules import WrittenText
from forven_tui.skills import history_store as history
from forven_tui.skills.codec import read_skill
from forven_tui.skills.rules import DECIMALS, Skill

#: How the summary begins of each version that scored a skill from its runs.
_COUNTS = ("Promoted", "Counted runs", "Recounted", "Scored again", "Re-aged")
_DESCRIBES_RUNS = re.compile(r" in [\d,]+ of [\d,]+ ")


def was_reverted(database: Database, name: str) -> bool:
    """Whether an earlier version came back since its runs were last counted."""
    return history.last_with_summary(database, name, (history.REVERTED,)) > history.last_with_summary(
        database, name, _COUNTS
    )


def as_last_counted(database: Database, skill: Skill, written: WrittenText) -> tuple[Skill, WrittenText]:
    """With the figures that its runs last gave it, and without the lines of earlier counts. The rest stays put back."""
    if not was_reverted(database, skill.name):
        return skill, written
    past = [(each, read_skill(skill.name, each.text).skill) for each in history.texts(database, skill.name)]
    #: For each version, how far counts had moved its confidence and its samples.
    moved = {past[0][0].version: (0.0, 0)}
    here = counted = (0.0, 0)
    # A skill's first description is learning's, unless a person had written its hypothesis.
    first, promoted = past[0]
    is_generated = first.author != history.EDITOR and _DESCRIBES_RUNS.search(promoted.description)
    outdated = {promoted.description} if is_generated else set()
    for (_, before), (version, after) in pairwise(past):
        if version.author == history.EDITOR:
            if version.summary.startswith(history.REVERTED) or after.version > before.version:
                here = moved.get(after.version, here)
        elif version.summary.startswith(_COUNTS):
            confidence, samples = after.confidence - before.confidence, after.sample_size - before.sample_size
            here = counted = (here[0] + confidence, here[1] + samples)
            outdated |= (_lines(before) - _lines(after)) | ({after.description} - {before.description})
        moved[version.version] = here
    outdated -= {written.description, *written.works.values(), *written.fails.values()}
    skill = replace(
        skill,
        confidence=round(skill.confidence + counted[0] - here[0], DECIMALS),
        sample_size=skill.sample_size + counted[1] - here[1],
        description="" if skill.description in outdated else skill.description,
        what_works=tuple(line for line in skill.what_works if line not in outdated),
        what_doesnt_work=tuple(line for line in skill.what_doesnt_work if line not in outdated),
    )
    # A line that went with the newer version was not deleted by hand, so its topic is written again.
    kept = _lines(skill) | {""}
    works, fails = (
        {topic: line for topic, line in each.items() if line in kept} for each in (written.works, written.fails)
    )
    return skill, replace(written, works=works, fails=fails)


def _lines(skill: Skill) -> set[str]:
    return {skill.description, *skill.what_works, *skill.what_doesnt_work}
