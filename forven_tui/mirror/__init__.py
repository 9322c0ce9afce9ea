"""Our copy of the backtests in a Forven home, as runs with verdicts."""
