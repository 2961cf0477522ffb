"""Precision, recall and F1, for training, calibration and evaluation alike.

An entity is right if its start, end and label all are, as in seqeval's strict mode.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from typing import Any, NamedTuple

import numpy as np
from spacy.training import Example

from spacy_crf_ner.nesting import SPANS_KEY
from spacy_crf_ner.pipeline.ner.gold import Annotation

type Labelled = tuple[int, int, str]  # Start, end and label.


class Score(NamedTuple):
    precision: float
    recall: float
    f1: float
    support: int

    @classmethod
    def of(cls, *, right: int, found: int, expected: int) -> "Score":
        """A share of nothing is 0."""
        f1 = 2 * right / max(found + expected, 1)
        return cls(right / max(found, 1), right / max(expected, 1), f1, expected)

    def to_json(self, prefix: str = "") -> dict[str, float]:
        return {f"{prefix}p": self.precision, f"{prefix}r": self.recall, f"{prefix}f": self.f1}


class SpanCounts:
    """The spans of each label, from each text's gold and predicted ones."""

    def __init__(self, texts: Iterable[tuple[Collection[Labelled], Collection[Labelled]]]) -> None:
        right: list[Labelled] = []
        found: list[Labelled] = []
        expected: list[Labelled] = []
        for gold, predicted in texts:
            right += set(gold).intersection(predicted)
            found += predicted
            expected += gold
        self._right, self._found, self._expected = (
            Counter(label for _, _, label in spans) for spans in (right, found, expected)
        )

    def per_label(self) -> dict[str, Score]:
        """For each label that is in the gold or was predicted, in order."""
        right, found, expected = self._right, self._found, self._expected
        return {
            label: Score.of(right=right[label], found=found[label], expected=expected[label])
            for label in sorted(found | expected)
        }

    def micro(self) -> Score:
        return Score.of(
            right=self._right.total(), found=self._found.total(), expected=self._expected.total()
        )


def is_judged(entity: Labelled, unknown: np.ndarray) -> bool:
    """A prediction that lies wholly in unlabelled text is neither right nor wrong."""
    return not unknown[entity[0] : entity[1]].all()


def score_entities(
    examples: Iterable[Example], *, nested: bool = False, **kwargs: Any
) -> dict[str, Any]:
    """spaCy's `ents_*` scores, on character offsets, whatever the two Docs' tokens.

    With `nested`, also its `spans_sc_*` scores, over the spans at every depth.
    """
    examples = list(examples)
    scores = _score(examples, "ents_", nested=False)
    return scores | _score(examples, f"spans_{SPANS_KEY}_", nested=True) if nested else scores


def _score(examples: list[Example], prefix: str, *, nested: bool) -> dict[str, Any]:
    counts = SpanCounts(_gold_and_judged(example, nested) for example in examples)
    per_type = {label: score.to_json() for label, score in counts.per_label().items()}
    scores = counts.micro().to_json(prefix) | {f"{prefix}per_type": per_type}
    return scores if per_type else dict.fromkeys(scores)


def _gold_and_judged(example: Example, nested: bool) -> tuple[list[Labelled], list[Labelled]]:
    gold, found = (Annotation.of(doc, nested=nested) for doc in (example.y, example.x))
    return gold.entities, [entity for entity in found.entities if is_judged(entity, gold.unknown)]


def make_span_scorer() -> Callable[..., dict[str, Any]]:
    return score_entities
