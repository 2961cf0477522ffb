"""Labelled files to records and Docs."""
