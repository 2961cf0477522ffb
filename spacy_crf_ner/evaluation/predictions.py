"""Running a pipeline on raw text, and keeping what it found as character offsets."""

import time
from bisect import bisect_left
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from spacy.language import Language
from spacy.tokens import Doc

from spacy_crf_ner.batching import batch_in_order
from spacy_crf_ner.corpora.docs import to_doc
from spacy_crf_ner.corpora.record import Record, Span
from spacy_crf_ner.errors import InputError
from spacy_crf_ner.pipeline.ner.confidence import get_confidence
from spacy_crf_ner.pipeline.ner.gold import Annotation, spans_of
from spacy_crf_ner.pipeline.ner.scoring import is_judged

_CHARACTERS_AT_ONCE = 200_000  # spaCy's own batches count Docs, however long they are.
_WARM_UP_TEXTS, _WARM_UP_CHARACTERS = 16, 500


@dataclass(frozen=True, slots=True)
class Prediction:
    """What a pipeline made of one record.

    entities: The predictions that are judged, in order, each with its confidence if it has one.
    classes: The classes that the pipeline chose, with their scores.
    misaligned: Gold spans that start or end inside one of the pipeline's tokens.
    unjudged: How many predictions lie in unlabelled text or have a label that is not scored.
    """

    record: Record
    entities: Mapping[Span, float | None] = field(default_factory=dict)
    classes: Mapping[str, float] = field(default_factory=dict)
    misaligned: frozenset[Span] = frozenset()
    unjudged: int = 0


class Speed(NamedTuple):
    """Words are the pipeline's own tokens, so only characters compare across tokenizers."""

    words: int
    characters: int
    seconds: float


def predict(
    nlp: Language,
    records: Sequence[Record],
    *,
    labels: Collection[str] | None = None,
    class_threshold: float | None = None,
) -> tuple[list[Prediction], Speed]:
    """Only `nlp.pipe` is timed, tokenizer included, after a warm-up that loads the kernels.

    labels: The entity labels to judge; by default all.
    class_threshold: Choose each class that scores this much; by default the one best class.
    """
    for record in records:
        _check(record, nlp)
    list(nlp.pipe(record.text[:_WARM_UP_CHARACTERS] for record in records[:_WARM_UP_TEXTS]))
    predictions, words, seconds = [], 0, 0.0
    for batch in batch_in_order(records, lambda record: len(record.text), _CHARACTERS_AT_ONCE):
        started = time.perf_counter()
        docs = list(nlp.pipe([record.text for record in batch]))
        seconds += time.perf_counter() - started
        words += sum(map(len, docs))
        for record, doc in zip(batch, docs, strict=True):
            classes = choose_classes(doc.cats, class_threshold)
            predictions.append(_read_entities(nlp, record, doc, labels, classes))
    return predictions, Speed(words, sum(len(record.text) for record in records), seconds)


def _check(record: Record, nlp: Language) -> None:
    text = record.text
    if len(text) > nlp.max_length:
        raise InputError(
            f"{record.place}: this text has {len(text):,} characters, and the pipeline takes "
            f"{nlp.max_length:,} at most (nlp.max_length). Split it into shorter records."
        )
    overlaps = any(left.end > right.start for left, right in pairwise(record.spans))
    if (overlaps and not record.nested) or not all(
        0 <= start < end <= len(text) and not (text[start].isspace() or text[end - 1].isspace())
        for start, end, _ in record.spans
    ):
        raise InputError(
            f"{record.place}: a record's spans must be in order and within its text, without "
            "overlap and without whitespace at their edges. read_corpus makes them so."
        )


def choose_classes(scores: Mapping[str, float], threshold: float | None) -> dict[str, float]:
    """Each class that scores this much or, with no threshold, the one best."""
    if threshold is not None:
        return {name: float(score) for name, score in scores.items() if score >= threshold}
    best = max(scores, key=scores.__getitem__, default=None)
    return {} if best is None else {best: float(scores[best])}


def _read_entities(
    nlp: Language,
    record: Record,
    doc: Doc,
    labels: Collection[str] | None,
    classes: dict[str, float],
) -> Prediction:
    if not record.marks_entities:
        return Prediction(record, classes=classes)
    # As in training, offsets pass through the text without its whitespace. That trims an entity's
    # edges, and allows for tokenizers that normalise spaces, such as spaCy's for Korean.
    offsets = [offset for offset, character in enumerate(record.text) if not character.isspace()]
    edges = Annotation.of(doc).edges
    if edges[-1] != len(offsets):
        raise InputError(
            f"{record.place}: the pipeline's tokenizer adds or drops characters of this text, so "
            "its entities cannot be compared with the corpus's offsets."
        )
    unknown = Annotation.of(to_doc(record, nlp)).unknown if record.unknown else None
    entities, unjudged = {}, 0
    for entity in spans_of(doc, record.nested):
        start, end, label = edges[entity.start], edges[entity.end], entity.label_
        if start == end:
            continue
        is_unlabelled = unknown is not None and not is_judged((start, end, label), unknown)
        if is_unlabelled or (labels is not None and label not in labels):
            unjudged += 1
        else:
            entities[Span(offsets[start], offsets[end - 1] + 1, label)] = get_confidence(entity)
    misaligned = _off_edges(record.spans, offsets, edges)
    if misaligned:  # A component may have merged tokens that the tokenizer kept apart.
        misaligned = _off_edges(misaligned, offsets, Annotation.of(nlp.make_doc(record.text)).edges)
    return Prediction(record, entities, classes, misaligned, unjudged)


def _off_edges(spans: Collection[Span], offsets: list[int], edges: list[int]) -> frozenset[Span]:
    known = set(edges)
    return frozenset(
        span
        for span in spans
        if not {bisect_left(offsets, span.start), bisect_left(offsets, span.end)} <= known
    )
