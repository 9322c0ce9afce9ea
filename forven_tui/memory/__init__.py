"""The brain's memory, and unsaved drafts of it."""
