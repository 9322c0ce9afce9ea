"""A printed figure, held against its printed limit, gives the verdict that is printed beside them."""

import operator
from datetime import UTC, datetime, timedelta
from itertools import product

import pytest

from forven_tui.core.text import percent_beside
from forven_tui.gates.limits import Limit
from forven_tui.gates.rules import live_gates
from forven_tui.gates.settings import GatesSettings
from forven_tui.strategies.gate_records import FINE_PERCENT, PERCENT, RATIO
from forven_tui.strategies.paper import paper_record

COMPARISONS = {"at least": operator.ge, "at most": operator.le, "above": operator.gt, "under": operator.lt}
BOUNDS = (0.1, 0.3, 0.305, 0.3125, 0.30005, 1 / 3, 2 / 3)
OFFSETS = [sign * size for sign in (1, -1) for size in (0, 1e-6, 4e-5, 3e-4, 2e-3, 0.0049, 0.02)]


def figure(text):
    return float(text.split()[-1].removesuffix("%"))


@pytest.mark.parametrize("comparison", COMPARISONS)
def test_a_gates_texts_agree_with_its_verdict(comparison):
    for bound, offset, unit in product(BOUNDS, OFFSETS, (RATIO, PERCENT, FINE_PERCENT)):
        gate = Limit("gate", "Gate", comparison, bound, unit).judge(bound + offset)
        assert COMPARISONS[comparison](figure(gate.value_text), figure(gate.limit_text)) == gate.passed, gate.line


def test_a_limit_of_a_third_is_spelt_out_only_where_it_matters():
    limit = Limit("folds", "Folds", "at least", 1 / 3, PERCENT)
    assert [limit.judge(share).limit_text for share in (0.5, 0.33)] == ["at least 33%", "at least 33.3%"]


def test_whole_days_are_not_shown_as_fewer_than_a_limit_that_they_pass():
    start = datetime(2026, 1, 1, tzinfo=UTC)
    paper = paper_record([(start, 1, None), (start + timedelta(days=14.5), 1, None)], 1000)
    gates = live_gates(paper, GatesSettings(min_paper_days=14.5, min_paper_trading_days=2))
    assert "Time on paper: 14.5 days (at least 14.5 days): pass" in [gate.line for gate in gates]


def test_a_percentage_stays_on_its_side_of_a_limit():
    for bound, offset in product(BOUNDS[:5], OFFSETS):
        shown = round(figure(percent_beside(bound + offset, bound)) / 100, 12)
        assert (shown < bound) == (offset < 0)
