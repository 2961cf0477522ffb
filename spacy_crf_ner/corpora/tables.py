"""What tables and JSON objects share: usual names, `--columns`, and the marks of spreadsheets."""

import re
from collections.abc import Sequence
from functools import lru_cache

from spacy_crf_ner.corpora.source import Source, excerpt

MAX_COLUMNS = 1000
MAX_TITLE_LINES = 10
SEPARATOR_NAMES = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars", " ": "spaces"}
USUAL_NAMES = {
    "token": ("token", "tokens", "word", "words", "form", "char", "character", "text"),
    "tag": ("nertag", "nertags", "ner", "ne", "tag", "tags", "label", "labels", "entity", "bio"),
    "sentence": ("sentence", "sentenceid", "sentenceidx", "sentid", "sent", "sentenceno"),
    "text": (
        *("text", "sentence", "utterance", "content", "review", "query", "question", "tweet"),
        *("message", "comment", "document", "body", "data", "title", "headline"),
        *("文本", "内容", "句子", "문장", "텍스트"),
    ),
    "spans": ("spans", "entities", "ents", "label", "labels", "annotations", "ner", "entitylist"),
    "label": (
        *(
            "labeltext",
            "labelname",
            "accept",
            "label",
            "labels",
            "category",
            "categories",
            "class",
            "intent",
            "sentiment",
            "topic",
        ),
        *("target", "cats", "标签", "类别", "標籤", "라벨", "레이블"),
    ),
}


def named_column(names: Sequence[str], role: str) -> int | None:
    return next(iter(named_columns(tuple(names), role)), None)


@lru_cache(maxsize=256)
def named_columns(names: tuple[str, ...], role: str) -> list[int]:
    """The columns with a usual name for the role, in any case or punctuation, likeliest first."""
    plain = [re.sub(r"[\W_]", "", name).lower() if len(name) < 40 else "" for name in names]
    return [plain.index(name) for name in USUAL_NAMES[role] if name in plain]


def drop_blank_end(fields: list[str]) -> list[str]:
    while fields and not fields[-1].strip():
        fields.pop()
    return fields


def unwrap_cell(line: str) -> str:
    """A line without the blanks round it, or the quotes that a one-column sheet put round it."""
    line = line.strip()
    inner = line[1:-1]
    if len(line) > 1 and line[0] == line[-1] == '"' and '"' not in inner.replace('""', ""):
        return inner.replace('""', '"').strip()
    return line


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
