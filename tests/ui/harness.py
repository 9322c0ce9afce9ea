"""Drives the app by keys and clicks, and reads its screen. Every action returns once the app is at rest."""

import asyncio
import contextlib
import contextvars
import re
import traceback

from rich.cells import cell_len
from rich.segment import Segment
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode
from textual import events
from textual.binding import Binding
from textual.color import TRANSPARENT
from textual.keys import key_to_character
from textual.renderables.background_screen import BackgroundScreen
from textual.strip import Strip
from textual.widgets import Input, TextArea

from forven_tui.core.places import theme_folders
from forven_tui.ui.app import ForvenApp, LabChanged, Timings
from forven_tui.ui.pane import Pane
from forven_tui.ui.themes import Themes

PATIENCE_SECONDS = 60
_SCROLLBAR = re.compile("[▁▂▃▄▅▆▇](?=│|$)")
#: However slowly a test runs, no timer fires in it and no key gives up waiting for a read.
TIMELESS = Timings(fresh=3600, settling=PATIENCE_SECONDS, opening=PATIENCE_SECONDS, ages=3600, retry=3600)


class TextSnapshot(SingleFileSnapshotExtension):
    _file_extension = "txt"
    _write_mode = WriteMode.TEXT


class Typed(str):
    """Text to type, where a plain string would name keys."""


class Harness:
    def __init__(self, screen, snapshot=None, private_folder=None, *, size=(80, 24), **options):
        self._runner, self._context = asyncio.Runner(), contextvars.copy_context()
        self.app = make_app(screen, **options)
        self._running = self.app.run_test(size=size)
        self._snapshot, self._private_folder = snapshot, private_folder

    def __enter__(self):
        self.pilot = self._run(self._running.__aenter__())
        with contextlib.ExitStack() as on_failure:
            on_failure.push(self)
            self.settle()
            on_failure.pop_all()
        return self

    def __exit__(self, *_):
        with self._runner:
            self._run(self._running.__aexit__(None, None, None))
            self.app.threads.close(PATIENCE_SECONDS)

    def press(self, *keys):
        """Keys by name or character, alone or with spaces between: `press("j j enter")`."""
        for key in " ".join(keys).split():
            self.burst(key)
        return self

    def burst(self, *keys):
        """Keys that arrive in one packet, with no time between them."""
        return self.send(*keys).settle()

    def send(self, *keys):
        """Without waiting for anything."""
        return self._send(key_events(" ".join(keys)), settle=False)

    def type(self, text):
        return self._send(key_events(Typed(text)))

    def paste(self, text):
        return self._send([events.Paste(text)])

    def click(self, text, *, times=1):
        """Click the first place where `text` is shown."""
        for kind in (events.MouseDown, events.MouseUp) * times:
            self._send([self._mouse(kind, text)], settle=False)
        return self.settle()

    def wheel(self, text, *, down=True):
        return self._send([self._mouse(events.MouseScrollDown if down else events.MouseScrollUp, text)])

    def menu(self, words):
        """Choose the first menu entry that has these words."""
        return self.press(":").type(words).press("enter")

    def resize(self, width, height):
        self._run(self.pilot.resize_terminal(width, height))
        self._run(self._until(lambda: self.app.screen.outer_size == (width, height)))
        return self.settle()

    def call(self, function):
        """Run something on the app's own thread, such as `lambda: ui.app.push_screen(...)`."""
        self.app.call_later(function)
        return self.settle()

    def jump(self, target):
        return self._send([Pane.Jumped(target)], to=self.app.screen)

    def changed(self):
        """Do what the watcher does after the lab has changed."""
        self.pane.lab.skills.refresh()
        return self._send([LabChanged()])

    def wait_for(self, wanted):
        """Wait until some text is on screen or a function returns true. For `live=True`.

        The list, its count, the detail and the status are read apart, so wait for each one that the test looks at.
        """
        return self.watch_for(wanted).settle()

    def watch_for(self, wanted):
        """The same, while the app is still busy."""
        try:
            self._run(self._until(wanted if callable(wanted) else lambda: wanted in self.text))
        except TimeoutError:
            raise AssertionError(f"{wanted!r} never came:\n{self.text}") from None
        return self

    def settle(self):
        self._run(asyncio.wait_for(come_to_rest(self.pilot), PATIENCE_SECONDS))
        faults, self.app.faults = self.app.faults, []
        assert not faults, "".join(traceback.format_exception(faults[0]))
        assert not self.app.return_code, "the app has crashed"
        return self

    @property
    def pane(self):
        return self.app.screen_stack[0].pane

    @property
    def selected(self):
        """The row under the cursor of a list pane."""
        return self.pane.selected

    @property
    def is_typing(self):
        return isinstance(self.app.focused, Input | TextArea)

    @property
    def dialog(self):
        return self.app.screen if len(self.app.screen_stack) > 1 else None

    @property
    def remark(self):
        """What the status line has just said, or ""."""
        return self.app.remark.text if self.app.remark else ""

    @property
    def exited(self):
        return self.app.return_code is not None

    @property
    def lines(self):
        return [strip.text.rstrip() for strip in self.strips()]

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def words(self):
        """The screen without frames and line breaks, to look for a sentence that may be wrapped."""
        return screen_words(self.app, self.strips())

    def line_with(self, text):
        found = next((line for line in self.lines if text in line), None)
        assert found is not None, f"{text!r} is not on screen:\n{self.text}"
        return found

    def strips(self):
        return self._context.copy().run(screen_strips, self.app)

    def snapshot(self, name=None):
        """Compare the screen with the stored text. Store it with `--snapshot-update`."""
        self._run(finish_drawing(self.pilot))
        assert str(self._private_folder) not in self.text, "a path of this machine is on screen"
        assert f"{self.text}\n" == self._snapshot(name=name, extension_class=TextSnapshot)
        return self

    def _mouse(self, kind, text):
        y = self.lines.index(line := self.line_with(text))
        x = cell_len(line[: line.index(text)])
        return kind(None, x, y, 0, 0, 1, False, False, False, x, y)

    def _run(self, coroutine):
        return self._runner.run(coroutine, context=self._context)

    def _send(self, inputs, *, settle=True, to=None):
        for event in inputs:
            (to or self.app).post_message(event)
        return self.settle() if settle else self

    async def _until(self, condition):
        async with asyncio.timeout(PATIENCE_SECONDS):
            while not condition():
                await self.pilot.pause(0.01)


