"""Whether a file that has stopped growing looks as if its writer had only paused."""

import glob
import os
import stat
from contextlib import suppress

from forven_tui.importers.folders import Found

_SAMPLE_BYTES = 4096
_ZIP_START, _ZIP_END = b"PK\x03\x04", b"PK\x05\x06"
#: Statistics that pandas has printed end without a newline.
_LAST_WORDS = (b"\n", b"\r", b"dtype: object")
#: Byte-order marks, and the other half of a UTF-16 character.
_FILLER = b"\xef\xbb\xbf\xff\xfe\0"


def looks_unfinished(found: Found) -> bool:
    """Judged by its two ends alone. Any text that stops in mid-line may stop in mid-number."""
    if not found.is_ordinary or found.is_database:
        return False
    try:
        with open(found.path, "rb") as file:
            head = file.read(_SAMPLE_BYTES)
            file.seek(max(0, file.seek(0, os.SEEK_END) - _SAMPLE_BYTES))
            tail = file.read(_SAMPLE_BYTES)
    except OSError:
        return False
    if head.startswith(_ZIP_START):
        return _ZIP_END not in tail
    if head.lstrip(_FILLER + b" \t\r\n").startswith((b"{", b"[")):
        return not tail.rstrip(_FILLER + b" \t\r\n").endswith((b"}", b"]"))
    return not tail.rstrip(_FILLER).endswith(_LAST_WORDS)


def is_open_for_writing(found: Found) -> bool:
    """As far as Linux tells, which is of this user's processes on this machine. Elsewhere, False."""
    target = os.path.realpath(found.path)
    for descriptor in glob.iglob("/proc/[0-9]*/fd/*"):
        with suppress(OSError):
            if os.readlink(descriptor) == target and os.lstat(descriptor).st_mode & stat.S_IWUSR:
                return True
    return False
