"""Drives the app by keys and clicks, and reads its screen. Every action returns once the app is at rest."""

import asyncio
import contextlib
import re
import traceback

from rich.cells import cell_len
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode
from textual import events
from textual._context import visible_screen_stack
from textual.geometry import Size

from forven_tui.core.places import theme_folders
from forven_tui.ui.app import ForvenApp
from forven_tui.ui.key_queue import drained
from forven_tui.ui.themes import Themes

PATIENCE_SECONDS = 60
_CHARACTERS = {"space": " ", "enter": "\r", "tab": "\t"}


class TextSnapshot(SingleFileSnapshotExtension):
    _file_extension = "txt"
    _write_mode = WriteMode.TEXT


class PictureSnapshot(TextSnapshot):
    _file_extension = "svg"


class Harness:
    def __init__(self, screen, snapshot=None, private_folder=None, *, size=(80, 24), theme="dark", ascii_only=False):
        self._runner = asyncio.Runner()
        self.app = ForvenApp(screen, Themes(theme_folders()).load(theme), ascii_only=ascii_only)
        self._running = self.app.run_test(size=size)
        self._snapshot, self._private_folder = snapshot, private_folder

    def __enter__(self):
        self._runner.run(self._running.__aenter__())
        with contextlib.ExitStack() as on_failure:
            on_failure.push(self)
            self.settle()
            on_failure.pop_all()
        return self

    def __exit__(self, *_):
        with self._runner:
            self.app.shell.jobs.close(PATIENCE_SECONDS)
            self._runner.run(self._running.__aexit__(None, None, None))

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
        return self._send([_key(key) for key in " ".join(keys).split()], settle=False)

    def type(self, text):
        return self._send([_key({" ": "space", "\n": "enter"}.get(character, character)) for character in text])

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
        async def resize():
            self.app._driver._size = (width, height)
            self.app.post_message(events.Resize(Size(width, height), Size(width, height)))
            await self._until(lambda: self.app.screen.outer_size == (width, height))

        self._runner.run(resize())
        return self.settle()

    def call(self, function):
        """Run something on the app's own thread, such as `lambda: ui.shell.jump(...)`."""
        self.shell.jobs.deliver(function)
        return self.settle()

    def changed(self):
        """Do what the watcher does after the lab has changed."""
        dashboard = self.app.screen_stack[0]
        dashboard.lab.skills.refresh()
        return self.call(dashboard.reload)

    def wait_for(self, wanted):
        """Wait until some text is on screen or a function returns true. For `live=True`.

        The list, its count, the detail and the status are read apart, so wait for each one that the test looks at.
        """
        return self.watch_for(wanted).settle()

    def watch_for(self, wanted):
        """The same, while the app is still busy."""
        try:
            self._runner.run(self._until(wanted if callable(wanted) else lambda: wanted in self.text))
        except TimeoutError:
            raise AssertionError(f"{wanted!r} never came:\n{self.text}") from None
        return self

    def settle(self):
        self._runner.run(asyncio.wait_for(come_to_rest(self.app), PATIENCE_SECONDS))
        faults, self.shell.jobs.faults = self.shell.jobs.faults, []
        assert not faults, "".join(traceback.format_exception(faults[0]))
        if self.app._exception:
            raise self.app._exception
        return self

    @property
    def shell(self):
        return self.app.shell

    @property
    def pane(self):
        return self.app.screen_stack[0].pane

    @property
    def selected(self):
        """The row under the cursor of a list pane."""
        return self.pane.selected

    @property
    def dialog(self):
        return self.app.screen if len(self.app.screen_stack) > 1 else None

    @property
    def remark(self):
        """What the status line has just said, or ""."""
        return self.shell.remark.text if self.shell.remark else ""

    @property
    def exited(self):
        return self.app._exit

    @property
    def lines(self):
        return [strip.text.rstrip() for strip in self.strips()]

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def words(self):
        """The screen without frames and line breaks, to look for a sentence that may be wrapped."""
        region = self.dialog.children[0].region if self.dialog else self.app.screen.region
        shown = (strip.crop(region.x, region.right).text for strip in self.strips()[region.y : region.bottom])
        return " ".join(re.sub("[│┃╭╮╰╯├┤─]", " ", " ".join(shown)).split())

    def line_with(self, text):
        found = next((line for line in self.lines if text in line), None)
        assert found is not None, f"{text!r} is not on screen:\n{self.text}"
        return found

    def strips(self):
        return _strips(self.app)

    def snapshot(self, name=None, *, picture=False):
        """Compare the screen with the stored one, as text or in colour. Store it with `--snapshot-update`."""
        assert str(self._private_folder) not in self.text, "a path of this machine is on screen"
        shown = f"{self.text}\n"
        if picture:
            with self.app._context():
                shown = re.sub(r"terminal-\d+", "terminal", self.app.export_screenshot(title="", simplify=True))
        assert shown == self._snapshot(name=name, extension_class=PictureSnapshot if picture else TextSnapshot)
        return self

    def _mouse(self, kind, text):
        y = self.lines.index(line := self.line_with(text))
        x = cell_len(line[: line.index(text)])
        return kind(None, x, y, 0, 0, 1, False, False, False, x, y)

    def _send(self, inputs, *, settle=True):
        for event in inputs:
            self.app.post_message(event)
        return self.settle() if settle else self

    async def _until(self, condition):
        async with asyncio.timeout(PATIENCE_SECONDS):
            while not condition():
                await asyncio.sleep(0.01)


async def come_to_rest(app):
    calm = 0
    while calm < 2 and not app._exit and not app._exception:
        await drained(app)
        await app.shell.until(lambda: app.shell.jobs.idle, patience=0.05)
        nodes = [app, *(node for screen in app.screen_stack for node in screen.walk_children(with_self=True))]
        for node in nodes:
            if node.message_queue_size:
                await drained(node)
        drawing = [screen for screen in app.screen_stack if screen.is_current and _has_drawing_to_do(screen)]
        for screen in drawing:
            await drained(screen)
            screen._on_timer_update()
        _strips(app)
        busy = drawing or not app.keys.idle or not app.shell.jobs.idle or any(n.message_queue_size for n in nodes)
        calm = 0 if busy else calm + 1


def _strips(app):
    with app._context():
        token = visible_screen_stack.set(app._background_screens)
        try:
            return app.screen._compositor.render_strips()
        finally:
            visible_screen_stack.reset(token)


def _has_drawing_to_do(screen):
    # A screen behind a dialog always says that it needs a repaint, for when the dialog closes.
    repaint = screen._repaint_required and screen.is_active
    return screen._layout_required or repaint or screen._dirty_widgets or screen._callbacks


def _key(name):
    return events.Key(name, name if len(name) == 1 else _CHARACTERS.get(name))
