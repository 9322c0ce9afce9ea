"""Strategies, their evidence, tasks, decisions and the risk state. Every read serves both modes."""
