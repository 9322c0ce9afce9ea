"""The settings: a list that is searched as one types, and the way from there to a changed value."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from textual import events, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.widgets import OptionList
from textual.worker import Worker

from forven_tui.core.errors import ConflictError, LabError
from forven_tui.core.permissions import Actor
from forven_tui.core.places import SETTINGS_FILE, short_path, theme_folders
from forven_tui.lab.preferences import Preferences
from forven_tui.lab.settings import KEYS_PREFIX, Settings, value_at
from forven_tui.lab.settings_catalogue import Setting, catalogue
from forven_tui.ui.content import BLANK, Part, assemble, fit
from forven_tui.ui.dialogs import Confirm, Field, Form
from forven_tui.ui.dialogs.dialog import Dialog
from forven_tui.ui.layout import Block, alert, heading, labelled, paragraph
from forven_tui.ui.themes import Themes
from forven_tui.ui.widgets.line_field import LineField
from forven_tui.ui.widgets.text_view import TextView

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab
    from forven_tui.ui.app import ForvenApp

_THEME = "interface.theme"
#: Meanings join the list on a screen that is at least `_WIDE`.
_NAME_WIDTH, _VALUE_WIDTH, _WIDE = 40, 18, 120
#: The lines of the dialog that are not the list's.
_AROUND_LIST = 13


async def change_settings(app: ForvenApp, lab: Lab, subject: str | None) -> None:
    settings = [each for each in await app.read(catalogue) if each.counts_in_a_forven_home or not lab.attached]
    await app.push_screen_wait(SettingsDialog(lab, settings, subject or ""))


class SettingsDialog(Dialog[None]):
    AUTO_FOCUS = "LineField"
    DEFAULT_CSS = """
    SettingsDialog {
        OptionList {
            margin-top: 1; scrollbar-size-vertical: 1; background: $background;
            text-wrap: nowrap; text-overflow: ellipsis;
        }
        #about { height: 5; }
    }
    """
    BINDINGS = [
        *(Binding(key, f"step({by})", priority=True) for key, by in (("down,tab", 1), ("up,shift+tab", -1))),
        *(Binding(key, f"step({by}, True)", priority=True) for key, by in (("pagedown", 1), ("pageup", -1))),
        Binding("ctrl+r", "change(True)"),
    ]

    def __init__(self, lab: Lab, settings: Sequence[Setting], search: str) -> None:
        where = "ours only: Forven keeps its gates and limits" if lab.attached else short_path(lab.home / SETTINGS_FILE)
        super().__init__(assemble("Settings", (f"  {where}", "not bold $muted")), width=150)
        self._lab, self._all, self._found = lab, settings, list(settings)
        self._search = LineField(search, "Type to search names and meanings")
        self._list, self._about = OptionList(compact=True), TextView(id="about")
        self._list.can_focus = self.body.can_focus = False
        self._marked: int | None = None
        self._drawn_for = lab.settings
        #: What the last change did, until the cursor moves.
        self._news: Block = None

    @property
    def selected(self) -> Setting | None:
        return None if self._list.highlighted is None else self._found[self._list.highlighted]

    def compose_controls(self) -> ComposeResult:
        yield from (self._search, self._list, self._about)

    def hints(self) -> list[Part]:
        return [
            self.hint("enter", "change", "change(False)"),
            self.hint("ctrl+r", "reset", "change(True)"),
            self.hint("↑/↓", "move", "step(1)"),
            self.hint("esc", "close", "cancel"),
            assemble(("•", "$warning"), (" not the default", "$muted")),
        ]

    def on_mount(self) -> None:
        self.watch(self._search, "value", self._find)

    def on_resize(self, event: events.Resize) -> None:
        self._list.styles.height = max(2, min(event.size.height - _AROUND_LIST, 26))

    def on_input_submitted(self) -> None:
        self.action_change(False)

    def on_option_list_option_selected(self) -> None:
        self.action_change(False)

    def on_option_list_option_highlighted(self) -> None:
        self._mark()

    def on_worker_state_changed(self, event: Worker.StateChanged) -> None:
        self.app.on_worker_state_changed(event)

    def reload(self) -> None:
        if self._drawn_for is not self._lab.settings:
            self._fill(self._list.highlighted or 0)

    def action_step(self, by: int, pages: bool = False) -> None:
        if (at := self._list.highlighted) is not None:
            self._news = None
            self._list.highlighted = max(
                0, min(at + by * (self._list.size.height if pages else 1), len(self._found) - 1)
            )

    @work(exit_on_error=False)
    async def action_change(self, reset: bool) -> None:
        if (setting := self.selected) is None:
            return
        try:
            done = await (self._store(setting, None, self._lab.settings) if reset else self._ask(setting))
            self._news = done and (done, "$gain")
        except LabError as error:
            self._news = alert(str(error))
        self._fill(self._list.highlighted or 0)

    async def _ask(self, setting: Setting) -> str | None:
        """The form comes back with what was typed until that is stored, or the form itself is given up."""
        text, problem = setting.text(value_at(self._lab.settings, setting.name)), None
        while True:
            seen = self._lab.settings
            field = Field(
                "value",
                setting.how_to_type,
                text,
                required=not (text or setting.is_list or isinstance(setting.default, str)),
                check=partial(_check, setting, seen),
                lines=7 if setting.is_list else 1,
                options=setting.choices,
            )
            body: list[Block] = [setting.meaning, BLANK, self._values(setting), problem and alert(problem)]
            if (typed := await self.app.push_screen_wait(Form(setting.name, [field], body))) is None:
                return None
            text, problem = typed["value"], None
            try:
                if done := await self._store(setting, setting.parsed(text), seen):
                    return done
            except LabError as error:
                problem = str(error)

    async def _store(self, setting: Setting, value: object, seen: Settings) -> str | None:
        """None if the operator thought better of it."""
        app, lab = self.app, self._lab
        old, new = value_at(seen, setting.name), setting.after(seen, value)
        if value_at(lab.settings, setting.name) != old:  # Or the question would start from a past value.
            raise ConflictError("It has just been changed in the file. Nothing was written; look at it again.")
        if old == new:
            return "Nothing changed."
        themes = Themes(theme_folders(lab.environ))
        if setting.name == _THEME and new:
            await app.read(themes.load, new)
        if setting.stake and await app.push_screen_wait(_question(setting, old, new)) is None:
            return None
        await app.control(lab.change_setting, setting.name, value, Actor.UI, seen)
        if setting.name.startswith(KEYS_PREFIX):
            app.keymap.remap(lab.settings.interface.keys)
            app.set_keymap(app.keymap.remapped)
        elif setting.name == _THEME and not app.no_color:
            look, _ = await app.control(lambda: themes.first_usable(new or Preferences(lab.environ).get("theme")))
            app.use_theme(look)
        return "Saved. It counts from the next start." if setting.needs_a_start else "Saved, and in use now."

    def _find(self, typed: str) -> None:
        words = typed.casefold().split()

        def fits(text: str) -> bool:
            return all(word in f"{text} {text.replace('_', ' ')}".casefold() for word in words)

        found = [each for each in self._all if fits(f"{each.name} {each.meaning}")]
        self._found, self._news = sorted(found, key=lambda each: not fits(each.name)), None
        self._fill(0)

    def _fill(self, at: int) -> None:
        self._drawn_for, self._marked = self._lab.settings, None
        self._list.set_options(self._row(each, " ") for each in self._found)
        self._list.highlighted = at if self._found else None
        self._mark()

    def _mark(self) -> None:
        before, self._marked = self._marked, self._list.highlighted
        for at, mark in ((before, " "), (self._marked, ">")):
            if at is not None:
                self._list.replace_option_prompt_at_index(at, self._row(self._found[at], mark))
        if (setting := self.selected) is None:
            self._about.show([heading("No setting has these words")])
            return
        last = self._news or self._values(setting)
        self._about.show([BLANK, paragraph(setting.meaning, limit=2 if self._news else 3), last])

    def _row(self, setting: Setting, mark: str) -> Content:
        value, (section, _, key) = value_at(self._lab.settings, setting.name), setting.name.rpartition(".")
        is_changed, is_wide = value != setting.default, self.app.size.width >= _WIDE
        shown = (setting.shown(value), "bold" if is_changed else "$secondary")
        return assemble(
            (f"{mark} ", "bold $accent"),
            fit(assemble((f"{section}.", "$muted"), key), _NAME_WIDTH),
            ("• " if is_changed else "  ", "$warning"),
            assemble(fit(shown, _VALUE_WIDTH), (f"  {setting.meaning}", "$muted")) if is_wide else shown,
        )

    def _values(self, setting: Setting) -> Content:
        note = "A change counts from the next start." * setting.needs_a_start
        now, default = setting.shown(value_at(self._lab.settings, setting.name)), setting.shown(setting.default)
        if now == default:
            return assemble(("Now ", "$muted"), (now, "bold"), (", the default.  ", "$muted"), (note, "$warning"))
        return assemble(("Now ", "$muted"), (now, "bold"), ("  Default ", "$muted"), f"{default}  ", (note, "$warning"))


def _check(setting: Setting, settings: Settings, text: str) -> None:
    setting.after(settings, setting.parsed(text))


def _question(setting: Setting, old: Any, new: Any) -> Confirm:
    verb = "Loosen" if setting.loosens(old, new) else "Change"
    body = [labelled("From", setting.shown(old), indent=6), labelled("To", (setting.shown(new), "bold"), indent=6)]
    return Confirm(
        f"{verb} {setting.name}?",
        [(setting.meaning, "$muted"), BLANK, *body, BLANK, setting.stake],
        yes=verb.lower(),
        danger=True,
    )
