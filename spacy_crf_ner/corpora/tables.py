"""What tables of tokens and tables of texts share: their headers, and `--columns`."""

import re
from collections.abc import Sequence

from spacy_crf_ner.corpora.source import Source, excerpt

SEPARATOR_NAMES = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars", " ": "spaces"}
USUAL_NAMES = {
    "token": ("token", "tokens", "word", "words", "form", "char", "character", "text"),
    "tag": ("nertag", "nertags", "ner", "ne", "tag", "tags", "label", "labels", "entity", "bio"),
    "sentence": ("sentence", "sentenceid", "sentenceidx", "sentid", "sent", "sentenceno"),
    "text": (
        *("text", "sentence", "utterance", "content", "review", "query", "question", "tweet"),
        *("message", "comment", "document", "body", "data", "title", "headline"),
    ),
    "label": (
        *("label", "labels", "category", "categories", "class", "intent", "sentiment", "topic"),
        *("target", "cats"),
    ),
}


def named_column(names: Sequence[str], role: str) -> int | None:
    """The column whose name is a usual one for the role, in any case or punctuation."""
    plain = [re.sub(r"[\W_]", "", name).lower() for name in names]
    return next((plain.index(name) for name in USUAL_NAMES[role] if name in plain), None)


def chosen_column(source: Source, role: str, header: Sequence[str], width: int) -> int | None:
    """The column that `--columns` gives the role, counted from 0."""
    choice = source.options.columns.get(role)
    if choice is None:
        return None
    names = [name.strip().lower() for name in header]
    if choice.lower() in names:
        return names.index(choice.lower())
    if choice in map(str, range(1, width + 1)):
        return int(choice) - 1
    known = f" or a name from {excerpt(list(header))}" if header else ""
    raise source.error(
        1, f"there is no column {choice!r} for --columns {role}=. Give 1 to {width}{known}."
    )
