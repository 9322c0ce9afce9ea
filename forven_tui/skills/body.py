"""The two lists in the body of a SKILL.md, read as Markdown and written as Forven needs them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

from forven_tui.core.text import counted, storable

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

WORKS, FAILS, EVIDENCE = "What Works", "What Doesn't Work", "Evidence"

#: What works, and what does not.
Lists = tuple[tuple[str, ...], tuple[str, ...]]

_TITLES = {"whatworks": WORKS, "whatdoesntwork": FAILS, "whatdoesnotwork": FAILS, "evidence": EVIDENCE}
_BULLETS = r"((?:- [^\s-].*\n)+)\n*"
#: A body as it is generated, which needs no Markdown parser.
_GENERATED = re.compile(rf"\n*(?:## {WORKS}\n{_BULLETS})?(?:## {FAILS}\n{_BULLETS})?(?:## {EVIDENCE}\n\w.*\n*)?")
_MARKER = re.compile(r"\s*(?:[-*+]|\d+[.)])")
_EVIDENCE_LINK = "[evidence.json](references/evidence.json)"
_LINK = re.escape(_EVIDENCE_LINK)
_EVIDENCE_LINE = re.compile(
    rf"^(?:Based on \d+ backtest\(s\)\. See {_LINK} for details|[\d,]+ samples?, listed in {_LINK})\.$", re.MULTILINE
)
#: Ends a list, so that indented prose after it does not join its last bullet.
_LIST_END = "<!-- -->"


@dataclass
class _Section:
    title: str
    #: Line numbers.
    heading: range
    bullets: list[range] = field(default_factory=list)


def tidy(bullets: Sequence[str]) -> tuple[str, ...]:
    """Bullets as a file can hold them: one line each, none empty."""
    return tuple(filter(None, (" ".join(storable(bullet).replace("\0", "\ufffd").split()) for bullet in bullets)))


def read_lists(body: str) -> Lists:
    if generated := _GENERATED.fullmatch(body):
        first, second = generated.groups("")
        return _as_read(first[2:].split("\n- ")), _as_read(second[2:].split("\n- "))
    lines, sections = body.split("\n"), _sections(body)
    works, fails = (
        [_bullet(lines, span) for section in sections if section.title == title for span in section.bullets]
        for title in (WORKS, FAILS)
    )
    return _as_read(works), _as_read(fails)


def write_lists(body: str, lists: Lists) -> str:
    """The body with these lists in place of its own. All else stays, in its order."""
    sections = _sections(body)
    lines = body.split("\n")
    # What each line becomes: itself, nothing, or a whole list.
    parts: list[str | None] = list(lines)
    added = {}
    for title, bullets in zip((WORKS, FAILS), lists, strict=True):
        listed = "\n".join([f"## {title}", *(f"- {escaped(bullet)}" for bullet in bullets)])
        own = [section for section in sections if section.title == title]
        for section in own:
            for span in (section.heading, *section.bullets):
                parts[span.start : span.stop] = [None] * len(span)
            if bullets and section is own[0]:
                parts[section.heading.start] = listed
            elif _has_prose(parts, section, sections):
                parts[section.heading.start] = f"## {title}"
        if bullets and not own:
            added[title] = listed
    headings = {section.heading.start for section in sections if section.title in (WORKS, FAILS)}
    pieces = [(number, part, number in headings) for number, part in enumerate(parts) if part is not None]
    for title, listed in added.items():
        later = (FAILS, EVIDENCE) if title == WORKS else (EVIDENCE,)
        place = next((section.heading.start for section in sections if section.title in later), len(lines))
        pieces.insert(sum(number < place for number, _, _ in pieces), (place - 1, listed, True))
    written = _joined([(text, is_list) for _, text, is_list in pieces])
    if read_lists(written) == lists:
        return written
    # An unclosed code fence or comment has swallowed what was added, so it goes on top instead.
    kept = [(part, number in headings) for number, part in enumerate(parts) if part is not None]
    return _joined([*((listed, True) for listed in added.values()), *kept])


def with_sample_count(body: str, samples: int, *, add: bool) -> str:
    line = f"{counted(samples, 'sample')}, listed in {_EVIDENCE_LINK}."
    updated, found = _EVIDENCE_LINE.subn(line, body, count=1)
    return f"{body.rstrip()}\n\n## {EVIDENCE}\n{line}\n" if add and not found else updated


def escaped(bullet: str) -> str:
    """Forven drops a leading minus sign, unless a Markdown backslash stands before it."""
    return f"\\{bullet}" if bullet.lstrip("\\").startswith("-") else bullet


def _as_read(bullets: Sequence[str]) -> tuple[str, ...]:
    lines = [" ".join(bullet.replace("\0", "\ufffd").split()) for bullet in bullets]
    return tuple([line[1:] if line[0] == "\\" and escaped(line) != line else line for line in lines if line])


def _bullet(lines: Sequence[str], span: range) -> str:
    return _MARKER.sub("", " ".join(lines[span.start : span.stop]), count=1)


def _has_prose(parts: Sequence[str | None], section: _Section, sections: Sequence[_Section]) -> bool:
    end = next((each.heading.start for each in sections if each.heading.start > section.heading.start), len(parts))
    return any(part and part.strip() for part in parts[section.heading.start : end])


def _joined(pieces: Sequence[tuple[str, bool]]) -> str:
    """Lines and lists, with one blank line on each side of a list."""
    text, after_list = "", False
    for piece, is_list in pieces:
        if is_list:
            text, after_list = f"{text.rstrip()}\n\n{piece}\n", True
        elif not after_list:
            text += f"{piece}\n"
        elif piece.strip():
            text += f"\n{_LIST_END}\n\n{piece}\n" if piece[0] in " \t" else f"\n{piece}\n"
            after_list = False
    text = text.strip("\n")
    return f"\n{text}\n" if text else ""


def _sections(body: str) -> list[_Section]:
    """Every top-level heading, with the bullets between it and the next."""
    sections: list[_Section] = []
    # Text pasted from a web page has no-break spaces after its markers.
    tokens = _parser().parse(body.replace("\xa0", " "))
    for index, token in enumerate(tokens):
        if token.map is None:
            continue
        if token.type == "heading_open" and token.level == 0:
            letters = re.sub("[^a-z0-9]", "", tokens[index + 1].content.lower())
            sections.append(_Section(_TITLES.get(letters, ""), range(*token.map)))
        elif token.type == "list_item_open" and token.level == 1 and sections:
            sections[-1].bullets.append(range(*token.map))
    return sections


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").disable("inline")
