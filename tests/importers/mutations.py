"""Seeded damage to result files. Whatever comes of it must be runs or a plain refusal."""

import io
import json
import math
import random
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from forven_tui.core.errors import InvalidInputError
from forven_tui.core.permissions import Actor
from forven_tui.core.values import dump_json
from forven_tui.importers.trade_files import read_data
from forven_tui.lab.lab import Lab
from forven_tui.runs import wording
from forven_tui.ui.charts.equity import equity_chart
from forven_tui.ui.charts.months import months_chart
from forven_tui.ui.layout import lay_out
from forven_tui.ui.lists import Room
from tests.importers.samples import MT4_STATEMENT, MT5_HISTORY, every_sample, web_page, zipped

ACCOUNTS = (MT4_STATEMENT, MT5_HISTORY)
_PIECES = [*b',;"\n\r\t|%-.()[]{}:\0\xff 09e'.decode("latin-1"), "NaN", "1e999", "9" * 40, "\\ud800"]
_VALUES = [None, True, -1, 0, 1e308, -1e308, 1e-320, 10**400, math.nan, "", "x", "\ud800", "1,5"]
_VALUES += [[], {}, [None], [[]], {"a": {}}, "9999-12-31T23:59:59-23:00", "x" * 999]


def damaged_files(seed: int) -> Iterator[bytes]:
    chance, files = random.Random(seed), [*every_sample(), *(web_page(each).encode() for each in ACCOUNTS)]
    while True:
        data = chance.choice(files)
        if data[:1] in b"{[" and chance.random() < 0.7:
            value = json.loads(data)
            for _ in range(chance.randint(1, 3)):
                value = _with_another_value(value, chance)
            yield json.dumps(value).encode()
        elif data.startswith(b"PK") and chance.random() < 0.8:
            # Damage to the zip itself never reaches the reader of a workbook.
            archive = zipfile.ZipFile(io.BytesIO(data))
            members = {name: archive.read(name) for name in archive.namelist()}
            name = chance.choice([each for each in members if "theme" not in each])
            yield zipped(members | {name: _with_other_bytes(members[name], chance)})
        else:
            for _ in range(chance.randint(1, 4)):
                data = _with_other_bytes(data, chance)
            yield data


def _with_other_bytes(data: bytes, chance: random.Random) -> bytes:
    start = chance.randrange(len(data) + 1)
    end = chance.choice([start, start + 1, start + 8, start + 60, len(data)])
    piece = chance.choice([b"", chance.choice(_PIECES).encode("latin-1"), data[start:end] * 2])
    return data[:start] + piece + data[end:]


def _with_another_value(value: Any, chance: random.Random) -> Any:
    if not value or not isinstance(value, dict | list) or chance.random() < 0.1:
        return chance.choice(_VALUES)
    key = chance.choice([*value]) if isinstance(value, dict) else chance.randrange(len(value))
    changed = value.copy()
    changed[key] = _with_another_value(value[key], chance)
    return changed


def outcome(lab: Lab, data: bytes) -> str:
    """Raises if importing does anything but refuse the file or store runs that can be shown."""
    with suppress(InvalidInputError):
        read_data(data, "trades")
    try:
        report = lab.ingest.content(data, "result", Actor.USER)
    except InvalidInputError:
        return "refused"
    json.dumps(report.as_json(), allow_nan=False, ensure_ascii=False).encode()
    for detail in map(lab.runs.detail, report.run_ids):
        json.dumps(detail.run.as_json(), allow_nan=False, ensure_ascii=False).encode()
        dump_json(detail)
        for word in (*wording.FACTS.values(), wording.years, wording.brief_market, wording.brief_setting):
            word(detail.run)
        for chart in (equity_chart, months_chart):
            lay_out(chart(detail, Room(40, 10, zoomed=False)), 40)
    return "runs"
