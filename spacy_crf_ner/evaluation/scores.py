"""The scores of predictions. They equal seqeval's for entities, and scikit-learn's for classes."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from spacy_crf_ner.evaluation.predictions import Prediction
from spacy_crf_ner.nesting import outermost
from spacy_crf_ner.pipeline.ner.scoring import Score, SpanCounts


class Scores(NamedTuple):
    """`per_label` and `macro` cover each label that is in the gold or was predicted."""

    per_label: dict[str, Score]
    micro: Score
    macro: Score
    accuracy: float | None = None  # For categories: the share of texts with every class right.

    @property
    def averages(self) -> dict[str, Score]:
        return {"micro average": self.micro, "macro average": self.macro}


class InnerRecall(NamedTuple):
    """Of the gold spans that lie inside another."""

    recall: float
    support: int


def inner_recall(predictions: Sequence[Prediction]) -> InnerRecall:
    found = [
        span in each.entities
        for each in predictions
        for span in set(each.record.spans).difference(outermost(each.record.spans))
    ]
    return InnerRecall(sum(found) / max(len(found), 1), len(found))


def score_entities(predictions: Sequence[Prediction]) -> Scores | None:
    """An entity is right if its start, end and label all are. None if there is no entity at all."""
    return _scores(SpanCounts((each.record.spans, each.entities) for each in predictions))


def judged_classes(prediction: Prediction, *, multilabel: bool) -> list[str]:
    """The chosen classes. A record that gives its own zeros says nothing of a class it omits."""
    gold = prediction.record.categories
    is_partial = multilabel and not all(gold.values())
    return [name for name in prediction.classes if name in gold or not is_partial]


def score_categories(predictions: Sequence[Prediction], *, multilabel: bool) -> Scores | None:
    """None if no class is in the gold or was chosen."""
    texts = [
        (
            {(0, 0, name) for name in each.record.classes},
            {(0, 0, name) for name in judged_classes(each, multilabel=multilabel)},
        )
        for each in predictions
    ]
    scores = _scores(SpanCounts(texts))  # A class counts as a span that has only a label.
    return scores and scores._replace(accuracy=fmean(gold == chosen for gold, chosen in texts))


def _scores(counts: SpanCounts) -> Scores | None:
    if not (per_label := counts.per_label()):
        return None
    precisions, recalls, f1s, supports = zip(*per_label.values(), strict=True)
    macro = Score(fmean(precisions), fmean(recalls), fmean(f1s), sum(supports))
    return Scores(per_label, counts.micro(), macro)
