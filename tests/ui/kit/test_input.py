"""Keys as a slow link delivers them."""

import pytest

from forven_tui.ui.terminal.driver import InputDecoder, InputParser


@pytest.mark.parametrize(
    ("packets", "keys"),
    [
        ([b"\x1b"], ["escape"]),
        ([b"\x1b2"], ["escape", "2"]),
        ([b"\x1b", b"2"], ["escape", "2"]),
        ([b"\x1b\x1b", b"\x1bj"], ["escape", "escape", "escape", "j"]),
        ([b"\x1b", b"[A"], ["up"]),
        ([b"\x1b\x1bOB"], ["escape", "down"]),
        ([b"\xff\xe9j"], ["j"]),
        ([b"\xc3", b"\xa9"], ["é"]),
        ([b"\x1b[200~a y\x1b", b"[201~\x1bq"], ["a y", "escape", "q"]),
        ([b"\x1b[57413;129;43u\x1b[57410;129;47u\x1b[32;2;32u"], ["plus", "slash", "space"]),
    ],
)
def test_packets_become_the_keys_that_were_pressed(packets, keys):
    decoder = InputDecoder("utf-8")
    text = "".join(map(decoder.feed, packets)) + decoder.silence()
    assert [getattr(event, "key", None) or event.text for event in InputParser().feed(text)] == keys
