"""The `spacy crf` commands."""
