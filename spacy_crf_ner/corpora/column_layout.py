"""Working out which column of a token-per-line file holds what."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from spacy_crf_ner.corpora.source import Source
from spacy_crf_ner.corpora.tables import (
    SEPARATOR_NAMES,
    chosen_column,
    drop_blank_end,
    named_column,
)
from spacy_crf_ner.corpora.tagged import PLACEHOLDERS
from spacy_crf_ner.tags import parse_tag

COMMENT = re.compile(r"#+ ?[\w. ]{1,40}? ?=(?: |$)|## ")
PHRASE_LABELS = frozenset(("NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "NC", "VC", "PC"))
MAX_COLUMNS = 1000
_SPACES = re.compile(r"[ \t]+")


@dataclass(frozen=True)
class Splitter:
    """Cuts a line into fields, dropping blank ones at its end."""

    separator: str
    quoted: bool

    def __call__(self, line: str) -> list[str]:
        if self.separator == " ":
            fields = _SPACES.split(line.strip(" \t"))
        else:
            fields = line.split(self.separator)
            if self.quoted and '"' in line:
                try:
                    options = {"delimiter": self.separator, "skipinitialspace": True}
                    fields = next(csv.reader([line], strict=True, **options))  # type: ignore[arg-type]
                except csv.Error:
                    pass  # A quote that is never closed is itself the token.
        return drop_blank_end(fields)


@dataclass(frozen=True)
class Layout:
    """Columns count from 0.

    `sentence` holds a sentence's id, and `index` a token's number within its sentence. With
    `bare_tags`, a tag needs no role letter. With `positions`, a token is a character and then its
    position in its word.
    """

    split: Splitter
    width: int
    header: list[str]
    token: int
    tag: int
    other_tags: list[int]
    sentence: int | None
    index: int | None
    blank_ends_sentence: bool
    bare_tags: bool
    positions: bool

    def is_tag(self, text: str) -> bool:
        return _is_tag(text) or text == "0" or (self.bare_tags and bool(text))

    def __str__(self) -> str:
        roles = {"token": self.token, "tag": self.tag, "sentence": self.sentence}
        columns = ",".join(f"{role}={at + 1}" for role, at in roles.items() if at is not None)
        text = f"separated by {SEPARATOR_NAMES[self.split.separator]}, {columns}"
        if self.other_tags:
            text += f" (more tags are not read: see --columns tag={self.other_tags[0] + 1})"
        return text + (", positions removed from the characters" if self.positions else "")


def find_layout(source: Source) -> Layout | None:
    """The layout of the file's first lines, or None if no column of them holds tags."""
    lines = [line for line in source.sample if not line.startswith("-DOCSTART-")]
    lines = [line for line in lines if not COMMENT.match(line)]
    # A spreadsheet quotes tab-separated fields; elsewhere a quote between tabs is a token.
    quoted_tabs = any('""""' in line.split("\t") or '\t"O"' in line for line in lines)
    for separator in SEPARATOR_NAMES:
        split = Splitter(separator, quoted=separator != "\t" or quoted_tabs)
        if layout := _try_splitter(source, split, lines):
            return layout
    return None


