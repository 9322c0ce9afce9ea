"""A lesson's record and checks, how evidence moves its confidence, and how its words are split for search."""

import re
import unicodedata
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self

from forven_tui.core.errors import InvalidInputError
from forven_tui.core.text import storable
from forven_tui.core.values import MAX_INTEGER
from forven_tui.memory.rules import clean_text

DEFAULT_CONFIDENCE = 0.5
LONGEST_PATTERN = 1_000
LONGEST_TEXT = 20_000

# Thai, Lao, Hangul, kana and Han, whose words are not set apart by spaces or carry their particles.
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff]")
_WORD = re.compile(r"[^\W_]+")


@dataclass(frozen=True, slots=True)
class LessonContent:
    """The part of a lesson that its author gives."""

    situation_pattern: str
    lesson_text: str
    confidence: float = DEFAULT_CONFIDENCE
    #: The ids of the brain's decisions that taught it.
    evidence_decisions: tuple[int, ...] = ()

    def checked(self) -> Self:
        """This content tidied for storing, or an error that names what is wrong with it."""
        if not 0 <= self.confidence <= 1:
            raise InvalidInputError(f"Confidence must be from 0 to 1, not {self.confidence}.")
        if any(not 0 < decision <= MAX_INTEGER for decision in self.evidence_decisions):
            raise InvalidInputError("A decision's id is a whole number, from 1 up.")
        return replace(
            self,
            situation_pattern=_checked_text(self.situation_pattern, "situation", LONGEST_PATTERN),
            lesson_text=_checked_text(self.lesson_text, "lesson's text", LONGEST_TEXT),
            evidence_decisions=tuple(dict.fromkeys(self.evidence_decisions)),
        )

    def strengthened(self, decisions: tuple[int, ...], step: float) -> Self:
        """Seen once more: confidence closes `step` of its distance to 1, and the words stay."""
        return replace(
            self,
            confidence=round(self.confidence + step * (1 - self.confidence), 4),
            evidence_decisions=tuple(dict.fromkeys(self.evidence_decisions + decisions)),
        )

    def without(self, decision: int, step: float) -> Self:
        """As if that decision had not strengthened it. A step of 1 leaves no trace of what was before."""
        before = (self.confidence - step) / (1 - step) if step < 1 else self.confidence
        others = tuple(each for each in self.evidence_decisions if each != decision)
        return replace(self, confidence=round(max(0.0, before), 4), evidence_decisions=others)


@dataclass(frozen=True, slots=True, kw_only=True)
class Lesson:
    id: int
    situation_pattern: str
    lesson_text: str
    confidence: float
    evidence_decisions: tuple[int, ...]
    created_at: datetime | None
    created_by: str
    updated_at: datetime | None
    updated_by: str
    #: When new evidence last strengthened it.
    last_validated_at: datetime | None = None
    #: A deleted lesson is kept, out of sight, so that it can be brought back.
    deleted_at: datetime | None = None
    #: Rises with every change. A write that names an older one is refused.
    revision: int = 1

    @property
    def content(self) -> LessonContent:
        return LessonContent(self.situation_pattern, self.lesson_text, self.confidence, self.evidence_decisions)


def situation_key(pattern: str) -> str:
    """Two situations are the same when they differ only in case and spacing."""
    return " ".join(pattern.casefold().split())


def search_words(text: str) -> str:
    """The words of a text as the index has them. Each character of an unspaced script is a word."""
    folded = unicodedata.normalize("NFKC", text.casefold()).replace("\N{COMBINING DOT ABOVE}", "")
    return " ".join(_WORD.findall(_UNSPACED.sub(r" \g<0> ", folded)))


def search_terms(text: str) -> list[str]:
    """What a lesson must mention. Bare punctuation counts only when nothing else was typed."""
    terms = list(dict.fromkeys(storable(text).replace("\0", " ").casefold().split()))
    return [term for term in terms if search_words(term) or not term.isascii()] or terms


def parse_confidence(text: str) -> float:
    """Read ``0.7``, ``0,7`` or ``70%``."""
    number = text.strip().replace(",", ".")
    try:
        value = float(number.removesuffix("%")) / (100 if number.endswith("%") else 1)
    except ValueError:
        value = -1
    if not 0 <= value <= 1:
        raise InvalidInputError(f"Confidence must be from 0 to 1, such as 0.7 or 70%: not {text!r}.")
    return value


def parse_decisions(text: str) -> tuple[int, ...]:
    """Read decision ids such as ``12, 15 #20``."""
    words = re.findall(r"[^\s,;#]+", text)
    for word in words:
        if not re.fullmatch(r"[0-9]{1,18}", word):
            raise InvalidInputError(f"Decisions are given by number, such as 12, 15: not {word!r}.")
    return tuple(int(word) for word in words)


def _checked_text(text: str, name: str, longest: int) -> str:
    text = clean_text(text).strip()
    if not text:
        raise InvalidInputError(f"The {name} is empty. A lesson needs a situation and a text.")
    if len(text) > longest:
        raise InvalidInputError(f"The {name} has {len(text)} characters; the limit is {longest}.")
    return text
