"""Reads a trade file as a table or as a bot's database, by its content."""

import tempfile
from contextlib import suppress
from pathlib import Path, PurePath
from typing import BinaryIO

from forven_tui.importers import limits
from forven_tui.importers.errors import NotTextError, UnreadableError
from forven_tui.importers.reading.document import Document
from forven_tui.importers.trades.freqtrade_bot import SQLITE_MARK, read_bot_database
from forven_tui.importers.trades.own_format import is_trade_heading, read_trade_table
from forven_tui.trades.rules import TradeFile


def read_file(path: Path) -> TradeFile:
    """Read a file without changing it."""
    try:
        with path.open("rb") as file:
            head = file.read(len(SQLITE_MARK))
            if head != SQLITE_MARK or not path.is_file():
                limits.check_size(path.stat().st_size)
                return read_data(head + file.read(limits.FILE_BYTES), path.name)
    except OSError as error:
        raise UnreadableError(f"{error.strerror or error}.") from None
    # Opened where it lies, since a running bot keeps its latest trades in a file beside it.
    return read_bot_database(path, path.name)


def read_data(data: bytes, name: str) -> TradeFile:
    """Read a file's content. Its name matters only as a hint that a bot traded on paper."""
    limits.check_size(len(data))
    if data.startswith(SQLITE_MARK):
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, "bot.sqlite")
            copy.write_bytes(data)
            return read_bot_database(copy, PurePath(name).name)
    if not data.strip():
        raise UnreadableError("The file is empty.")
    if not data.startswith(b"PK\x03\x04"):
        with suppress(NotTextError):
            return read_trade_table(Document.from_bytes(data, is_trade_heading))
    raise UnreadableError(
        "This is not CSV, JSON or a freqtrade database. Save a spreadsheet as CSV in UTF-8, and unpack an archive."
    )


def read_stream(stream: BinaryIO, name: str) -> TradeFile:
    return read_data(stream.read(limits.FILE_BYTES + 1), name)


def read_value(value: object) -> TradeFile:
    """Read parsed JSON: one trade or a list of them."""
    return read_trade_table(Document(is_trade_heading, value=value))
