"""Working out which column of a token-per-line file holds what."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import groupby

from spacy_crf_ner.corpora.formats.columns import roles
from spacy_crf_ner.corpora.formats.columns.fields import (
    Row,
    Splitter,
    check_spaced_labels,
    make_splitter,
)
from spacy_crf_ner.corpora.formats.headers import (
    MAX_COLUMNS,
    MAX_TITLE_LINES,
    SEPARATOR_NAMES,
    chosen_column,
    named_column,
)
from spacy_crf_ner.corpora.source import Source
from spacy_crf_ner.tags import parse_tag

COMMENT = re.compile(r"#+ ?[\w. ]{1,40}? ?=(?: |$)|## \S+\s+\S")
LINES_SAMPLED = 4000
DOCSTART = re.compile("-(?:DOCSTART|docstart)-")  # Some corpora are lower-cased whole.
_SEPARATORS = SEPARATOR_NAMES | {"\u3000": "wide spaces", "/": "slashes"}


@dataclass(frozen=True)
class Layout:
    """Columns count from 0.

    `sentence` holds a sentence's id, and `index` a token's number within its sentence. Where
    `columns_mark_sentences`, an empty row in the middle of a sentence does not end it.
    `layers` hold the tags of nested entities.
    """

    split: Splitter
    width: int
    header: Row
    token: int
    tag: int
    other_tags: list[int]
    layers: list[int]
    sentence: int | None
    index: int | None
    columns_mark_sentences: bool
    bare_labels: bool
    blank_outside: bool
    decoration: tuple[str, re.Pattern[str]] | None

    def is_tag(self, text: str) -> bool:
        return roles.is_tag(text) or (self.bare_labels if text else self.blank_outside)

    def describe(self, nested: bool) -> str:
        places = {"token": self.token, "tag": self.tag, "sentence": self.sentence}
        columns = ",".join(f"{role}={at + 1}" for role, at in places.items() if at is not None)
        text = f"separated by {_SEPARATORS[self.split.separator]}, {columns}"
        layers = self.layers if nested else []
        if layers:
            text += f", nested tags in {' and '.join(str(at + 1) for at in layers)}"
        if unread := [at for at in self.other_tags if at not in layers]:
            text += f" (more tags are not read: see --columns tag={unread[0] + 1})"
        return text + (f", {self.decoration[0]} removed from tokens" if self.decoration else "")


def find_layout(source: Source) -> Layout | None:
    """The layout of the file's first lines, or None if no column of them holds tags."""
    lines = source.sample[:LINES_SAMPLED]
    lines = [line for line in lines if not (DOCSTART.search(line) or COMMENT.match(line))]
    poor_fits: dict[int, Layout] = {}
    for separator in _SEPARATORS:
        split = make_splitter(lines, separator)
        table = [[field.strip() for field in split(line)[: MAX_COLUMNS + 1]] for line in lines]
        header, rows = _find_rows(source, table)
        gaps = sum(filled for filled, _ in groupby(map(bool, table))) - 1
        if rows and (layout := _assign_roles(source, split, header, rows, gaps)):
            check_spaced_labels(source, split, rows, layout.tag)
            if len(rows) > 0.8 * sum(bool(row) and row[0][:1] != "#" for row in table):
                return layout
            poor_fits.setdefault(len(rows), layout)
    return poor_fits[max(poor_fits)] if poor_fits else None


def has_tags(row: Row) -> bool:
    return len(row) > 1 and any(parse_tag(field.strip()) for field in row)


def _find_rows(source: Source, table: list[Row]) -> tuple[Row, list[Row]]:
    """What may be a header, and the rows after it that have the usual width."""
    filled = [row for row in table if row and (has_tags(row) or not row[0].startswith("#"))]
    widths = Counter(len(row) for row in filled if len(row) > 1)
    if not widths:
        return [], []
    width = max(widths, key=lambda width: (widths[width], -width))
    top = filled[: MAX_TITLE_LINES + 1]
    first = next((at for at, row in enumerate(top) if has_tags(row)), 0)
    header = next((row for row in top[: first + 1] if _names_columns(source, row)), [])
    if not header and first and len(top[first - 1]) >= width:
        header = top[first - 1]
    body = filled[filled.index(header) + 1 if header else first :]
    # Under a header, a column that is mostly empty may come last.
    full = max(width, len(header)) if _names_columns(source, header) else width
    rows = [row + [""] * (full - len(row)) for row in body if width <= len(row) <= full]
    return (header, rows) if len(rows) >= len(body) / 2 and full <= MAX_COLUMNS else ([], [])


def _names_columns(source: Source, row: Row) -> bool:
    chosen = {name.lower() for name in source.options.columns.values() if not name.isdecimal()}
    usual = {named_column(row, "token"), named_column(row, "tag")}
    return None not in usual or any(field.lower() in chosen for field in row)


def _assign_roles(
    source: Source, split: Splitter, header: Row, rows: list[Row], gaps: int
) -> Layout | None:
    columns = list(zip(*rows, strict=True))
    width = len(columns)

    def choose(role: str, allowed: list[int], fallback: int | None) -> int | None:
        if (chosen := chosen_column(source, role, header, width)) is not None:
            return chosen
        named = named_column(header, role)
        return named if named in allowed else fallback

    tags = roles.rank_tag_columns(columns, numbered=bool(source.options.tag_names))
    tag = choose("tag", tags, next(iter(tags), None))
    if tag is None:
        return None
    others = [at for at in range(width) if at != tag]
    words = roles.pick_token_column(columns, [at for at in others if at not in tags])
    token = choose("token", others, others[0] if words is None else words)
    if token is None or sum(" " in word for word in columns[token]) > max(2, len(rows) / 2):
        return None
    before = [at for at in others if at < token]
    ids = [at for at in before if roles.is_sentence_id(columns[at])]
    finest = max(ids, key=lambda at: roles.count_runs(columns[at]), default=None)
    sentence = choose("sentence", [at for at in others if at != token], finest)
    restarts = {
        at: roles.count_restarts(columns[at]) for at in others if at not in (token, sentence)
    }
    index = next((at for at, count in restarts.items() if count and (header or at < token)), None)
    if index is None and token > 0 and roles.numbers_conllu_words(columns[0]):
        index = 0
    breaks = restarts.get(-1 if index is None else index, 0)
    if sentence is not None:
        breaks = max(breaks, roles.count_runs(columns[sentence]) - 1)
    blank_outside = roles.has_blank_outside(columns[tag])
    bare_labels = not blank_outside and roles.has_bare_labels(columns[tag])
    if bare_labels and named_column(header, "tag") is None and not _names_columns(source, header):
        header = []  # `John PERSON` is no header, though no field of it looks like a tag.
    if tag < len(header) and roles.is_tag(header[tag]) and not "".join(header).isdecimal():
        header = []  # Nor is a first row whose outside tag is `-` or `0`.
    further = [at for at in tags if at not in (tag, token)]
    return Layout(
        split=split,
        width=width,
        header=header,
        token=token,
        tag=tag,
        other_tags=[at for at in further if roles.labels_in(columns[at])],
        layers=sorted(at for at in further if roles.is_layer(columns[at], bare_labels)),
        sentence=sentence,
        index=index,
        columns_mark_sentences=breaks > 0 and 2 * breaks >= gaps,
        bare_labels=bare_labels,
        blank_outside=blank_outside,
        decoration=roles.find_decoration(columns[token]),
    )
