"""Use cases by subject: all that a front end sees."""
