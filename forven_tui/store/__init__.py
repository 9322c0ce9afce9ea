"""Everything kept on disk: the databases, the skill files and the watcher."""
