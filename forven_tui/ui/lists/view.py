"""What a pane says about one of its lists."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, ClassVar, Generic, NamedTuple

from forven_tui.core.keymap import Keymap
from forven_tui.core.listing import Key, Listing, Row
from forven_tui.core.permissions import Action
from forven_tui.core.times import age_text
from forven_tui.ui.content import Part
from forven_tui.ui.jump import Jump
from forven_tui.ui.layout import Block
from forven_tui.ui.lists.columns import Column

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab


class Room(NamedTuple):
    """The space that a detail has. More lines than `height` scroll."""

    width: int
    height: int
    zoomed: bool


class View(Generic[Row]):
    """Methods marked "reads" run on a reader thread and may raise `LabError`. The others must do no I/O."""

    #: As a `Jump` names it, and as its tab reads in a pane of several views.
    name = ""
    title = ""
    #: One row, and several where that is not the same with an "s".
    noun = "row"
    nouns: str | None = None
    #: What the open key leads to, as its hint reads: "runs". Empty if there are no `links`.
    opens = ""
    #: Its pane's actions on the selected row, each with the kind of write that the lab must allow for it.
    row_actions: ClassVar[Mapping[str, Action | None]] = {}
    #: Which of `ui.operations.OPERATIONS` the key for "new" starts, if any.
    creates = ""
    #: Newest first, so that the follow key can keep the cursor on the newest row.
    is_log = False
    #: A row that leaves this list still exists, so its detail goes on being read.
    reads_gone_rows = False
    #: The title of a third panel, which large screens have beneath the list.
    aside_title = ""

    def __init__(self, lab: Lab, keymap: Keymap) -> None:
        self.lab = lab
        self.keymap = keymap

    @property
    def plural(self) -> str:
        return self.nouns or f"{self.noun}s"

    def age(self, moment: datetime | None) -> Part:
        return age_text(moment, self.lab.clock()), "$muted"

    def forget(self) -> None:
        """The lab has changed: drop whatever is cached."""

    def listing(self) -> Listing[Row]:
        raise NotImplementedError

    def columns(self) -> Sequence[Column[Row]]:
        """Asked for once."""
        raise NotImplementedError

    def heading(self, row: Row) -> Part:
        """The detail's title."""
        raise NotImplementedError

    def sections(self, row: Row) -> Sequence[str]:
        return ("Summary",)

    def detail(self, row: Row, section: str, room: Room) -> Iterable[Block]:
        """Reads."""
        raise NotImplementedError

    def empty(self) -> Iterable[Block]:
        """Reads. Why there are no rows at all, and the next step."""
        return [f"No {self.plural} yet."]

    def beside_count(self) -> Part:
        """Reads. A few words in the list's title, such as "2 unreadable"."""
        return ""

    def aside(self, room: Room) -> Iterable[Block]:
        """Reads."""
        return ()

    def links(self, row: Row) -> Sequence[Jump]:
        """Reads. Where the open key leads; several are offered by their labels."""
        return ()

    def new_subject(self, row: Row) -> str | None:
        """What `creates` is about while the cursor is on this row."""
        return None

    def mark(self, row: Row) -> Part:
        """One cell before the first column."""
        return ""

    def identifier(self, row: Row, key: Key) -> str:
        """What the copy key sends."""
        return str(key)

    def help(self) -> Sequence[Block]:
        """What its marks and columns mean. The filter's fields and the orders are listed anyway."""
        return ()
