"""Bulk jobs over files and pipes."""
