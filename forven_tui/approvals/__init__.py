"""Requests that wait for an operator."""
