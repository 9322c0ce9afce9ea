from forven_tui.lab.lab import open_lab
from tests.forven.small_home import build_forven_home
from tests.trades.test_attached import as_forven, channel


def test_a_record_outlives_forvens_tasks_but_not_its_strategies(home, clock):
    with open_lab(build_forven_home(home, clock()), clock=clock) as lab:
        for change, expected in (
            ("", ["paper 8/12 proven"]),
            ("DELETE FROM agent_tasks", ["paper 8/12 proven"]),
            ("UPDATE strategies SET created_at = '2027-01-01'", []),
        ):
            as_forven(lab, change)
            lab.effectiveness.refresh()
            assert channel(lab) == expected
