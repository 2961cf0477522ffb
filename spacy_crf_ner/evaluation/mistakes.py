"""Sorting what went wrong into kinds, and counting which label was taken for which."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from spacy_crf_ner.corpora.record import Span
from spacy_crf_ner.evaluation.predictions import Prediction
from spacy_crf_ner.evaluation.scores import judged_classes


class Kind(Enum):
    MISSED = "missed"
    SPURIOUS = "spurious"
    LABEL = "wrong label"
    BOUNDARY = "wrong boundary"
    CLASS = "wrong class"


ENTITY_KINDS = (Kind.MISSED, Kind.SPURIOUS, Kind.LABEL, Kind.BOUNDARY)
# (gold, predicted). A kind stands in for the side that has no span of the same extent.
Confusions = Counter[tuple[str | Kind, str | Kind]]


class Mistake(NamedTuple):
    """Gold and predicted spans that overlap each other and disagree, or a text's wrong classes.

    `confidence` is the highest among the wrong predictions. Classes span their whole text.
    """

    kind: Kind
    gold: Sequence[Span]
    predicted: Sequence[Span]
    confidence: float | None
    source: Prediction


def entity_mistakes(predictions: Iterable[Prediction]) -> Iterator[Mistake]:
    """Each wrong gold span and each wrong prediction is in exactly one mistake."""
    for each in predictions:
        gold = set(each.record.spans)
        for group in _groups(gold.symmetric_difference(each.entities), gold):
            expected = [span for span in group if span in gold]
            found = [span for span in group if span not in gold]
            confidence = _highest(map(each.entities.get, found))
            yield Mistake(_kind(expected, found), expected, found, confidence, each)


def class_mistakes(predictions: Iterable[Prediction], *, multilabel: bool) -> Iterator[Mistake]:
    for each in predictions:
        gold, chosen = each.record.classes, judged_classes(each, multilabel=multilabel)
        if set(gold) != set(chosen):
            expected, found = (
                [Span(0, len(each.record.text), name) for name in names] for names in (gold, chosen)
            )
            confidence = _highest(each.classes[name] for name in chosen if name not in gold)
            yield Mistake(Kind.CLASS, expected, found, confidence, each)


def most_confident_first(mistakes: Iterable[Mistake]) -> list[Mistake]:
    """Those without a confidence come last, in the corpus's order."""
    return sorted(mistakes, key=lambda each: 1 if each.confidence is None else -each.confidence)


def count_confusions(support: dict[str, int], mistakes: Iterable[Mistake]) -> Confusions:
    """A gold label's counts sum to its support, and a predicted label's to its predictions."""
    counts: Confusions = Counter({(label, label): size for label, size in support.items()})
    for kind, gold, predicted, _, _ in mistakes:
        counts.subtract((span.label, span.label) for span in gold)
        if kind in (Kind.LABEL, Kind.CLASS) and predicted:
            counts[gold[0].label, predicted[0].label] += 1
        else:
            counts.update((span.label, kind) for span in gold)
            counts.update((kind, span.label) for span in predicted)
    return +counts


def _groups(wrong: set[Span], gold: set[Span]) -> Iterator[list[Span]]:
    """Wrong spans that belong together. Of nested ones, a pair with one extent stands apart."""
    for group in _overlapping(sorted(wrong)):
        rest = []
        for _, same in groupby(group, key=itemgetter(0, 1)):
            spans = list(same)
            sides = [[span for span in spans if (span in gold) == side] for side in (True, False)]
            pairs = list(zip(*sides, strict=False))
            yield from map(list, pairs)
            rest += [span for side in sides for span in side[len(pairs) :]]
        yield from _overlapping(rest)


def _overlapping(spans: Iterable[Span]) -> list[list[Span]]:
    groups: list[list[Span]] = []
    reach = 0
    for span in spans:
        if span.start >= reach:
            groups.append([])
        groups[-1].append(span)
        reach = max(reach, span.end)
    return groups


def _kind(gold: Sequence[Span], predicted: Sequence[Span]) -> Kind:
    if not predicted:
        return Kind.MISSED
    if not gold:
        return Kind.SPURIOUS
    return Kind.LABEL if gold[0][:2] == predicted[0][:2] else Kind.BOUNDARY


def _highest(confidences: Iterable[float | None]) -> float | None:
    return max((value for value in confidences if value is not None), default=None)
