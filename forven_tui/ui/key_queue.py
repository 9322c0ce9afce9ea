"""Keys, handled strictly one after another.

Over a slow link several keys arrive in one packet. Textual would send them all to whatever had the
focus before the first, so that `/rsi` would sort and reload instead of filtering.
"""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, Protocol, cast

from textual import events
from textual.app import App
from textual.message_pump import MessagePump


class TakesKeys(Protocol):
    async def press(self, key: str) -> bool:
        """Act on a key, or return false to let the focused text field have it."""


class KeyQueue:
    def __init__(self, app: App[Any], forward: Callable[[events.Event], Awaitable[None]]) -> None:
        self._app = app
        self._forward = forward
        self._events: asyncio.Queue[events.Event | None] = asyncio.Queue()
        self._held: list[Awaitable[object]] = []
        self._busy = False

    @property
    def idle(self) -> bool:
        return not self._busy and self._events.empty()

    def put(self, event: events.Event) -> None:
        self._events.put_nowait(event)

    def hold(self, until: Awaitable[object]) -> None:
        """Keep the next key waiting, while a pane or a dialog is being mounted."""
        self._held.append(asyncio.ensure_future(until))
        self._events.put_nowait(None)

    async def run(self, report: Callable[[Exception], object]) -> None:
        while True:
            event = await self._events.get()
            self._busy = True
            try:
                while self._held:
                    await self._held.pop(0)
                if event is not None:
                    await self._handle(event)
            except Exception as fault:
                report(fault)
            self._busy = False

    async def _handle(self, event: events.Event) -> None:
        screen = self._app.screen
        if isinstance(event, events.Key) and await cast("TakesKeys", screen).press(_name(event)):
            return
        focused = screen.focused
        if focused is None:
            return
        await self._forward(event)
        # A field's own bindings run when the key has bubbled to the app; its report of the
        # change then bubbles the same way.
        for node in focused.ancestors_with_self * 2:
            await drained(node)


async def drained(node: MessagePump) -> None:
    """Wait until `node` has handled the messages it holds now, or has gone."""
    reached = asyncio.Event()
    if node.is_running and node.call_later(reached.set):
        waiter = asyncio.ensure_future(reached.wait())
        # Outside tests the app has no task of its own, and it outlives the queue.
        gone = () if isinstance(node, App) else (node.task,)
        await asyncio.wait((waiter, *gone), return_when=asyncio.FIRST_COMPLETED)
        waiter.cancel()


def _name(event: events.Key) -> str:
    modified = any(prefix in event.key for prefix in ("ctrl+", "alt+", "super+", "meta+"))
    if event.character and event.is_printable and not modified and event.character != " ":
        return event.character
    return event.key
