"""Entities and redaction for text that is still arriving."""
