"""The HTTP server on a lab of 10,000 skills: reading the top five, and posting backtests under an open dashboard.

Run it from the checkout: python -m benchmarks.server
"""

import random
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from statistics import median, quantiles

import httpx
import yaml

from benchmarks.big_lab import BEST, write_skills
from benchmarks.dashboard.probe import SIZE, listen, seconds_until, settle
from benchmarks.report import Report
from forven_tui.lab.lab import create_lab
from tests.server.clients import OPERATOR_KEY, serving
from tests.terminal import PROGRAM, Terminal, until

CLIENTS = 8
BACKTESTS = 2000
_READS = 300
_SECONDS_AT_REST = 8
_FAMILIES = ("Rsi", "Sma", "Macd", "Donchian", "Bollinger")

#: The status of one post, or 0 if it had none, and its seconds.
Posted = tuple[int, float]


def main() -> int:
    report = Report("HTTP server")
    with tempfile.TemporaryDirectory() as scratch, create_lab(Path(scratch, "lab")) as lab:
        write_skills(lab.store.skills_folder)
        with serving(lab.home) as (server, url):
            folders = {f"XDG_{kind}_HOME": scratch for kind in ("DATA", "CONFIG")}
            with Terminal([PROGRAM, "--home", lab.home], size=SIZE, env=folders) as dashboard:
                dashboard.wait_for(BEST)
                settle(dashboard, 3)
                _top_five(report, url, lab.store.skills_folder)
                _posting(report, url, dashboard)
            stored = lab.runs.listing.count()
            report.add("Backtests stored", f"{stored:,}", f"{BACKTESTS:,}", stored == BACKTESTS)
            until(lambda: all(run.reason for run in lab.runs.listing.rows()), "every run to be learned from")
            server.terminate()
            logged = server.communicate()[1]
            report.add("Lines in the server's log", str(len(logged.splitlines())), "0", not logged)
    return report.finish()


def _top_five(report: Report, url: str, skills: Path) -> None:
    started = time.perf_counter()
    headers = [yaml.safe_load(path.read_text().split("---\n")[1]) for path in skills.glob("*/SKILL.md")]
    headers.sort(key=lambda header: (-float(header["metadata"]["forven"]["confidence"]), header["name"]))
    parsing = time.perf_counter() - started
    times = []
    with _client(url) as client:
        for _ in range(_READS):
            started = time.perf_counter()
            reply = client.get("/api/quant-skills", params={"limit": 5}).json()
            times.append(time.perf_counter() - started)
            assert [skill["name"] for skill in reply["skills"]] == [header["name"] for header in headers[:5]]
    detail = f"median {median(times) * 1000:.1f} ms against {parsing:.1f} s"
    report.at_least("Top five, against yaml.safe_load of every file", parsing / median(times), 500, detail=detail)


def _posting(report: Report, url: str, dashboard: Terminal) -> None:
    rested_at = time.perf_counter() + _SECONDS_AT_REST
    at_rest = _keys_until(lambda: time.perf_counter() > rested_at, dashboard)
    # The clients have a process of their own, so that they do not delay the timing of the keys.
    with ProcessPoolExecutor(1) as pool:
        started = time.perf_counter()
        posting = pool.submit(_post_all, url)
        keys = _keys_until(posting.done, dashboard)
        posted, seconds = posting.result(), time.perf_counter() - started
    errors = sum(status != 201 for status, _ in posted)
    report.add(f"Errors in {len(posted):,} posts from {CLIENTS} clients", str(errors), "0", not errors)
    waits = [wait * 1000 for _, wait in posted]
    report.add("Posts a second", f"{len(posted) / seconds:.0f} (median {median(waits):.0f} ms, worst {max(waits):.0f})")
    report.add("Dashboard key at rest, 95th percentile", f"{quantiles(at_rest, n=20)[-1]:.0f} ms")
    detail = f"{len(keys)} keys, median {median(keys):.0f} ms, worst {max(keys):.0f}"
    report.at_most("Dashboard key meanwhile, 95th percentile", quantiles(keys, n=20)[-1], 100, " ms", detail)


def _keys_until(is_done: Callable[[], bool], dashboard: Terminal) -> list[float]:
    """Milliseconds from `G` or `g` until the other end of the list is on screen."""
    times = []
    while not is_done():
        for key, holds in (("G", lambda text: BEST not in text), ("g", lambda text: BEST in text)):
            sent = time.perf_counter()
            dashboard.send(key)
            times.append(seconds_until(dashboard, holds, sent) * 1000)
            listen(dashboard, 0.1)
    return times


def _post_all(url: str) -> list[Posted]:
    shares = [range(first, BACKTESTS, CLIENTS) for first in range(CLIENTS)]
    with ThreadPoolExecutor(CLIENTS) as clients:
        return [posted for share in clients.map(lambda share: _post(url, share), shares) for posted in share]


def _post(url: str, numbers: range) -> list[Posted]:
    posted = []
    with _client(url) as client:
        for backtest in map(_backtest, numbers):
            started = time.perf_counter()
            try:
                status = client.post("/api/backtests", json=backtest).status_code
            except httpx.HTTPError:
                status = 0
            posted.append((status, time.perf_counter() - started))
    return posted


def _backtest(number: int) -> dict[str, object]:
    chance = random.Random(number)
    year = chance.randrange(2015, 2025)
    return {
        "strategy": f"{chance.choice(_FAMILIES)}_v{number}",
        "timeframe": chance.choice(("1h", "4h", "1d")),
        "start": f"{year}-01-01",
        "end": f"{year}-12-31",
        "trades": 100,
        "sharpe": chance.gauss(0.5, 0.8),
        "max_drawdown": chance.uniform(0.02, 0.5),
        "trade_returns": [round(chance.gauss(0.002, 0.02), 5) for _ in range(100)],
    }


def _client(url: str) -> httpx.Client:
    return httpx.Client(base_url=url, headers={"X-Operator-Key": OPERATOR_KEY}, timeout=60, trust_env=False)


if __name__ == "__main__":
    sys.exit(main())
