"""Choosing a config and running it."""
