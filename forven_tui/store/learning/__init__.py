"""Learning's own tables: the families that wait, the patterns followed, and each run's verdict."""
