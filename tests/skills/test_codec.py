import json
import re
from dataclasses import replace

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from forven_tui.core.stages import REGIMES
from forven_tui.skills.codec import MAX_SKILL_BYTES, normalised, read_skill, write_skill
from forven_tui.skills.index_store import parse
from forven_tui.skills.rules import SKILL_TYPES, Skill
from tests.builders import skill_text

PLAIN = skill_text("a-skill", 0.72, regime="TREND_UP", description="Café crossovers – on 4h bars")

awkward = st.sampled_from(
    [
        "-2% stop",
        "\\-x",
        "---",
        "a: b # c",
        "NO",
        "010",
        "1:30",
        "null",
        "## What Works",
        "```",
        "<!--",
        "it's",
        "\x1b[31m",
    ]
)
texts = st.one_of(awkward, st.text(max_size=30), st.lists(awkward, max_size=3).map(" ".join))
skills = st.builds(
    Skill,
    name=st.sampled_from(["a-skill", "2024", "no"]),
    description=texts,
    type=st.sampled_from(SKILL_TYPES),
    regime=st.none() | st.sampled_from(REGIMES),
    confidence=st.floats(0, 1),
    sample_size=st.integers(0, 10**6),
    version=st.integers(1, 999),
    last_validated=st.none() | st.dates().map(str),
    change_summary=texts,
    what_works=st.lists(texts, max_size=3).map(tuple),
    what_doesnt_work=st.lists(texts, max_size=3).map(tuple),
    extra=st.dictionaries(st.sampled_from(["periods", "contested", "owner", "on"]), texts, max_size=2),
)

HEADERS = [
    "# reviewed weekly\nname: a-skill\nlicense: MIT  # ours\ndescription: >-\n  Two\n  lines\n\n# below\nmetadata:\n"
    "  author: desk\n  forven:\n    confidence: 0.5  # by hand\n    tags:\n      - x\n      - y\n"
    "allowed-tools: [Read]\n",
    "description: Use when: it is quiet\nlicense: MIT  # ours\nmetadata:\n    type: failure\n    confidence: '0.5'\n",
    "license: MIT  # ours\nmetadata: {author: desk, forven: {confidence: 0.5}}\n",
    "license: MIT  # ours\nmetadata:\n",
    "license: MIT  # ours\ndescription: \tx\nmetadata:\n\tforven:\n\t\ttype: combo\t\n",
    "license: MIT  # ours\nmetadata: {}\ndescription:\n",
    "license: &l MIT  # ours\ndescription: *l\n",
    "  license: MIT  # ours\n  metadata:\n    forven:\n      regime: HIGH_VOL\n",
]
PROSE = [
    "# My title",
    "Some prose, [with] *marks*.",
    "## Notes\n- a private bullet",
    "```\n## What Works\n- quoted, not meant\n```",
    "> a quotation",
    "| a | b |\n|---|---|",
]
LISTS = [
    "## What Works\n- old one",
    "### what works:\n\n* old\n  two\n\nA remark below.",
    "## What doesn’t work\n1. old",
]


def read(content, name="a-skill", file_name="SKILL.md"):
    return parse(name, file_name, content if isinstance(content, bytes) else content.encode())[0]


def assert_forven_reads(text, skill):
    """With a plain YAML loader and the strict list rule, as its format reference describes."""
    header = yaml.safe_load(re.match(r"---\n(.*?)\n---\n", text, re.DOTALL)[1])
    figures = header["metadata"].get("forven", header["metadata"])
    assert (header["description"].strip(), header["version"]) == (skill.description, skill.version)
    assert (float(figures["confidence"]), int(figures["sample_size"])) == (skill.confidence, skill.sample_size)
    assert (figures.get("regime"), figures.get("last_validated")) == (skill.regime, skill.last_validated)
    if "quoted, not meant" not in text and not any("## What" in str(value) for value in vars(skill).values()):
        assert read(text, skill.name).view == (True, None)


def test_every_variant_reads_as_expected(shared):
    root = shared / "skill-variants"
    for name, expected in json.loads((root / "expected.json").read_text()).items():
        [path] = (root / "quant-skills" / name).iterdir()
        reading = read(path.read_bytes(), name, path.name)
        if "problem" in expected:
            assert reading.problem, name
        else:
            assert {key: json.loads(json.dumps(getattr(reading.skill, key))) for key in expected} == expected


@settings(max_examples=200)
@given(skills)
def test_a_new_file_reads_back_the_same_here_and_in_forven(skill):
    text = write_skill(skill)
    assert read(text, skill.name).skill == normalised(skill)
    assert_forven_reads(text, normalised(skill))


@settings(max_examples=200)
@given(skills, st.sampled_from(HEADERS), st.lists(st.sampled_from(PROSE + LISTS), unique=True))
def test_a_rewrite_keeps_what_a_person_added(skill, header, blocks):
    over = read_skill(skill.name, f"---\n{header}---\n" + "\n\n".join(blocks))
    text = write_skill(skill, over)
    assert read(text, skill.name).skill == normalised(skill)
    assert_forven_reads(text, normalised(skill))
    kept = [*re.findall("#.*", header), *(block for block in blocks if block in PROSE)]
    assert [each for each in kept if each not in text] == []
    assert ("A remark below." in text) == (LISTS[1] in blocks)
    after = yaml.safe_load(text.split("\n---\n")[0][4:])
    assert after["license"] == "MIT"
    if "tags" in header:
        assert (after["metadata"]["author"], after["metadata"]["forven"]["tags"]) == ("desk", ["x", "y"])
    assert write_skill(skill, read_skill(skill.name, text)) == text


