"""The command palette and the help, both made from the bindings that are active."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple, Protocol, cast, runtime_checkable

from textual.binding import Binding
from textual.command import Command, CommandPalette, DiscoveryHit, Hit, Hits, Provider
from textual.content import Content
from textual.dom import DOMNode
from textual.screen import Screen
from textual.widgets import Input, OptionList

from forven_tui import __version__
from forven_tui.core.keymap import KEYS, PANES
from forven_tui.ui.app import ForvenApp
from forven_tui.ui.bars import Hint, ranked_bindings
from forven_tui.ui.content import BLANK, assemble, fit
from forven_tui.ui.dialogs import Notice
from forven_tui.ui.layout import Block, flow, heading, labelled
from forven_tui.ui.pane import Pane

NOT_ADVICE = "A research tool. Figures describe the past and are not financial advice."

_KEY_WIDTH = 7


@runtime_checkable
class _Commanding(Protocol):
    """A pane, or the dashboard."""

    def why_not(self, action: str) -> str | None: ...

    def subject_of(self, action: str) -> object: ...

    def menu(self) -> Iterable[tuple[str, str]]: ...


class _Command(NamedTuple):
    node: DOMNode
    action: str
    label: str
    key: str = ""
    #: The record that it applied to when it was listed.
    subject: object = None

    @property
    def why_not(self) -> str | None:
        if not isinstance(self.node, _Commanding):
            return None
        if self.node.subject_of(self.action) != self.subject:
            return "The cursor has moved to another row since the menu opened."
        return self.node.why_not(self.action)


def _commands(screen: Screen[Any], hint: Hint) -> Iterator[_Command]:
    """Those with a key, then those with none."""
    seen, keymap = set(), cast("ForvenApp", screen.app).keymap
    for node, binding, _, _ in ranked_bindings(screen):
        if binding.description and (node, binding.action) not in seen and isinstance(node, Pane | Screen):
            seen.add((node, binding.action))
            now, usual = hint(node, binding) or binding.description, binding.description
            label = binding.tooltip or (now if usual in now else f"{usual}: {now}")
            subject = node.subject_of(binding.action) if isinstance(node, Pane) else None
            yield _Command(node, binding.action, label, keymap.label(binding.id) if binding.id else "", subject)
    for node in (screen.focused or screen).ancestors:
        if isinstance(node, _Commanding):
            yield from (_Command(node, action, title, "", node.subject_of(action)) for action, title in node.menu())


class Menu(CommandPalette):
    VERTICAL_BREAKPOINTS = [(0, "-short"), (21, "-usual")]
    DEFAULT_CSS = """
    Menu > Vertical, Menu > Vertical:dark { width: 68; max-width: 100%; margin-top: 2; background: $background; }
    Menu #--input { border: round $primary; }
    Menu #--input.--list-visible { border-bottom: none; }
    Menu SearchIcon { display: none; }
    Menu CommandInput, Menu CommandInput:focus { height: 1; border: none; padding: 0 2; }
    Menu CommandList, Menu CommandList:focus {
        border: round $primary; border-top: none; padding: 1 1 0 0; scrollbar-size-vertical: 1;
    }
    Menu.-short > Vertical { margin-top: 0; }
    Menu.-short CommandList { max-height: 60vh; }
    Menu CommandList > .option-list--option { padding: 0; }
    """

    BINDINGS = [
        Binding("tab,ctrl+n", "cursor_down", show=False),
        Binding("shift+tab,ctrl+p", "command_list('cursor_up')", show=False),
        Binding("ctrl+c", "escape", show=False),
    ]

    def __init__(self, screen: Screen[Any], hint: Hint, themes: Sequence[str]) -> None:
        super().__init__([_Commands], placeholder="Type to search")
        self.commands = [
            *(command for command in _commands(screen, hint) if command.action != "menu"),
            *(_Command(screen, f"theme({name!r})", f"theme: {name}") for name in themes),
        ]
        self._marked: Command | None = None

    def on_mount(self) -> None:
        self.query_one(Input).cursor_blink = False  # An idle screen sends nothing.
        keys = assemble(("enter", "bold $accent"), " choose  ", ("esc", "bold $accent"), " cancel")
        self.query_one(OptionList).border_subtitle = keys.stylize_before("$foreground")
        self.query_one("#--input").border_title = assemble(("Menu", "bold $foreground"))

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        """The cursor gets a mark that needs no colour."""
        options, before = event.option_list, self._marked
        self._marked = cast("Command | None", options.highlighted_option)
        for index, option in enumerate(options.options):
            # By identity, since commands of the same score are equal.
            if isinstance(option, Command) and (option is before or option is self._marked):
                mark = (">" if option is self._marked else " ", "bold $accent")
                options.replace_option_prompt_at_index(index, assemble(mark, cast("Content", option.hit.prompt)[1:]))


class _Commands(Provider):
    """Every typed word must be in the title. A fuzzy match would leave enter on a command that nobody named."""

    async def discover(self) -> Hits:
        for command in self._all():
            yield DiscoveryHit(self._prompt(command), partial(self._run, command), command.label)

    async def search(self, query: str) -> Hits:
        typed = query.casefold()
        for command in self._all():
            if all(word in (label := command.label.casefold()) for word in typed.split()):
                score = 1.0 if label.startswith(typed) else 0.5
                yield Hit(score, self._prompt(command), partial(self._run, command), command.label)

    def _all(self) -> list[_Command]:
        return self.app.screen.commands if isinstance(self.app.screen, Menu) else []

    def _prompt(self, command: _Command) -> Content:
        title, why_not = command.label[:1].upper() + command.label[1:], command.why_not
        if why_not is None:
            return assemble("  ", fit((command.key, "bold $accent"), _KEY_WIDTH), (title, "not bold"))
        lines = labelled((command.key, "not bold"), (f"{title}: {why_not}", "not bold $muted"), indent=_KEY_WIDTH)(60)
        return Content("\n").join(line.pad_left(2) for line in lines)

    async def _run(self, command: _Command) -> None:
        if why_not := command.why_not:
            self.app.notify(why_not, severity="warning")
        else:
            await self.app.run_action(command.action, command.node)


def help_dialog(screen: Screen[Any], hint: Hint, pane: str, about_pane: Sequence[Block]) -> Notice:
    keymap = cast("ForvenApp", screen.app).keymap
    offered = [command for command in _commands(screen, hint) if command.key and command.why_not is None]
    keys = [assemble((c.key, "bold $accent"), f" {c.label}") for c in offered if not c.action.startswith("go(")]
    panes = [assemble((keymap.label(name), "bold $accent"), f" {name.title()}") for name in PANES]
    blocks: list[Block] = [(NOT_ADVICE, "$muted"), BLANK, heading(pane.title()), flow("   ", keys)]
    blocks += [*((BLANK, *about_pane) if about_pane else ()), BLANK, heading("Panes"), flow("   ", panes)]
    for group, members in groupby((key for key in KEYS if key.name not in PANES), lambda key: key.group):
        blocks += [BLANK, heading(group)]
        blocks += [labelled((" ".join(keymap.keys(k.name)), "bold $accent"), k.meaning, indent=18) for k in members]
    blocks += [BLANK, (f"To change a key, press {keymap.label('settings')} and search for its name.", "$muted")]
    return Notice(assemble("Help", (f"  forven-tui {__version__}", "$muted")), blocks, width=92)
