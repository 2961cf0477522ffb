"""Where a corpus's labels differ from what a model that never saw them expects."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import product
from typing import Any

import numpy as np
from spacy.language import Language

from spacy_crf_ner.corpora.record import Place, Record, Span
from spacy_crf_ner.evaluation.mistakes import Kind as MistakeKind
from spacy_crf_ner.evaluation.mistakes import entity_mistakes
from spacy_crf_ner.evaluation.predictions import Prediction, choose_classes
from spacy_crf_ner.labelling.usage import Usage
from spacy_crf_ner.pipeline.ner.alternatives import Readings
from spacy_crf_ner.pipeline.ner.recognizer import Recognizer
from spacy_crf_ner.pipeline.textcat.model import classifiers
from spacy_crf_ner.tags import span_tags


class Kind(Enum):
    MISSING = "missing entity"
    LABEL = "wrong label"
    BOUNDARY = "wrong boundary"
    SPURIOUS = "not an entity"
    CLASS = "wrong class"
    INCONSISTENT = "labelled two ways"


_KINDS = {
    MistakeKind.SPURIOUS: Kind.MISSING,  # What the model has to spare, the corpus lacks.
    MistakeKind.LABEL: Kind.LABEL,
    MistakeKind.BOUNDARY: Kind.BOUNDARY,
    MistakeKind.MISSED: Kind.SPURIOUS,
}
_SLIP = 0.01  # How often a person is taken to make any one mistake.
# A span has several wrong boundaries to share that among. And a model overlooks a name far more
# often than a person marks a word that is none.
_RARER = {Kind.BOUNDARY: 0.3, Kind.SPURIOUS: 0.2}
_SEVERAL_SPANS = 0.2  # That would take more than one slip.
_SEEN_ELSEWHERE = 10.0


@dataclass(frozen=True)
class Finding:
    """A class is a span over its whole text. The probabilities are the model's."""

    kind: Kind
    record: Record
    gold: Sequence[Span]
    suggestion: Sequence[Span]
    probability: float
    gold_probability: float
    elsewhere: Sequence[Place] = ()  # Where the same string has the suggested label.
    is_class: bool = False

    @property
    def score(self) -> float:
        """By Bayes's rule, how likely it is that the suggestion is right and the gold a slip."""
        slip, gold = _SLIP * _RARER.get(self.kind, 1.0), self.gold_probability
        if max(len(self.gold), len(self.suggestion)) > 1 and not self.is_class:
            slip *= _SEVERAL_SPANS
        elif self.elsewhere:
            slip *= _SEEN_ELSEWHERE
        return slip * self.probability / (slip * (1 - gold) + gold)

    def to_json(self) -> dict[str, Any]:
        text, (file, line) = self.record.text, self.record.place

        def show(span: Span) -> Any:
            return (
                span.label
                if self.is_class
                else span._asdict() | {"text": text[span.start : span.end]}
            )

        return {
            "kind": self.kind.value,
            "file": file,
            "line": line,
            "text": text,
            "gold": list(map(show, self.gold)),
            "suggestion": list(map(show, self.suggestion)),
            "probability": round(self.probability, 4),
            "gold_probability": round(self.gold_probability, 4),
            "score": round(self.score, 4),
            "elsewhere": [{"file": use.path, "line": use.line} for use in self.elsewhere],
        }


class _Judge:
    """A model's view of one record."""

    def __init__(self, recognizer: Recognizer, record: Record) -> None:
        scanned, batches = recognizer.score_texts([record.text])
        scores = list(batches)
        self.found = [
            Span(*place[:3]) for place in recognizer.place(scanned, recognizer.decode(scores))[0]
        ]
        self._labels = recognizer.labels.of
        self._starts, self._ends = scanned.words.spans.T
        # As one sequence, since a gold entity may run over what we take for a sentence's end.
        self._readings = Readings.of(recognizer, scores, scanned.edges) if scores else None
        self._tags = np.zeros(len(self._starts), np.int64)

    def can_find(self, span: Span) -> bool:
        first, stop = self._words(span)
        return first < stop and (self._starts[first], self._ends[stop - 1]) == span[:2]

    def weigh(self, *sides: Sequence[Span]) -> Iterator[float]:
        """For each side, the probability of just its spans, over the words that any side has."""
        assert self._readings is not None
        edges = [edge for side in sides for span in side for edge in self._words(span)]
        for side in sides:
            if any(span.label not in self._labels for span in side):
                yield 0.0
                continue
            self._tags[min(edges) : max(edges)] = 0
            for span in side:
                first, stop = self._words(span)
                self._tags[first:stop] = span_tags(self._labels[span.label], stop - first)
            region = np.array([[min(edges), max(edges)]])
            yield float(self._readings.probabilities(self._tags, region)[0])

    def _words(self, span: Span) -> tuple[int, int]:
        first = self._ends.searchsorted(span.start, "right")
        return int(first), int(self._starts.searchsorted(span.end))


def entity_findings(recognizer: Recognizer, record: Record, usage: Usage) -> Iterator[Finding]:
    judge = _Judge(recognizer, record)
    found = dict.fromkeys(span for span in judge.found if not _is_unlabelled(span, record))
    doubts = {
        (tuple(mistake.gold), tuple(mistake.predicted)): _KINDS[mistake.kind]
        for mistake in entity_mistakes([Prediction(record, found)])
    }
    for span in record.spans:
        if rival := usage.rival(record, span):
            doubts.setdefault(((span,), (rival,)), Kind.INCONSISTENT)
    for (gold, suggestion), kind in doubts.items():
        if all(map(judge.can_find, gold)):  # Else the model had no way to agree.
            probability, of_gold = judge.weigh(suggestion, gold)
            elsewhere = usage.elsewhere(record, suggestion)
            yield Finding(kind, record, gold, suggestion, probability, of_gold, elsewhere)


def class_findings(nlp: Language, records: Sequence[Record], usage: Usage) -> Iterator[Finding]:
    docs = nlp.pipe(record.text for record in records)
    for (record, doc), head in product(zip(records, docs, strict=True), classifiers(nlp).values()):
        scores, gold = doc.cats, [Span(0, len(record.text), name) for name in record.classes]
        is_apart = head.model.attrs["multi_label"]
        chosen = choose_classes(scores, 0.5 if is_apart else None)
        doubts = {tuple(chosen): Kind.CLASS} if set(chosen) != set(record.classes) else {}
        if len(gold) == 1 and (rival := usage.rival(record, gold[0])):
            doubts.setdefault((rival.label,), Kind.INCONSISTENT)
        for names, kind in doubts.items():
            disputed = set(names) ^ set(record.classes)
            probability, of_gold = (
                _of_classes(scores, side, disputed if is_apart else side)
                for side in (names, record.classes)
            )
            suggestion = [Span(0, len(record.text), name) for name in names]
            elsewhere = usage.elsewhere(record, suggestion)
            yield Finding(
                kind, record, gold, suggestion, probability, of_gold, elsewhere, is_class=True
            )


def _of_classes(scores: dict[str, float], has: Sequence[str], among: Iterable[str]) -> float:
    """The probability that, of the classes `among`, the text has just those in `has`."""
    own = ((name in has, scores.get(name, 0.0)) for name in among)
    return float(np.prod([score if is_had else 1 - score for is_had, score in own]))


def _is_unlabelled(span: Span, record: Record) -> bool:
    """Whether it lies in text that nobody has labelled, and touches no gold span."""
    is_unknown = any(start <= span.start and span.end <= end for start, end in record.unknown)
    return is_unknown and not any(s.start < span.end and span.start < s.end for s in record.spans)
