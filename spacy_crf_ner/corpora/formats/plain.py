"""Text without labels: one document a line, or the text column of a CSV or TSV file.

Only a caller that wants no labels reads it.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from spacy_crf_ner.corpora.formats.headers import named_columns
from spacy_crf_ner.corpora.formats.labelled.layout import split_rows
from spacy_crf_ner.corpora.record import Record
from spacy_crf_ner.corpora.source import Source

_ROWS_SAMPLED = 5000


def read(source: Source) -> Iterator[Record]:
    lines: Iterable[tuple[int, str]] = source.lines()
    if source.suffix in (".csv", ".tsv"):
        lines = _text_column(source)
    for number, line in lines:
        if text := line.strip():
            yield Record(text, unknown=((0, len(text)),), place=source.place(number))


def _text_column(source: Source) -> Iterator[tuple[int, str]]:
    """The column that the header names as text, or else the one with the most distinct text."""
    filled = [line for line in source.sample if line.strip()]
    common = (mark for mark in "\t;" if sum(mark in line for line in filled) > len(filled) / 2)
    separator = next(common, "\t" if source.suffix == ".tsv" else ",")
    rest = split_rows(source, source.lines(), separator, separator != "\t")
    rows = list(islice(rest, _ROWS_SAMPLED))
    sizes: Counter[int] = Counter()
    for column, cell in {each for _, fields in rows for each in enumerate(fields)}:
        sizes[column] += len(cell)
    named = named_columns(tuple(rows[0][1]), "text") if rows else []
    column = named[0] if named else max(sorted(sizes), key=sizes.__getitem__, default=0)
    source.summary.found("columns", f"text={column + 1}")
    every = chain(rows[bool(named) :], rest)
    return ((number, row[column]) for number, row in every if column < len(row))