def make_app(screen, *, theme="dark", timings=TIMELESS, **options):
    lab = getattr(screen, "lab", None)
    app = ForvenApp(screen, Themes(theme_folders()).load(theme), lab, timings=timings, **options)
    app.delay_update = lambda *_: None  # The command palette asks for a few frames without drawing as it closes.
    return app


async def come_to_rest(pilot):
    """Wait until no key, worker or message is left. `Pilot.press` would wait for an idle CPU, 40 ms a key."""
    app, drawn = pilot.app, False
    while app.return_code is None:
        await asyncio.sleep(0)
        working = [worker for worker in app.workers if worker.group != "keys" and not worker.is_finished]
        if app.threads.writing or app.threads.reading:
            drawn = False
            await asyncio.sleep(0.001)
        elif not app.keys.idle or any(map(_will_go_on, working)) or _has_more_to_do(app):
            drawn = False
        elif drawn:
            return
        else:
            await pilot.pause(0)
            drawn = True


async def finish_drawing(pilot):
    """One layout can ask for another, as for a scrollbar, and the screen beneath a dialog is drawn on a timer."""
    before, now = None, []
    while before != now:
        await come_to_rest(pilot)
        before, now = now, [(node.region, node.virtual_size) for node in pilot.app.screen.walk_children()]
    for _ in range(2 * (len(pilot.app.screen_stack) > 1)):
        pilot.app.screen.refresh()
        await pilot.pause()
        await come_to_rest(pilot)


def key_events(keys):
    names = keys if isinstance(keys, Typed) else keys.split()
    return [_key({" ": "space", "\n": "enter", "\t": "tab"}.get(name, name)) for name in names]


def screen_strips(app):
    options = app.console.options.update_dimensions(*app.size)
    segments = app.console.render(BackgroundScreen(app.screen, TRANSPARENT), options)
    return [Strip(line) for line in Segment.split_lines(segments)]


def screen_words(app, strips):
    region = app.screen.body.region if hasattr(app.screen, "body") else app.screen.region
    shown = (_SCROLLBAR.sub("", strip.crop(region.x, region.right).text) for strip in strips[region.y : region.bottom])
    return " ".join(re.sub("[│┃╭╮╰╯├┤─]", " ", " ".join(shown)).split())


def _will_go_on(worker):
    """An action with its dialog open waits for the test."""
    return worker.group != "default" or len(worker.node.app.screen_stack) == 1


def _has_more_to_do(app):
    """A widget holds its lock while it is composed again, when it may have no children and no messages."""
    widgets = (widget for screen in app.screen_stack for widget in screen.walk_children(with_self=True))
    return app.message_queue_size or any(widget.message_queue_size or widget.lock.is_locked for widget in widgets)


def _key(name):
    """As the terminal's driver names it."""
    if len(name) > 1:
        return events.Key(name, {"enter": "\r", "tab": "\t"}.get(name) or key_to_character(name))
    (binding,) = Binding.make_bindings([("comma" if name == "," else name.strip() or "space", "")])
    return events.Key(binding.key, name)
