"""What agents are given to read before a task."""
