"""Writes docs/commands.md and docs/settings.md from the code. Run it after changing a command or a setting."""

import inspect
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import msgspec

from forven_tui.cli.main import program
from forven_tui.lab.settings import Settings
from forven_tui.llm.settings import Provider

DOCS = Path(__file__).parents[1] / "docs"
#: What is above this line of each page is written by hand.
MARK = "<!-- Written from here on by: python -m scripts.reference -->\n"

_EVERYWHERE = ("home", "json", "help")
_LIST_OPTIONS = ("text", "sort", "reverse")
_COMMENTED_FIELD = re.compile(r"((?:    #:.*\n)+)    (\w+):")


def pages() -> dict[Path, str]:
    bodies = {"commands.md": _commands(click.Context(program, info_name="forven-tui")), "settings.md": _settings()}
    return {
        DOCS / name: (DOCS / name).read_text("utf-8").partition(MARK)[0] + MARK + "\n".join(lines) + "\n"
        for name, lines in bodies.items()
    }


def _commands(root: click.Context) -> Iterator[str]:
    for name in program.list_commands(root):
        command = program.get_command(root, name)
        assert command is not None
        yield from ("", f"## {name}", "", "| Command or option | Meaning |", "|---|---|")
        yield from _command_rows(click.Context(command, root, name))


def _command_rows(context: click.Context) -> Iterator[str]:
    command = context.command
    is_group = isinstance(command, click.Group)
    if not is_group or command.invoke_without_command:  # type: ignore[attr-defined]
        arguments = [each.make_metavar(context) for each in command.params if isinstance(each, click.Argument)]
        is_list = any(each.name == "sort" for each in command.params)
        usage = " ".join([context.command_path.removeprefix("forven-tui "), *arguments])
        yield _row(f"**`{usage}`**", inspect.cleandoc(command.help or "") + " Takes the list options." * is_list)
        skipped = (*_EVERYWHERE, *((*_LIST_OPTIONS, "limit") if is_list else ()))
        for option in command.params:
            is_shown = isinstance(option, click.Option) and option.name not in skipped
            if is_shown and (record := option.get_help_record(context)):
                yield _row(f"`{record[0]}`", record[1])
    for name, each in command.commands.items() if isinstance(command, click.Group) else ():
        yield from _command_rows(click.Context(each, context, name))


def _settings() -> Iterator[str]:
    for section in msgspec.structs.fields(Settings):
        yield from _section(f"[{section.name}]", section.type)
    yield from _section("[[models.providers]]", Provider)


def _section(title: str, kind: type[Any]) -> Iterator[str]:
    meanings = {name: text.replace("#:", "") for text, name in _COMMENTED_FIELD.findall(inspect.getsource(kind))}
    yield from ("", f"## `{title}`", "", "| Key | Default | Meaning |", "|---|---|---|")
    for field in msgspec.structs.fields(kind):
        default = field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory()
        shown = "required" if field.required else f"`{json.dumps(default)}`"
        yield _row(f"`{field.name}`", shown, meanings[field.name])


def _row(*cells: str) -> str:
    return "| " + " | ".join(" ".join(cell.replace("\b", "").split()).replace("|", "\\|") for cell in cells) + " |"


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
