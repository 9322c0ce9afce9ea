"""Random keys over every pane and dialog, while files and rows change underneath.

Any exception in a key, a job or a drawing ends the walk, and so does a decision that no confirmation preceded.
"""

import os
import random
import shutil
from collections import Counter
from contextlib import ExitStack, chdir, suppress
from functools import partial
from pathlib import Path
from unittest import mock

from forven_tui.core.errors import LabError
from forven_tui.core.keymap import PANES
from forven_tui.core.permissions import Actor
from forven_tui.pipeline.brain import Brain
from forven_tui.ui.app import LabChanged
from forven_tui.ui.dialogs import Choice, Confirm, Form
from forven_tui.ui.lists import ListPane
from forven_tui.ui.menu import Menu
from tests.builders import skill_text, write_hypothesis, write_skill

EDITOR = """sh -c 'echo "- edited [/x]" >> "$1"' editor"""
HOSTILE = (
    "[/USDT]",
    "\x1b]0;title\x07\x1b[2J",
    "日本語 👩‍👩‍👧",
    "close[i] \\",
    '"',
    "conf>",
    "is:",
    "%_'",
    "\u202e",
    "5000",
)

_MOVES = "j j j j k k g G space b h l l l tab enter escape escape t t o up down"
_ACTS = "a d v p x + e E w u m M R K Z U H A P f s S r c C / : : ? q y n ctrl+s i comma"
_ANSWERS = "y y n escape escape enter enter enter tab tab down down up j w ctrl+s backspace a x"
_TYPING = "a y x 1 space backspace enter enter escape tab tab left up down ctrl+s ctrl+z"
_PACKET = "j k G g l h t s S a d p x 1 2 5 7 8 escape"
_SIZES = ((80, 24), (80, 24), (120, 40), (200, 60), (100, 30), (60, 16), (20, 5))
_PHRASES = ("GO LIVE", "PRUNE", "HALT", "TRIP", "FLATTEN")


