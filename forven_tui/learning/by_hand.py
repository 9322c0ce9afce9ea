"""Skills and hypotheses that an operator writes. They start with no evidence, and never replace another."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from forven_tui.core.errors import ConflictError, InvalidInputError
from forven_tui.core.permissions import Actor, actor_text
from forven_tui.core.stages import REGIMES, parse_regime
from forven_tui.core.store import Transaction
from forven_tui.core.text import one_line, storable
from forven_tui.hypotheses.rules import WRITTEN_BY, Hypothesis
from forven_tui.hypotheses.store import HypothesisWriter
from forven_tui.learning import store
from forven_tui.learning.findings import unaccented
from forven_tui.learning.rules import NO_EVIDENCE, WrittenText
from forven_tui.skills.files import ARCHIVE, names_in, original_name
from forven_tui.skills.rules import MAX_NAME_LENGTH, SKILL_TYPES, Skill, skill_name
from forven_tui.skills.writer import SkillWriter

_LONGEST_TEXT = 10_000


@dataclass(frozen=True)
class NewSkill:
    """As it was typed. An empty type or regime is read from the name."""

    name: str
    description: str
    type: str = ""
    regime: str = ""
    what_works: tuple[str, ...] = ()
    what_doesnt_work: tuple[str, ...] = ()


class AddedSkill(NamedTuple):
    name: str
    confidence: float
    sample_size: int
    summary: str


class AddedHypothesis(NamedTuple):
    id: str
    pattern: str
    #: The skill that it became at once, since the lab's runs had settled it already.
    skill_name: str | None
    summary: str


def parse_name(text: str) -> str:
    """Nothing but punctuation and accents may be lost on the way to a folder's name."""
    plain = unaccented(text.strip())
    if not skill_name(plain) or any(each.isalnum() and not each.isascii() for each in plain):
        raise InvalidInputError("A skill's name needs Latin letters or digits, such as failure-rsi-1h.")
    if len(plain) > MAX_NAME_LENGTH:
        raise InvalidInputError(f"A skill's name takes at most {MAX_NAME_LENGTH} characters.")
    return skill_name(plain)


def parse_type(text: str) -> str:
    if (kind := text.strip().lower()) not in ("", *SKILL_TYPES):
        raise InvalidInputError(f"{text[:40]!r} is not a type of skill. Use {', '.join(SKILL_TYPES)}.")
    return kind


def parse_pattern(text: str) -> str:
    """One that begins as the lab's own do is spelled as they are, so that learning finds it."""
    pattern = one_line(text)
    if not skill_name(pattern) or len(pattern) > MAX_NAME_LENGTH:
        raise InvalidInputError(
            f"A pattern names a future skill: it needs a Latin letter or a digit, and at most {MAX_NAME_LENGTH} "
            "characters."
        )
    name = skill_name(unaccented(pattern))
    return name if name.partition("-")[0] in SKILL_TYPES else pattern


def write_skill(transaction: Transaction, new: NewSkill, actor: Actor) -> Skill:
    name, skills = parse_name(new.name), SkillWriter(transaction)
    named_regime = next((each for each in REGIMES if name.startswith(skill_name(f"regime {each}"))), None)
    skill = Skill(
        name,
        description=_text(new.description, "A skill needs a description"),
        type=parse_type(new.type) or next((each for each in name.split("-") if each in SKILL_TYPES), Skill.type),
        regime=parse_regime(new.regime) if new.regime.strip() else named_regime,
        confidence=NO_EVIDENCE + skills.outcome_sum(name),
        what_works=new.what_works,
        what_doesnt_work=new.what_doesnt_work,
    )
    _refuse_namesake(transaction, name)
    # The score of a skill whose folder was deleted would make this one's look as if it had been set by hand.
    if (tracked := store.tracked_pattern(transaction.db, name)) and tracked.score:
        store.save_tracked(transaction.db, replace(tracked, score=None, written=WrittenText()))
    return skills.save(skill, "Written by hand.", actor)


def write_hypothesis(transaction: Transaction, pattern: str, observation: str, actor: Actor) -> Hypothesis:
    hypotheses = HypothesisWriter(transaction)
    hypothesis = Hypothesis(
        hypotheses.new_id(),
        parse_pattern(pattern),
        _text(observation, "A hypothesis needs an observation"),
        created_at=transaction.now,
        extra={WRITTEN_BY: actor_text(actor)},
    )
    _refuse_namesake(transaction, hypothesis.skill_name)
    if twin := hypotheses.named(hypothesis.skill_name):
        raise ConflictError(f"{twin.id} is about {twin.pattern} already. Nothing was added.")
    hypotheses.write(hypothesis)
    return hypothesis


def _text(typed: str, need: str) -> str:
    if not 0 < len(text := storable(typed).strip()) <= _LONGEST_TEXT:
        raise InvalidInputError(f"{need} of 1 to {_LONGEST_TEXT:,} characters.")
    return text


def _refuse_namesake(transaction: Transaction, name: str) -> None:
    root = transaction.store.skills_folder
    for folder in names_in(root):
        if not folder.startswith(("_", ".")) and skill_name(folder) == name:
            raise ConflictError(f"There is a skill named {folder} already. Edit that, or choose another name.")
    for folder in names_in(root / ARCHIVE):
        if skill_name(original_name(folder)) == name:
            raise ConflictError(f"The archive has a skill named {folder}. Restore that, or choose another name.")
