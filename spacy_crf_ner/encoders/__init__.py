"""Docs to vectors, one window at a time."""
