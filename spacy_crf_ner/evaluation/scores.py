"""Precision, recall and F1: seqeval's for entities, and scikit-learn's for categories.

Both libraries get numbers for labels. seqeval strips hyphens from a label's ends, and both would
take a label named `micro avg` for their own row.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from spacy_crf_ner.errors import import_extra
from spacy_crf_ner.evaluation.predictions import Prediction

_EXTENTS_PER_SEQUENCE = 64  # seqeval's time is quadratic in a sequence's length.


class Score(NamedTuple):
    precision: float
    recall: float
    f1: float
    support: int

    def to_json(self, prefix: str = "") -> dict[str, float]:
        return {f"{prefix}p": self.precision, f"{prefix}r": self.recall, f"{prefix}f": self.f1}


class Scores(NamedTuple):
    """`per_label` and `macro` cover each label that is in the gold or was predicted."""

    per_label: dict[str, Score]
    micro: Score
    macro: Score
    accuracy: float | None = None  # For categories: the share of texts with every class right.

    @property
    def averages(self) -> dict[str, Score]:
        return {"micro average": self.micro, "macro average": self.macro}


def score_entities(predictions: Sequence[Prediction]) -> Scores | None:
    """An entity is right if its start, end and label all are. None if there is no entity at all."""
    metrics = import_extra("seqeval.metrics", extra="train")
    scheme = import_extra("seqeval.scheme", extra="train").IOB2
    labels = sorted(
        {span.label for each in predictions for span in (*each.record.spans, *each.entities)}
    )
    if not labels:
        return None
    numbers = {label: number for number, label in enumerate(labels)}
    pairs = [pair for each in predictions for pair in _tag_sequences(each, numbers)]
    gold, predicted = map(list, zip(*pairs, strict=True))
    report = metrics.classification_report(
        gold, predicted, mode="strict", scheme=scheme, zero_division=0, output_dict=True
    )
    return _read_report(report, labels)


def _tag_sequences(
    prediction: Prediction, numbers: Mapping[str, int]
) -> Iterator[tuple[list[str], list[str]]]:
    """Gold and predicted IOB2 tags, one for each stretch of text between two span edges.

    Only spans of one extent can match, so sharing the extents out among several sequences changes
    no score.
    """
    sides = [
        {(start, end): numbers[label] for start, end, label in spans}
        for spans in (prediction.record.spans, prediction.entities)
    ]
    extents = sorted(sides[0].keys() | sides[1].keys())
    for first in range(0, len(extents), _EXTENTS_PER_SEQUENCE):
        share = extents[first : first + _EXTENTS_PER_SEQUENCE]
        edges = sorted({edge for extent in share for edge in extent})
        stretch_at = {edge: index for index, edge in enumerate(edges)}
        gold, predicted = ["O"] * (len(edges) - 1), ["O"] * (len(edges) - 1)
        for tags, side in zip((gold, predicted), sides, strict=True):
            for start, end in filter(side.__contains__, share):
                begin, stop, number = stretch_at[start], stretch_at[end], side[start, end]
                tags[begin:stop] = [f"B-{number}", *[f"I-{number}"] * (stop - begin - 1)]
        yield gold, predicted


def judged_classes(prediction: Prediction, *, multilabel: bool) -> list[str]:
    """The chosen classes. A record that gives its own zeros says nothing of a class it omits."""
    gold = prediction.record.categories
    is_partial = multilabel and not all(gold.values())
    return [name for name in prediction.classes if name in gold or not is_partial]


def score_categories(predictions: Sequence[Prediction], *, multilabel: bool) -> Scores | None:
    """None if no class is in the gold or was chosen."""
    metrics = import_extra("sklearn.metrics", extra="train")
    gold = [each.record.classes for each in predictions]
    chosen = [judged_classes(each, multilabel=multilabel) for each in predictions]
    labels = sorted({name for names in (*gold, *chosen) for name in names})
    if not labels:
        return None
    numbers = {label: number for number, label in enumerate(labels)}
    truth, guess = _indicators(gold, numbers), _indicators(chosen, numbers)
    report = metrics.classification_report(
        truth, guess, labels=list(numbers.values()), zero_division=0, output_dict=True
    )
    accuracy = float(metrics.accuracy_score(truth, guess))
    return _read_report(report, labels)._replace(accuracy=accuracy)


def _indicators(classes: Sequence[Iterable[str]], numbers: Mapping[str, int]) -> np.ndarray:
    # The spare column keeps scikit-learn from reading a lone class as a binary target.
    matrix = np.zeros((len(classes), len(numbers) + 1), dtype=bool)
    for row, names in zip(matrix, classes, strict=True):
        row[[numbers[name] for name in names]] = True
    return matrix


def _read_report(report: Mapping[str, Any], labels: Sequence[str]) -> Scores:
    def read(name: str) -> Score:
        row = report[name]
        precision, recall, f1 = (float(row[key]) for key in ("precision", "recall", "f1-score"))
        return Score(precision, recall, f1, int(row["support"]))

    per_label = {label: read(str(number)) for number, label in enumerate(labels)}
    return Scores(per_label, read("micro avg"), read("macro avg"))