class Walk:
    """The real watcher tells of changes if `watched`. Otherwise they are told at seeded moments, so a walk repeats."""

    def __init__(self, ui, lab, seed, *, watched=False):
        self.ui, self.lab, self.chance = ui, lab, random.Random(seed)
        self._watched, self._lag, self._untold = watched, random.Random(seed), False
        self.keys = 0
        #: Views and dialogs that were on screen, and kinds of decision that were confirmed.
        self.views, self.dialogs, self.decided = Counter(), Counter(), Counter()
        self._trail, self._cycles = [], None

    def run(self, keys):
        ui, lab = self.ui, self.lab
        with ExitStack() as stack:
            stack.enter_context(mock.patch.object(ui.app, "exit"))
            stack.enter_context(mock.patch("forven_tui.ui.app.show_for_selection"))
            self._confine(stack)
            # On the class, since a changed setting brings a new brain.
            self._cycles = stack.enter_context(mock.patch.object(Brain, "run", autospec=True, side_effect=Brain.run))
            if self._watched:
                lab.live.start(lambda _: ui.app.post_message(LabChanged()), only_watch=True)
                stack.callback(lab.live.stop)
            while self.keys < keys:
                try:
                    self._step()
                except AssertionError as error:
                    raise AssertionError(f"after {self.keys} keys, ending {self._trail[-25:]}:\n{ui.text}") from error

    def _confine(self, stack):
        """A form's `~` and relative paths lead to the folder around the home. A path that leaves it is a fault."""
        lab, scratch = self.lab, self.lab.home.resolve().parent
        stack.enter_context(mock.patch.dict(os.environ, HOME=str(scratch)))
        stack.enter_context(chdir(scratch))

        def confined(call, place, *arguments):
            path = Path(os.path.expanduser(arguments[place])).resolve()
            assert path.is_relative_to(scratch), f"{path} is outside the walk's folder"
            return call(*arguments)

        calls = (lab, "back_up", 0), (lab, "export_skills", 0), (lab, "save_csv", 1), (lab.imports, "begin", 0)
        for owner, name, place in calls:
            stack.enter_context(mock.patch.object(owner, name, partial(confined, getattr(owner, name), place)))

    def _step(self):
        ui, roll = self.ui, self.chance.random()
        if roll < 0.06:
            self._disturb()
            self._untold = not self._watched
        if self._untold and self._lag.random() < 0.3:
            self._untold = False
            ui.changed()
        before, dialog, undoable, cycles = self._decisions(), ui.dialog, ui.app.undo, self._cycles.call_count
        phrase = dialog.values.get("phrase") if isinstance(dialog, Form) else None
        keys = self._act(roll)
        after = self._decisions()
        changed = {kind for kind in before if before[kind] != after[kind]}
        if "trading" in changed and after["trading"] - before["trading"]:
            assert (phrase or "").strip() == "GO LIVE", "a strategy went live without the phrase"
        if self._cycles.call_count > cycles:
            changed -= {"stages", "trading", "skills"}  # The brain's own moves, in a cycle that was asked for.
        if changed:
            undone = undoable is not None and (keys == ["u"] or isinstance(dialog, Menu))
            assert undone or _confirms(dialog, keys, phrase), f"{changed} changed without a confirmation"
            self.decided.update(changed)
        assert set(ui.text).isdisjoint("\x1b\x07\u202e"), "a control character is on screen"
        focused = ui.app.screen_stack[0].focused
        assert ui.pane in getattr(focused, "ancestors", ()), "the pane has lost the keys"
        view = ui.pane.rows.view.name if isinstance(ui.pane, ListPane) else ""
        self.views[f"{type(ui.pane).__name__} {view}".strip()] += 1
        if ui.dialog is not None and ui.dialog is not dialog:
            self.dialogs[f"{type(ui.pane).__name__} {type(ui.dialog).__name__}"] += 1

    def _act(self, roll):
        """Do one thing, and return the keys that it pressed."""
        ui, chance = self.ui, self.chance
        if 0.06 < roll < 0.075:
            self._trail.append(size := chance.choice(_SIZES))
            ui.resize(*size)
            return []
        exporting = isinstance(ui.dialog, Form) and "path" in ui.dialog.values
        if ui.is_typing and roll > 0.75 and not exporting:
            self._trail.append(text := self._text())
            (ui.paste if roll > 0.97 else ui.type)(text)
            self.keys += 1
            return []
        keys = self._keys(roll)
        self._trail += keys
        self.keys += len(keys)
        ui.burst(*keys)
        return keys

    def _keys(self, roll):
        ui, chance = self.ui, self.chance
        if isinstance(ui.dialog, Choice | Menu) and roll > 0.6:
            return ["down"] * chance.randint(1, 12)
        if ui.dialog is not None or ui.is_typing:
            return [chance.choice((_TYPING if ui.dialog is None else _ANSWERS).split())]
        if roll < 0.16:
            return [str(chance.randrange(len(PANES)))]
        if roll < 0.24:
            # One packet of keys, which can open a dialog but holds nothing that answers one.
            return chance.choices(_PACKET.split(), k=chance.randint(2, 6))
        if roll < 0.45 and (offered := [hint.key for hint in ui.app.screen.query("FooterKey")]):
            return [chance.choice(offered[:3])]
        return [chance.choice((_MOVES if roll < 0.8 else _ACTS).split())]

    def _text(self):
        dialog = self.ui.dialog
        if isinstance(dialog, Form) and dialog.typing_in is not None and not dialog.values[dialog.typing_in.name]:
            if dialog.typing_in.name == "phrase":
                return next((phrase for phrase in _PHRASES if phrase in dialog.typing_in.label), "")
            return "5000"
        return self.chance.choice(HOSTILE)

    def _disturb(self):
        """Change the lab as another program would. The dashboard learns of it some keys later."""
        chance, lab = self.chance, self.lab
        skills = sorted(lab.home.glob("quant-skills/[!_]*/SKILL.md"))
        name, path = f"walk-{chance.randint(1, 40)}", chance.choice(skills) if skills else None
        kind = chance.choice(["new", "new", "edit", "break", "remove", "hypothesis", "memory", "proposal"])
        self._trail.append(f"<{kind}>")
        if kind == "new" or path is None:
            write_skill(lab.home, name, round(chance.random(), 2), description=chance.choice(HOSTILE), sample_size=25)
        elif kind == "edit":
            path.write_text(skill_text(path.parent.name, round(chance.random(), 2), description=chance.choice(HOSTILE)))
        elif kind == "break":
            path.write_bytes(path.read_bytes()[: chance.randint(0, 40)])
        elif kind == "remove":
            shutil.rmtree(path.parent)
        elif kind == "hypothesis":
            write_hypothesis(lab.home, f"h-{chance.randint(900, 920)}", f"{name} {chance.choice(HOSTILE)}")
        else:
            with suppress(LabError):
                if kind == "memory":
                    lab.memory.add(f"{name} {chance.choice(HOSTILE)}", Actor.USER)
                else:
                    lab.approvals.propose_skill_update(path.parent.name, Actor.AGENT, description=name)

    def _decisions(self):
        """What only a confirmation may change, read from the files and tables themselves."""
        source, skills = self.lab.store.source, self.lab.home / "quant-skills"
        stages = dict(source.execute_sql("SELECT id, stage FROM strategies").fetchall())
        verdicts = "('approved', 'denied', 'revised', 'completed')"
        return {
            "approvals": source.execute_sql(f"SELECT id, status FROM approvals WHERE status IN {verdicts}").fetchall(),
            "stages": stages,
            "trading": {strategy for strategy, stage in stages.items() if stage == "live_graduated"},
            "memory": source.execute_sql("SELECT body FROM brain_memory").fetchall(),
            "kill switch": self.lab.risk.state().kill_switch_active,
            "pause": self.lab.risk.state().paused,
            "excluded runs": self.lab.store.own.execute_sql("SELECT id FROM runs WHERE excluded").fetchall(),
            "archive": {path.name for path in skills.glob("_archived/*")},
            "hypotheses": {path.name for path in skills.glob("_hypotheses/*.json")},
            "skills": {path.parent.name: path.read_bytes() for path in skills.glob("[!_]*/SKILL.md")},
        }


def _confirms(dialog, keys, phrase):
    if isinstance(dialog, Form):
        return keys in (["enter"], ["w"], ["ctrl+s"]) and (phrase is None or phrase.strip() in _PHRASES)
    return isinstance(dialog, Confirm) and keys == ["y"]
