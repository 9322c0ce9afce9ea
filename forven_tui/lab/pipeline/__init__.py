"""The parts that `lab.strategies`, `lab.brain`, `lab.tasks` and `lab.risk` share."""