def _try_splitter(source: Source, split: Splitter, lines: list[str]) -> Layout | None:
    table = [[field.strip() for field in split(line)] for line in lines]
    filled = [row for row in table if row and not (row[0].startswith("#") and _lacks_tags(row))]
    widths = Counter(map(len, filled))
    # A column that is often empty at the end of a row makes two widths common.
    common = [width for width, count in widths.items() if width > 1 and count >= len(filled) / 4]
    if not common:
        return None
    width = max(common, key=lambda width: (widths[width], -width))
    if width > MAX_COLUMNS or sum(n for w, n in widths.items() if w > 1) < 0.5 * len(filled):
        return None
    first = next((at for at, row in enumerate(filled[:20]) if not _lacks_tags(row)), 0)
    header = next((row for row in filled[: first + 1] if _is_header(row)), [])
    if not header and first and len(filled[first - 1]) == width:
        header = filled[first - 1]
    start = filled.index(header) + 1 if header else first
    rows = [row for row in filled[start:] if len(row) == width]
    if not rows or len(rows) < 0.5 * len(filled[start:]):
        return None
    columns = list(zip(*rows, strict=True))
    tag_columns = _tag_columns(source, columns)
    tag = chosen_column(source, "tag", header, width)
    if tag is None:
        named = named_column(header, "tag")
        tag = named if named in tag_columns else next(iter(tag_columns), None)
    if tag is None:
        return None

    others = [at for at in range(width) if at != tag]
    token = chosen_column(source, "token", header, width)
    if token is None:
        named = named_column(header, "token")
        token = named if named in others else _token_column(columns, others, tag_columns)
    if sum(" " in word for word in columns[token]) > max(2, len(rows) / 2):
        return None
    before = [at for at in others if at < token or (at != token and at == len(header) - 1 > tag)]
    sentence = chosen_column(source, "sentence", header, width)
    if sentence is None:
        named = named_column(header, "sentence")
        ids = [at for at in before if _is_sentence_id(columns[at])]
        finest = max(ids, key=lambda at: len(set(columns[at])), default=None)
        sentence = named if named in others and named != token else finest
    index = next((at for at in before if at != sentence and _restarts(columns[at])), None)
    if sentence is not None:
        breaks = len(_runs(columns[sentence])) - 1
    else:
        breaks = 0 if index is None else _restarts(columns[index])
    gaps = sum(filled for filled, _ in groupby(map(bool, table))) - 1
    return Layout(
        split=split,
        width=width,
        header=header,
        token=token,
        tag=tag,
        other_tags=[at for at in tag_columns if at not in (tag, token) and _labels(columns[at])],
        sentence=sentence,
        index=index,
        # Where a column marks the sentences, a stray empty row does not.
        blank_ends_sentence=breaks <= gaps,
        bare_tags=_share_of_tags(columns[tag]) < 0.9 or not _labels(columns[tag]),
        positions=len(rows) > 9 and all(map(_is_character_and_position, columns[token])),
    )


def _is_tag(text: str) -> bool:
    return parse_tag(text) is not None or text in PLACEHOLDERS


def _lacks_tags(row: list[str]) -> bool:
    return len(row) < 2 or not any(map(parse_tag, row))


def _is_header(row: list[str]) -> bool:
    return named_column(row, "token") is not None and named_column(row, "tag") is not None


def _is_character_and_position(token: str) -> bool:
    return token[1:].isdecimal()


def _share_of_tags(column: Sequence[str]) -> float:
    return sum(_is_tag(text) or text == "0" for text in column) / len(column)


def _labels(column: Sequence[str]) -> set[str]:
    return {tag.label for text in set(column) if (tag := parse_tag(text)) and tag.role != "O"}


def _tag_columns(source: Source, columns: Sequence[Sequence[str]]) -> list[int]:
    """The columns that hold tags, the likeliest to hold entities first."""
    ranked = []
    for at, column in enumerate(columns):
        labels, outside = _labels(column), column.count("O") + column.count("o")
        if _share_of_tags(column) >= (0.9 if len(column) > 20 else 0.6) and (labels or outside):
            phrases = len(labels & PHRASE_LABELS) > 1 or labels == {"NP"}
            ranked.append((3 if phrases else 0 if labels - {""} else 2, at))
        elif outside >= 0.3 * len(column):
            ranked.append((1, at))
        elif source.options.tag_names and all(map(str.isdecimal, column)):
            ranked.append((4, at))
    return [at for _, at in sorted(ranked, key=lambda rank: (rank[0], rank[1] == 0, rank[1]))]


def _token_column(columns: Sequence[Sequence[str]], others: list[int], tags: list[int]) -> int:
    """The first column of words that has at least half the variety of the most varied."""
    variety = {
        at: len(set(columns[at]))
        for at in others
        if at not in tags
        and not all(map(str.isdecimal, columns[at]))
        and not _is_sentence_id(columns[at])
    }
    return next((at for at in variety if 2 * variety[at] >= max(variety.values())), others[0])


def _runs(column: Sequence[str]) -> list[str]:
    return [value for value, _ in groupby(filter(None, column))]


def _is_sentence_id(column: Sequence[str]) -> bool:
    """Whether a value lasts for some rows, or is given once for them, and never comes back."""
    runs = _runs(column)
    return bool(column[0]) and len(runs) == len(set(runs)) and len(runs) <= len(column) / 2


def _restarts(column: Sequence[str]) -> int:
    """How often a column of rising numbers starts again, or 0 if it is no such column."""
    if not all(text.isdecimal() and len(text) < 10 for text in column):
        return 0
    falls = [after for before, after in pairwise(map(int, column)) if after < before]
    return len(falls) if all(number <= 1 for number in falls) else 0