def test_folded_values_are_read_whole():
    description, summary = "Long – and folded. " * 9 + "End", "Outcome: it's fine, Δ=+0.03 " * 5 + "End"
    skill = read(skill_text("a-skill", description=description, change_summary=summary)).skill
    assert (skill.description, skill.change_summary) == (description, summary)


def test_other_values_keep_their_spelling_and_a_comment_outlives_the_key_above_it():
    others = 'a: 010\nb: NO\nc: True\nd: 2024-13-45\ne: 1e3\nf: 2026-01-01T10:00:00Z\ng: "x"\n'
    over = read_skill("a-skill", f"---\n{others}metadata:\n  regime: HIGH_VOL\n  # ask Ann\n  type: combo\n---\n")
    text = write_skill(replace(over.skill, regime=None), over)
    assert (others in text, "# ask Ann" in text, "regime" in text) == (True, True, False)


def test_every_comment_outlives_a_rewrite_and_no_old_value_becomes_one():
    header = "tags: [a, # one\n  b]\nmetadata:\n  regime: HIGH_VOL # two\n  change_summary: |\n    Was\n    # 3 of 4\n"
    over = read_skill("a-skill", f"---\n{header}---\n")
    text = write_skill(replace(over.skill, regime=None, change_summary="New"), over)
    assert [text.count(each) for each in ("# one", "# two", "# 3")] == [1, 1, 0]


def test_a_change_of_confidence_changes_one_line():
    file = read_skill("a-skill", write_skill(read(PLAIN).skill))
    after = write_skill(replace(file.skill, confidence=0.75), file)
    assert after == file.text.replace("'0.72'", "'0.75'")


def test_lists_added_after_an_unclosed_fence_are_still_lists():
    over = read_skill("a-skill", "---\nname: a-skill\n---\n```python\nx = 1\n")
    text = write_skill(Skill("a-skill", what_works=("One",)), over)
    assert read(text).skill.what_works == ("One",)
    assert "```python\nx = 1" in text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends_change_nothing(encoding, line_end):
    text = PLAIN.replace('"Caf\\xE9 crossovers \\u2013 on 4h bars"', "Café crossovers – on 4h bars")
    assert "Café" in text
    assert read(text.replace("\n", line_end).encode(encoding)).skill == read(PLAIN).skill


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("# Title\n", "does not start"),
        (PLAIN[:60], "cut off"),
        ("---\n- a\n---\n", "not a list of 'key: value'"),
        ("---\na: [\n---\n", "not valid YAML"),
        ("---\nmetadata: 3\n---\n", "metadata must hold"),
        (PLAIN.replace("'0.72'", "72"), "not a number from 0 to 1"),
        (PLAIN.replace("'0.72'", ".nan"), "not a number from 0 to 1"),
        (PLAIN.replace("'0.72'", "null"), "not a number from 0 to 1"),
        (PLAIN.replace("'0.72'", "[1]"), "not a single value"),
        (PLAIN.replace("'5'", "many"), "not a whole number"),
        (PLAIN.replace("version: 1", "version: 1\nversion: 2"), "given twice"),
        ("---\na: " + "[" * 3900 + "\n---\n", "not valid YAML"),
        ("---\na: " + "[" * 30_000 + "\n---\n", "nested too deeply"),
        (PLAIN + "x" * MAX_SKILL_BYTES, "over the limit"),
        ("---\na: |#b\n  c\n---\n", "not valid YAML"),
        ((PLAIN + "é ✓").encode()[:-1], "cut off"),
        (PLAIN.encode("utf-8-sig") + b"\xe9", "save it as UTF-8"),
    ],
    ids=range(18),
)
def test_a_file_that_cannot_be_read_names_the_cause(content, cause):
    assert cause in read(content).problem


@pytest.mark.parametrize(
    ("content", "sees", "warning"),
    [
        (PLAIN.replace("\n", "\r\n"), True, None),
        ("\ufeff" + PLAIN, False, "byte-order mark"),
        ("\n" + PLAIN, False, "must stand first"),
        (PLAIN.replace("---\n", "--- \n", 1), False, "must stand first"),
        (re.sub("description: .*", "description: Use when: calm", PLAIN), False, "needs quotes"),
        (PLAIN.replace("TREND_UP", "TREND_UP\t"), False, "has tabs"),
        (PLAIN.encode("utf-16"), True, "not UTF-8"),
        (PLAIN.replace("TREND_UP", "null"), True, "regime has no value"),
        (PLAIN.replace("'5'", "'4.0'"), True, "sample_size"),
        (PLAIN.replace("'2026-12-01'", "2026-12-01"), True, "consolidation fails"),
        (PLAIN.replace("- Waiting", "* Waiting"), True, "reads 0 of the 1 bullets"),
        (PLAIN.replace("- Waiting", "-\xa0Waiting"), True, "reads 0 of the 1 bullets"),
        (PLAIN.replace("- Waiting", "- -2% waiting"), True, "as '2% waiting"),
    ],
    ids=range(13),
)
def test_it_says_where_forven_would_read_otherwise(content, sees, warning):
    view = read(content).view
    assert view.sees_it is sees
    assert view.warning is None if warning is None else warning in view.warning


def test_forven_skips_other_names():
    assert not read(PLAIN, file_name="skill.md").view.sees_it
    assert not read(PLAIN, name="A Skill").view.sees_it


def test_aliases_that_multiply_are_not_expanded():
    levels = "".join(f"k{n}: &k{n} [{', '.join([f'*k{n - 1}'] * 9)}]\n" for n in range(1, 12))
    over = read_skill("a-skill", f"---\nk0: &k0 x\n{levels}---\n")
    assert len(write_skill(over.skill, over)) < 2000
