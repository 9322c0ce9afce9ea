"""The log of what the brain decided, and why."""
