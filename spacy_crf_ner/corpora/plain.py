"""Text without labels: one document a line, or the longest column of a CSV or TSV file.

Only a caller that wants no labels reads it.
"""

from collections import Counter
from collections.abc import Iterable, Iterator

from spacy_crf_ner.corpora.labelled_layout import split_rows
from spacy_crf_ner.corpora.record import Record
from spacy_crf_ner.corpora.source import Source

_SEPARATORS = {".csv": ",", ".tsv": "\t"}


def read(source: Source) -> Iterator[Record]:
    lines: Iterable[tuple[int, str]] = source.lines()
    if separator := _SEPARATORS.get(source.path.suffix.lower()):
        lines = _longest_column(source, separator)
    for number, line in lines:
        if text := line.strip():
            yield Record(text, unknown=((0, len(text)),), place=source.place(number))


def _longest_column(source: Source, separator: str) -> Iterator[tuple[int, str]]:
    rows = list(split_rows(source, source.lines(), separator, separator == ","))
    sizes: Counter[int] = Counter()
    for _, fields in rows:
        sizes.update(dict(enumerate(map(len, fields))))
    for column, _ in sizes.most_common(1):
        source.summary.found("columns", f"text={column + 1}")
        yield from ((number, fields[column]) for number, fields in rows if column < len(fields))
