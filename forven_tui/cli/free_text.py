"""Arguments that are prose, and so may start with a dash: "- wait for the close", "-3% stops"."""

import re
from collections.abc import Callable

import click

from forven_tui.cli.kit import Callback

#: A command's `context_settings`. It has no `-h`, which Click would find inside "- hold".
FREE_TEXT = {"ignore_unknown_options": True, "help_option_names": ["--help"]}

_LONE_OPTION = re.compile(r"--[a-z][\w=-]*|-[a-z]")


def text_argument(name: str) -> Callable[[Callback], Callback]:
    return click.argument(name, callback=_unless_an_option)


def _unless_an_option(context: click.Context, _: click.Parameter, text: str | None) -> str | None:
    """A mistyped option must not be stored as if it were the text."""
    if text and _LONE_OPTION.fullmatch(text):
        raise click.NoSuchOption(text, ctx=context)
    return text
