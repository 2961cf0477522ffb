"""Entities and blocked tokens that a Doc has before the model runs."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from spacy.attrs import ENT_IOB, IDX, LENGTH
from spacy.tokens import Doc, Span

from spacy_crf_ner.nesting import SPANS_KEY, outermost
from spacy_crf_ner.pipeline.ner.confidence import get_confidence, set_confidence
from spacy_crf_ner.pipeline.ner.gold import spans_of
from spacy_crf_ner.pipeline.ner.recognizer import Place
from spacy_crf_ner.pipeline.ner.splitting import split_tokens
from spacy_crf_ner.text.words import BARRED, Words


class Presets(NamedTuple):
    """The model decodes around these, as if their words were O."""

    entities: Sequence[Span] = ()
    taken: np.ndarray | None = (
        None  # [2, tokens]: the starts and ends of those closed to the model.
    )

    @classmethod
    def of(cls, doc: Doc, *, keep_own: bool = True) -> "Presets":
        """`keep_own=False` leaves out the entities that have a confidence."""
        if not doc.has_annotation(ENT_IOB):
            return cls()
        is_taken = _is_taken(doc)
        entities = []
        for span in doc.ents:
            if keep_own or get_confidence(span) is None:
                entities.append(span)
            else:
                is_taken[span.start : span.end] = False
        return cls(entities, doc.to_array([IDX, LENGTH])[is_taken].astype(np.int64).cumsum(1).T)

    def bar(self, words: Words) -> None:
        if self.taken is not None:
            words.flags[self._overlap(*words.spans.T)] |= BARRED

    def around(self, places: list[Place]) -> list[Place]:
        """Without any entity that spans a taken token which is no word, such as a space."""
        if self.taken is None:
            return places
        return [place for place in places if not self._overlap(*place[:2])]

    def _overlap(self, starts: np.ndarray | int, ends: np.ndarray | int) -> np.ndarray:
        assert self.taken is not None
        return np.less(
            self.taken[1].searchsorted(starts, "right"), self.taken[0].searchsorted(ends)
        )


def _is_taken(doc: Doc) -> np.ndarray:
    return doc.to_array(ENT_IOB) % 2 == 1  # I is 1; B and blocked are 3.


def to_spans(doc: Doc, places: Sequence[Place]) -> list[Span]:
    """A token in which an entity starts or ends is split first."""
    spans = [doc.char_span(start, end, label) for start, end, label, _ in places]
    if not all(spans):
        split_tokens(doc, [edge for place in places for edge in place[:2]])
        spans = [doc.char_span(start, end, label) for start, end, label, _ in places]
    return spans  # type: ignore[return-value]


def write_entities(
    doc: Doc, places: Sequence[Place], *, overwrite: bool, nested: bool = False
) -> None:
    """Add to `doc.ents` or replace them. With `nested`, they are the outermost of a span group."""
    spans = to_spans(doc, places)
    for span, place in zip(spans, places, strict=True):
        set_confidence(span, place[3])
    if not nested:
        _set_entities(doc, spans, overwrite=overwrite)
        return
    has_presets = doc.has_annotation(ENT_IOB)
    rows = [(*place[:2], span) for place, span in zip(places, spans, strict=True)]
    _set_entities(doc, [span for _, _, span in outermost(rows)], overwrite=overwrite)
    doc.spans[SPANS_KEY] = spans if overwrite else [*doc.spans.get(SPANS_KEY, ()), *spans]
    if len(doc.spans[SPANS_KEY]) > len(spans) or has_presets:
        doc.spans[SPANS_KEY] = spans_of(doc, True)


def _set_entities(doc: Doc, spans: list[Span], *, overwrite: bool) -> None:
    """Blocked tokens stay blocked."""
    if not doc.has_annotation(ENT_IOB):
        doc.set_ents(spans)
    elif overwrite:
        for token in chain.from_iterable(doc.ents):
            token.ent_id = token.ent_kb_id = 0  # A new entity there would inherit them.
        doc.set_ents(spans)
    else:
        taken = np.flatnonzero(_is_taken(doc)).tolist()
        blocked = [doc[index : index + 1] for index in taken if not doc[index].ent_type]
        doc.set_ents([*doc.ents, *spans], blocked=blocked)
