"""The kill switch, and what else stands against an entry."""
