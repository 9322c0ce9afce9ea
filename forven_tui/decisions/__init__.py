"""The ledger of what the brain decided, and why."""
