"""The client for a running Forven."""
