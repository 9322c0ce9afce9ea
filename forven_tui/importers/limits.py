"""How much a file may hold, and the errors that refuse one. Each limit is far above what the tools write."""

from forven_tui.core.errors import InvalidInputError
from forven_tui.core.files import LARGEST_IMPORT

MEGABYTE = 1024 * 1024

FILE_BYTES = LARGEST_IMPORT
#: Everything unpacked from one archive, the archives within it included.
UNZIPPED_BYTES = 512 * MEGABYTE
ARCHIVE_MEMBERS = 10_000
#: A zipped folder of freqtrade's zips is two deep.
ARCHIVE_DEPTH = 3
FOLDER_DEPTH = 32
FOLDER_FILES = 200_000
COLUMNS = 20_000
#: Headings times records: JSON objects that share no keys would otherwise fill the memory.
CELLS = 50_000_000
#: A workbook's sheet is held as a whole grid, however few of its cells are filled.
WORKBOOK_CELLS = 5_000_000
HTML_BYTES = 64 * MEGABYTE


def megabytes(size: int) -> str:
    return f"{size / MEGABYTE:,.0f} MB"


def check_size(size: int) -> None:
    if size > FILE_BYTES:
        raise UnreadableError(f"The file is too large: {megabytes(size)}, and the limit is {megabytes(FILE_BYTES)}.")


class UnreadableError(InvalidInputError):
    """The file looks like a result, but is damaged, ambiguous or past a limit."""


class NotTextError(UnreadableError):
    """The file is empty, binary, or in an encoding that we do not read."""


class NotAResultError(InvalidInputError):
    """The file is something else. Within a folder, that is no fault."""
