"""Keeping the spans inside entities when an example is changed."""

from collections.abc import Iterable

from spacy.tokens import Doc, Span

from spacy_crf_ner.nesting import SPANS_KEY


def copy_inner_spans(original: Doc, changed: Doc, sources: Iterable[Span | None]) -> None:
    """`sources` has, for each of the changed Doc's entities, the one whose tokens it has."""
    if SPANS_KEY not in original.spans:
        return
    spans = []
    for entity, source in zip(changed.ents, sources, strict=True):
        spans.append(entity)
        if source is not None:
            shift = entity.start - source.start
            inner = spans_inside(source)
            spans += (Span(changed, s.start + shift, s.end + shift, s.label) for s in inner)
    changed.spans[SPANS_KEY] = spans


def spans_inside(entity: Span) -> list[Span]:
    own = entity.start, entity.end, entity.label
    return [
        span
        for span in entity.doc.spans.get(SPANS_KEY, ())
        if entity.start <= span.start
        and span.end <= entity.end
        and (span.start, span.end, span.label) != own
    ]
