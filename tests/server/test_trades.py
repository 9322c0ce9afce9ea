import pytest


def trades(*profits):
    return [{"closed_at": f"2026-12-{day:02}T10:00", "pnl": pnl} for day, pnl in enumerate(profits, 1)]


def test_a_post_gives_the_balance_and_may_correct_it(bench, operator):
    strategy = bench.register()
    for balance, drawdown in ((None, None), (1000, 0.5), (2000, 0.25)):
        given = {"balance": balance} if balance else {}
        assert operator.post("/api/trades", params={"for": strategy} | given, json=trades(-200, -300)).is_success
        assert bench.lab.strategies.detail(strategy).paper.max_drawdown == pytest.approx(drawdown)


@pytest.mark.parametrize("balance", ["0", "nan", "inf", "lots"])
def test_a_balance_that_is_no_amount_stores_nothing(bench, operator, balance):
    reply = operator.post("/api/trades", params={"for": bench.register(), "balance": balance}, json=trades(1))
    assert (reply.is_client_error, bench.lab.trades.listing.count()) == (True, 0)


@pytest.mark.parametrize(("named", "profits"), [({"name": "paper.json"}, [3, 4]), ({}, [1, 3, 2, 4])])
def test_only_a_name_makes_a_post_a_version_of_an_earlier_one(bench, operator, named, profits):
    strategy = bench.register()
    for sent in (trades(1, 2), trades(3, 4)):
        operator.post("/api/trades", params={"for": strategy} | named, json=sent)
    assert [each.pnl for each in bench.lab.trades.closed(strategy)] == profits
