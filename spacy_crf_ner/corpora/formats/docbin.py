"""spaCy's own `.spacy` files."""

from collections.abc import Iterator
from itertools import groupby

from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from spacy_crf_ner.corpora.record import Place, Record, Span
from spacy_crf_ner.corpora.source import Source
from spacy_crf_ner.nesting import SPANS_KEY, outer_first
from spacy_crf_ner.pipeline.ner.gold import has_only_a_group
from spacy_crf_ner.tags import UNNAMED_LABEL

_ZLIB_STARTS = (b"x\x01", b"x\x9c", b"x\xda")


def recognises(source: Source) -> bool:
    return source.path.suffix == ".spacy" or source.starts_with(*_ZLIB_STARTS)


def read(source: Source) -> Iterator[Record]:
    data, number = source.path.read_bytes(), 1
    try:
        for doc in DocBin().from_bytes(data).get_docs(Vocab()):
            yield _read_doc(source, number, doc)
            number += 1
    except (ValueError, KeyError, IndexError, TypeError, AssertionError) as error:
        raise source.error(
            number, "this is not a whole .spacy file. Convert or copy it again."
        ) from error


def _read_doc(source: Source, number: int, doc: Doc) -> Record:
    record = from_doc(doc, source.place(number), nested=source.options.nested)
    for _ in _grouped_spans(doc).difference(record.spans):
        source.notice(
            number, f'spans that are only in doc.spans["{SPANS_KEY}"], left out (see --nested)'
        )
    if any(group for key, group in doc.spans.items() if key != SPANS_KEY):
        source.notice(number, f'documents with span groups other than "{SPANS_KEY}", not read')
    return record


def from_doc(doc: Doc, place: Place, *, nested: bool = False) -> Record:
    """A Doc's entities and categories. Tokens with a missing or blocked tag are unknown.

    With `nested`, the record also has the spans of `doc.spans["sc"]`.
    """
    spans = tuple(Span(ent.start_char, ent.end_char, ent.label_) for ent in doc.ents)
    if nested:
        spans = outer_first(_grouped_spans(doc).union(spans))
    unknown = () if nested and has_only_a_group(doc) else tuple(_find_unknown(doc))
    categories = {str(name): float(score) for name, score in doc.cats.items()}
    return Record(doc.text, spans, categories, unknown, place, nested=nested)


def _grouped_spans(doc: Doc) -> set[Span]:
    group = doc.spans.get(SPANS_KEY, ())
    return {Span(span.start_char, span.end_char, span.label_ or UNNAMED_LABEL) for span in group}


def _find_unknown(doc: Doc) -> Iterator[tuple[int, int]]:
    for outside, run in groupby(doc, key=lambda token: token.ent_iob_ == "O"):
        tokens = list(run)
        if not outside and not all(token.ent_type for token in tokens):
            yield tokens[0].idx, tokens[-1].idx + len(tokens[-1].text_with_ws)
