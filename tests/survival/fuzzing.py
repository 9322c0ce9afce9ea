"""Seeded damage to SKILL.md files and to filters. Each must be taken, or refused with a message."""

import random
from dataclasses import replace

from forven_tui.core.errors import InvalidInputError
from forven_tui.core.listing import Query
from forven_tui.core.values import dump_json
from forven_tui.skills.codec import write_skill
from forven_tui.skills.index_store import parse
from tests.builders import skill_text

_SKILLS = [
    skill_text("a", regime="TREND_UP", periods="3"),
    skill_text("a", description="Use when: ADX ≥ 25 " * 6, works=["-2% stop", "two\n  lines"]) + "\n## Notes\nMine.\n",
    "---\n# note\ndescription: |\n  Two\n  lines\nmetadata:\n  confidence: .5 # why\n  tags: [a, b]\n---\n# T\n* x\n",
]
_YAML_AND_MARKDOWN = [
    *"\n\r\t :-#'\"[]{}&*!|>%@`?,\\\0\x85\xa0\u2028\ufeff",
    *(
        "---\n",
        "...\n",
        "\n  ",
        "\n- ",
        "&a ",
        "*a",
        "!!int ",
        "? ",
        "<<: ",
        "null",
        "1e999",
        '"\\ud800"',
        "```\n",
        "<!--",
    ),
    *("\n## What Works\n", "\n===\n", "\n    forven:\n", "\nversion: 7\n", "9" * 5000),
]
_FILTER_PARTS = [
    *" :=<>-,\"'%_\\*()\0\ud800ß日",
    " ",
    " ",
    "is:",
    "nan",
    "1e999",
    "0.5",
    "30d",
    "9" * 30,
    " OR ",
    "NEAR",
]


def damaged_skills(seed):
    chance = random.Random(seed)
    while True:
        text = chance.choice(_SKILLS)
        for _ in range(chance.randint(1, 4)):
            start = chance.choice([chance.randrange(len(text) + 1), text.find("\n", chance.randrange(len(text) + 1))])
            text = text[:start] + chance.choice(_YAML_AND_MARKDOWN) + text[start + chance.choice([0, 0, 1, 12]) :]
        yield text.encode(chance.choice(["utf-8"] * 8 + ["utf-16", "cp1252"]), "replace")


def skill_outcome(content):
    """What can be read must also take a change, and read back with that change alone."""
    reading, file = parse("a", "SKILL.md", content)
    if file is None:
        reading.problem.encode()
        return "refused"
    dump_json(file.skill)
    changed = replace(file.skill, confidence=0.25, what_works=(*file.skill.what_works, "One more"))
    try:
        after = parse("a", "SKILL.md", write_skill(changed, file).encode())[0].skill
    except InvalidInputError:
        return "read, but not rewritten"
    assert after == changed
    return "rewritten"


def listings_of(lab):
    subjects = (lab.skills, lab.hypotheses, lab.outcomes, lab.memory, lab.approvals, lab.lessons, lab.runs)
    return [each.listing for each in (*subjects, lab.strategies, lab.tasks, lab.trades, lab.effectiveness)]


def odd_filters(seed, listings):
    chance = random.Random(seed)
    while True:
        listing = chance.choice(listings)
        words = [f"{name}{sign}" for name in listing.vocabulary.fields for sign in (":", ">=")]
        parts = _FILTER_PARTS + words + [f"is:{flag}" for flag in listing.vocabulary.flags]
        text = "".join(chance.choices(parts, k=chance.randint(1, 6)))
        yield listing, Query(text, chance.choice(listing.sorts), chance.random() < 0.5)


def filter_outcome(listing, query):
    try:
        page = listing.page(query, limit=3)
    except InvalidInputError:
        return "refused"
    assert len(page.entries) == min(3, listing.count(query))
    return "answered"
