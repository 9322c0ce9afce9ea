"""Importing result files and watching their folders."""
