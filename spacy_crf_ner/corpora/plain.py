"""Text without labels, one document a line. Only a caller that wants no labels reads it."""

from collections.abc import Iterator

from spacy_crf_ner.corpora.record import Record
from spacy_crf_ner.corpora.source import Source


def read(source: Source) -> Iterator[Record]:
    for number, line in source.lines():
        if text := line.strip():
            yield Record(text, unknown=((0, len(text)),), place=source.place(number))
