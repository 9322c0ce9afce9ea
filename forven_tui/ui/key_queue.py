"""Keys, delivered strictly one after another.

Over a slow link several keys arrive in one packet. Textual would send them all to whatever had the
focus before the first, so that `/rsi` would sort and reload instead of filtering.
"""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from textual import events
from textual.app import App
from textual.command import CommandPalette
from textual.message_pump import MessagePump
from textual.worker import WorkerError

#: Messages about drawing may never stop coming, so the wait for those that a key caused has an end.
_MOST_ROUNDS = 3


class KeyQueue:
    def __init__(self, app: App[Any], deliver: Callable[[events.Event], Awaitable[None]], patience: float) -> None:
        self._app, self._deliver, self._patience = app, deliver, patience
        self._events: asyncio.Queue[events.Event] = asyncio.Queue()
        self._held: list[asyncio.Future[Any]] = []
        self._busy = False
        #: How many keys have been delivered.
        self.count = 0

    @property
    def idle(self) -> bool:
        return not self._busy and self._events.empty()

    def put(self, event: events.Event) -> None:
        self._events.put_nowait(event)

    def hold(self, until: Awaitable[object]) -> None:
        """Keep the next key waiting, though not for ever: it may be meant for a dialog that is about to open."""
        self._held.append(asyncio.ensure_future(until))

    async def run(self) -> None:
        while True:
            event = await self._events.get()
            self._busy = True
            if self._held:
                await self._settle()
            if isinstance(self._app.screen, CommandPalette) and not getattr(event, "is_printable", True):
                await self._search_ends()
            self.count += 1
            await self._deliver(event)
            await self._settle()
            self._busy = False

    async def _settle(self) -> None:
        """Wait until the key has bubbled to its binding, and whatever that opened or focused is ready."""
        app, rounds = self._app, 0
        while True:
            if held := self._held:
                self._held = []
                await asyncio.wait(held, timeout=self._patience)
            if not app.screen_stack:
                return
            target = app.focused or app.screen
            path = target.ancestors_with_self
            for node in path:
                await _drained(node)
            moved = not app.screen_stack or target is not (app.focused or app.screen)
            rounds = 0 if moved or self._held else rounds + 1
            if rounds == _MOST_ROUNDS or (rounds and not any(node.message_queue_size for node in path)):
                return

    async def _search_ends(self) -> None:
        """Or enter would run what the palette listed before the last letters."""
        for worker in self._app.workers:
            if worker.node is self._app.screen and not worker.is_cancelled:
                with suppress(WorkerError):
                    await worker.wait()


async def _drained(node: MessagePump) -> None:
    """Wait until `node` has handled the messages it holds now, or has gone."""
    reached = asyncio.get_running_loop().create_future()
    if node.call_later(lambda: reached.set_result(None)):
        # Outside tests the app has no task of its own, and it outlives the queue.
        gone = () if isinstance(node, App) else (node.task,)
        await asyncio.wait((reached, *gone), return_when=asyncio.FIRST_COMPLETED)
