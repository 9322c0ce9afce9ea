"""`forven-tui lessons`."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import click

from forven_tui.cli import output
from forven_tui.cli.invocation import (
    FREE_TEXT,
    Invocation,
    group,
    lab_command,
    list_options,
    text_argument,
    text_or_stdin,
)
from forven_tui.core.listing import Query
from forven_tui.core.permissions import Actor, actor_text
from forven_tui.core.times import age_text
from forven_tui.lessons.rules import Lesson, LessonContent, parse_confidence, parse_decisions

_lesson_id = click.argument("lesson_id", metavar="ID", type=click.IntRange(min=1))
_confidence = click.option("--confidence", metavar="C", help="From 0 to 1, such as 0.7 or 70%. A new lesson has 0.5.")
_decisions = click.option("--decisions", metavar="IDS", help="The brain's decisions that taught it, such as 12,15.")


@group("lessons")
def lessons() -> None:
    """Search and keep what the lab learned the hard way."""


@lessons.command("list")
@click.option("--deleted", is_flag=True, help="List the deleted ones, which `undo` brings back.")
@list_options
@lab_command
def list_lessons(invocation: Invocation, deleted: bool, query: Query, limit: int | None) -> None:
    """List lessons, the most confident first."""
    listing = invocation.lab.lessons.deleted if deleted else invocation.lab.lessons.listing
    first_step = "No lessons yet. Add one with: forven-tui lessons add PATTERN TEXT"
    _show_list(invocation, listing.rows(query, limit), "No lesson matches." if query.filter or deleted else first_step)


@lessons.command("search", context_settings=FREE_TEXT)
@click.argument("words", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(min=0), metavar="N", help="At most this many rows.")
@lab_command
def search(invocation: Invocation, words: tuple[str, ...], limit: int | None) -> None:
    """List the lessons that mention all the WORDS. No character is syntax."""
    _show_list(invocation, invocation.lab.lessons.search(" ".join(words), limit), "No lesson mentions all of that.")


@lessons.command("show")
@_lesson_id
@lab_command
def show(invocation: Invocation, lesson_id: int) -> None:
    """Print one lesson in full."""
    lesson, now = invocation.lab.lessons.get(lesson_id), invocation.clock()

    def for_people() -> None:
        output.heading(lesson.situation_pattern)
        output.say(f"{lesson.lesson_text}\n")
        output.facts(
            [
                ("Confidence", output.number(lesson.confidence)),
                ("Decisions", ", ".join(map(str, lesson.evidence_decisions)) or None),
                ("Written", f"{age_text(lesson.created_at, now)} by {actor_text(lesson.created_by)}"),
                ("Changed", f"{age_text(lesson.updated_at, now)} by {actor_text(lesson.updated_by)}"),
            ]
        )

    invocation.show(lesson, for_people)


@lessons.command("add", context_settings=FREE_TEXT)
@text_argument("pattern")
@text_argument("text")
@_confidence
@_decisions
@lab_command
def add(invocation: Invocation, pattern: str, text: str, **options: str | None) -> None:
    """Add a lesson: when PATTERN comes up, TEXT. A TEXT of - reads standard input."""
    content = _changed(LessonContent(pattern, text_or_stdin(text)), **options)
    lesson = invocation.lab.lessons.add(content, Actor.USER)
    invocation.show(lesson, f"Added lesson {lesson.id}.")


@lessons.command("edit")
@_lesson_id
@click.option("--pattern", help="The situation that it is about.")
@click.option("--text", help="What to do, or not do; - reads standard input.")
@_confidence
@_decisions
@lab_command
def edit(invocation: Invocation, lesson_id: int, **options: str | None) -> None:
    """Change the parts of a lesson that are given."""
    if all(value is None for value in options.values()):
        raise click.UsageError("Give --pattern, --text, --confidence or --decisions.")
    seen = invocation.lab.lessons.get(lesson_id)
    lesson = invocation.lab.lessons.edit(lesson_id, _changed(seen.content, **options), Actor.USER, seen.revision)
    invocation.show(lesson, "Nothing changed." if lesson == seen else f"Changed lesson {lesson.id}.")


@lessons.command("remove")
@_lesson_id
@lab_command
def remove(invocation: Invocation, lesson_id: int) -> None:
    """Delete a lesson. `undo` brings it back."""
    lesson = invocation.lab.lessons.delete(lesson_id, Actor.USER)
    invocation.show(lesson, f"Deleted lesson {lesson.id}. To bring it back: forven-tui lessons undo {lesson.id}")


@lessons.command("undo")
@_lesson_id
@lab_command
def undo(invocation: Invocation, lesson_id: int) -> None:
    """Take back a lesson's last edit or its deletion."""
    lesson = invocation.lab.lessons.undo(lesson_id, Actor.USER)
    invocation.show(lesson, f"Lesson {lesson.id} is {'deleted again' if lesson.deleted_at else 'as it was before'}.")


def _changed(
    content: LessonContent,
    pattern: str | None = None,
    text: str | None = None,
    confidence: str | None = None,
    decisions: str | None = None,
) -> LessonContent:
    given: dict[str, Any] = {
        "situation_pattern": pattern,
        "lesson_text": text and text_or_stdin(text),
        "confidence": None if confidence is None else parse_confidence(confidence),
        "evidence_decisions": None if decisions is None else parse_decisions(decisions),
    }
    return replace(content, **{name: value for name, value in given.items() if value is not None})


def _show_list(invocation: Invocation, found: Iterable[Lesson], empty: str) -> None:
    invocation.show(
        found,
        lambda: output.table(
            (">id", ">confidence", "situation", "lesson"),
            ((each.id, output.number(each.confidence), each.situation_pattern, each.lesson_text) for each in found),
            empty=empty,
        ),
    )
