"""Names for tags and classes that a corpus gives as numbers."""

import json
from pathlib import Path

from spacy_crf_ner.corpora.source import Source
from spacy_crf_ner.errors import InputError


def read_names(path: Path) -> list[str]:
    """Names in order from number 0: one a line, a JSON list, or a JSON map to or from numbers."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such file of names. Give a file, or a list: a,b,c.")
    source = Source(path)
    lines = [line.strip() for _, line in source.lines() if line.strip()]
    if path.suffix != ".json":
        return lines
    try:
        names = json.loads("".join(lines))
        if isinstance(names, dict):
            pairs = names.items()
            by_number = dict((b, a) if isinstance(b, int) else (int(a), b) for a, b in pairs)
            names = [by_number[number] for number in range(len(by_number))]
        return [name.strip() for name in names]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise source.error(
            1, "expected a JSON list of names, or a map between names and the numbers from 0."
        ) from None
