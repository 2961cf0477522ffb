"""What tables and JSON objects share: usual names, `--columns`, and the marks of spreadsheets."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from spacy_crf_ner.corpora.source import Source, excerpt

MAX_COLUMNS = 1000
MAX_TITLE_LINES = 10
_ROW_ID = re.compile(r"[^\s/|<]{1,40}\t|\d+[,;]")
_TOTAL = re.compile(
    r"(?i)(?:(?:grand |sub)?totals?|sum|summe|gesamt|合[计計]|[总總][计計]|합계|총계|총합계)[:：]?"
    r"(?: [\d.,]+)+"
)
SEPARATOR_NAMES = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars", " ": "spaces"}
USUAL_NAMES = {
    "token": ("token", "tokens", "word", "words", "form", "char", "character", "text"),
    "tag": ("nertag", "nertags", "ner", "ne", "tag", "tags", "label", "labels", "entity", "bio"),
    "sentence": ("sentence", "sentenceid", "sentenceidx", "sentid", "sent", "sentenceno"),
    "text": (
        *("text", "sentence", "utterance", "content", "review", "query", "question", "tweet"),
        *("message", "comment", "document", "body", "data", "description", "title", "headline"),
        *("文本", "内容", "句子", "문장", "텍스트"),
    ),
    "spans": ("spans", "entities", "ents", "label", "labels", "annotations", "ner", "entitylist"),
    "label": (
        *("labeltext", "labelname", "accept", "label", "labels", "category", "categories"),
        *("class", "intent", "sentiment", "topic"),
        *("target", "cats", "标签", "类别", "標籤", "라벨", "레이블"),
    ),
}


def named_column(names: Sequence[str], role: str) -> int | None:
    return next(iter(named_columns(tuple(names), role)), None)


@lru_cache(maxsize=256)
def named_columns(names: tuple[str, ...], role: str) -> list[int]:
    """The columns with a usual name for the role, in any case or punctuation, likeliest first."""
    return find_names(names, USUAL_NAMES[role])


def find_names(names: Sequence[str], usual: Sequence[str]) -> list[int]:
    plain = [re.sub(r"[\W_]", "", name).lower() if len(name) < 40 else "" for name in names]
    return [plain.index(name) for name in usual if name in plain]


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


def cell_lines(source: Source) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, without what a spreadsheet put round a column of sentences."""
    sample = [line.rstrip() for line in source.sample if line.strip(",; \t")]
    body = sample[1:]
    has_ids = bool(body) and all(map(_ROW_ID.match, body))
    padding = next((end for end in ",;" if body and all(line[-1] == end for line in sample)), "")

    def cut(line: str) -> str:
        row_id = _ROW_ID.match(line) if has_ids else None
        return line[row_id.end() if row_id else 0 :].rstrip(f"{padding} \t").strip()

    # A spreadsheet leaves no quote outside a quoted cell, so with one there, all are speech.
    quoted = all(unwrap_cell(cell) != cell for cell in map(cut, sample) if '"' in cell)
    if has_ids:
        source.summary.found("columns", "the column before the sentences is not read")
    for number, line in source.lines():
        cell = cut(line)
        if quoted and (inner := unwrap_cell(cell)) != cell:
            source.notice(number, "lines in a spreadsheet's quotes, read without them")
            cell = inner
        if cell:
            yield number, cell


def is_total(fields: Sequence[str]) -> bool:
    """Whether a row is the word "Total" and numbers, as a spreadsheet adds under a table."""
    return bool(_TOTAL.fullmatch(" ".join(" ".join(fields).split())))


def check_width(source: Source, line: int, width: int) -> None:
    if width > MAX_COLUMNS:
        raise source.error(
            line, f"this row is over the limit of {MAX_COLUMNS:,} columns. Split it."
        )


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
