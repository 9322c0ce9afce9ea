"""A skill's Summary: why it should be believed, in as much room as there is."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from textual.content import Content

from forven_tui.core.permissions import Action
from forven_tui.core.places import short_path
from forven_tui.core.text import counted
from forven_tui.core.times import day_text
from forven_tui.skills.rules import DECIMALS, Skill, SkillDetail, SkillRow, WhyLine
from forven_tui.ui.content import BLANK, DOT, assemble, fit
from forven_tui.ui.diffs import changed_lines
from forven_tui.ui.figures import number, signed
from forven_tui.ui.layout import Block, alert, bullet, fitted, flow, labelled, paragraph, unwrapped
from forven_tui.ui.lists import Room, View
from forven_tui.ui.panes import skill_sections
from forven_tui.ui.panes.skill_sections import trend_line

if TYPE_CHECKING:
    pass

MOST_LATEST = 3


def draft_name(skill: str) -> str:
    return f"skill-{skill}"


def summary(view: View[SkillRow], detail: SkillDetail, room: Room) -> list[Block]:
    skill, now = detail.skill, view.lab.clock()
    if skill is None:
        return _unreadable(view, detail) if detail.row.problem else [("Its file has just changed.", "$muted")]
    warnings, facts, trend = _warnings(view, detail), _facts(detail.row), _trend(detail.row, room, now)
    description = partial(paragraph, skill.description or "No description.", "" if skill.description else "$muted")
    record = _record(view, detail.row)
    amounts, reasons, remarked = ([trend, form] for form in _why(skill.confidence, detail.why))
    latest = list(_latest(view, detail))
    brief = [record, *(one for one, _ in latest)]
    parts: list[list[list[Block]]] = [
        [[*warnings, description(limit=2)], [*warnings, description(limit=6)], [*warnings, description(), facts]],
        [amounts, reasons, reasons, remarked],
        [_advice(skill, most, lines) for most, lines in ((1, 1), (1, 3), (2, 3), (None if room.zoomed else 4, None))],
        [brief, brief, [record, *(few for _, few in latest)]],
    ]
    if not room.zoomed:
        return [*fitted(parts, room.width, room.height)]
    path = labelled("File", (short_path(Path(detail.path)), "$muted"))
    return [*(block for forms in parts if any(forms[-1]) for block in (*forms[-1], BLANK)), path]


def _unreadable(view: View[SkillRow], detail: SkillDetail) -> list[Block]:
    editable = not view.lab.why_not(Action.CHANGE) and not detail.row.archived
    mend = assemble(" Press ", (view.keymap.label("edit"), "bold $accent"), " to mend it.") if editable else ""
    return [
        alert(f"This file cannot be read: {detail.row.problem}.", "$error"),
        *_warnings(view, detail),
        BLANK,
        labelled("File", short_path(Path(detail.path)), indent=6),
        BLANK,
        assemble(("No other skill is affected.", "$muted"), mend),
    ]


def _warnings(view: View[SkillRow], detail: SkillDetail) -> list[Block]:
    row, lab = detail.row, view.lab
    drafted = not lab.why_not(Action.CHANGE) and not row.archived and lab.drafts.load(draft_name(row.name))
    warnings = (
        row.warning,
        row.contested and "Contested: its runs fall short of promotion, or its trades disagree.",
        detail.database_problem,
        drafted and f"An edit of yours is not saved yet. Press {view.keymap.label('edit')} to go on with it.",
    )
    return [alert(text) for text in warnings if text]


def _facts(row: SkillRow) -> Block:
    facts = (
        (row.type or "", "$secondary"),
        (row.regime or "any regime", "$secondary" if row.regime else "$muted"),
        (counted(row.sample_size or 0, "sample"), "$muted"),
        ("" if row.periods is None else counted(row.periods, "period"), "$muted"),
        (f"validated {row.last_validated[:10]}" if row.last_validated else "", "$muted"),
        ("★ agents read it now" if row.read_by_agents else "", "$warning"),
    )
    return flow(DOT, facts)


def _trend(row: SkillRow, room: Room, now: datetime) -> Block:
    points = row.trend.points
    if len(points) < 2 or min(points) == max(points):
        return None
    since = f"since {day_text(row.trend.since, now)}, " if row.trend.since else ""
    note = f"{since}low {min(points):.2f}, high {max(points):.2f}"
    width = min(24, room.width - 22 - len(note))
    beside = width >= 12
    width = width if beside else max(4, min(24, room.width - 20))
    line = assemble(number(points[0]), " ", trend_line(points, width), " ", number(points[-1]))
    return labelled("Trend", *([assemble(line, "  ", (note, "$muted"))] if beside else [line, (note, "$muted")]))


def _why(confidence: float, why: Sequence[WhyLine]) -> tuple[Block, Block, Block]:
    """With one line for each amount; with their texts in full; and with the remarks too."""
    places = _places_that_add_up([line.amount for line in why if line.amount is not None], confidence)
    brief: list[Content] = []
    whole: list[Block] = []
    remarked: list[Block] = []
    for amount, text in why:
        if amount is None:
            remarked.append(bullet(" " * (places + 4), (text, "$muted")))
            continue
        figure = fit(signed(amount, places) if brief else number(amount, places), places + 3, right=True)
        brief.append(assemble(figure, "  ", text))
        whole.append(bullet(assemble(figure, " "), text))
        remarked.append(whole[-1])
    if not brief:
        return None, None, None
    why_is = partial(labelled, assemble("Why ", number(confidence, places, "bold")))
    in_full = why_is(*whole)
    return why_is(unwrapped(*brief)), in_full, why_is(*remarked) if len(remarked) > len(whole) else in_full


def _places_that_add_up(amounts: Sequence[float], total: float) -> int:
    """The fewest decimals at which the figures, as printed, still make the total."""
    for places in range(2, DECIMALS):
        if round(sum(round(amount, places) for amount in amounts) - round(total, places), DECIMALS) == 0:
            return places
    return DECIMALS


def _advice(skill: Skill, most: int | None, lines: int | None) -> list[Block]:
    lists = (("Do", ("+", "$gain"), skill.what_works), ("Don't", ("×", "$loss"), skill.what_doesnt_work))
    room = most if most is None or all(items for _, _, items in lists) else 2 * most
    return [
        labelled(
            label, *(bullet(sign, item, limit=lines) for item in items[:room]), more=len(items) - len(items[:room])
        )
        for label, sign, items in lists
        if items
    ]


def _record(view: View[SkillRow], row: SkillRow) -> Block:
    if row.standing is None:
        return None
    from forven_tui.ui.panes.skill_record import record_summary

    return labelled("Record", record_summary(view.lab.effectiveness.for_skill(row.name)))


def _latest(view: View[SkillRow], detail: SkillDetail) -> Iterator[tuple[Block, Block]]:
    """Each part with one line, and with a few."""

    def both(label: str, lines: Sequence[Content], total: int, alone: Content | None = None) -> tuple[Block, Block]:
        one = labelled(label, unwrapped(alone or lines[0]), more=total - 1)
        return one, labelled(label, unwrapped(*lines), more=total - len(lines)) if len(lines) > 1 else one

    now = view.lab.clock()
    if detail.evidence_problem:
        problem = labelled("Evidence", (detail.evidence_problem, "$warning"))
        yield problem, problem
    elif entries := detail.evidence[-MOST_LATEST:][::-1]:
        (alone,) = skill_sections.evidence_lines(entries[:1], view.lab)
        yield both("Evidence", skill_sections.evidence_lines(entries, view.lab), len(detail.evidence), alone)
    if outcomes := detail.outcomes[:MOST_LATEST]:
        yield both(
            "Outcomes", [skill_sections.outcome_line(outcome, now) for outcome in outcomes], detail.outcome_count
        )
    if detail.history:
        version = detail.history[0]
        yield both("History", [skill_sections.version_line(version, now)], detail.history_count)
        moved = [row for row in version.diff.splitlines() if row[1:].lstrip().startswith("confidence:")]
        if moved and version.parent_version:
            change = changed_lines("\n".join(row[0] + row[1:].lstrip() for row in moved))
            yield None, change and labelled("", change)
