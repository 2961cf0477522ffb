"""Evaluating any spaCy pipeline on records."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from spacy.language import Language

from spacy_crf_ner.corpora.record import Record
from spacy_crf_ner.errors import InputError
from spacy_crf_ner.evaluation.calibration import Verdicts, expected_calibration_error
from spacy_crf_ner.evaluation.mistakes import (
    ENTITY_KINDS,
    Kind,
    Mistake,
    class_mistakes,
    entity_mistakes,
    most_confident_first,
)
from spacy_crf_ner.evaluation.predictions import Prediction, Speed, predict
from spacy_crf_ner.evaluation.scores import (
    InnerRecall,
    Scores,
    inner_recall,
    score_categories,
    score_entities,
)
from spacy_crf_ner.nesting import SPANS_KEY

_DEFAULT_CLASS_THRESHOLD = 0.5


@dataclass(frozen=True)
class Result:
    """`entities` and `categories` are None unless the corpus and the pipeline both have them."""

    predictions: Sequence[Prediction]
    entities: Scores | None
    categories: Scores | None
    multilabel: bool
    mistakes: Sequence[Mistake]  # The most confident first.
    verdicts: Verdicts
    speed: Speed

    @property
    def calibration_error(self) -> float | None:
        return expected_calibration_error(*self.verdicts.rated)

    @property
    def words_per_second(self) -> float:
        return self.speed.words / self.speed.seconds

    @property
    def characters_per_second(self) -> float:
        return self.speed.characters / self.speed.seconds

    @property
    def inner(self) -> InnerRecall | None:
        """None unless the corpus was read with `nested`."""
        nested = [each for each in self.predictions if each.record.nested]
        return inner_recall(nested) if nested and self.entities else None

    def count_mistakes(self) -> dict[Kind, int]:
        counts = Counter(mistake.kind for mistake in self.mistakes)
        kinds = [*(ENTITY_KINDS if self.entities else ()), *[Kind.CLASS] * bool(self.categories)]
        return {kind: counts[kind] for kind in kinds}

    def to_json(self) -> dict[str, Any]:
        """spaCy's keys where it has one. Scores run from 0 to 1."""
        values: dict[str, Any] = dict.fromkeys(
            ("ents_p", "ents_r", "ents_f", "ents_per_type", "ents_ece")
        )
        if self.entities:
            counts = self.count_mistakes()
            values |= {
                **_scores_to_json(self.entities, "ents", micro="ents_", per_type="ents_per_type"),
                "ents_ece": self.calibration_error,
                "ents_errors": {
                    kind.value.replace(" ", "_"): counts[kind] for kind in ENTITY_KINDS
                },
                "ents_misaligned": sum(len(each.misaligned) for each in self.predictions),
                "ents_unjudged": sum(each.unjudged for each in self.predictions),
            }
        if self.entities and (inner := self.inner):
            values |= self.entities.micro.to_json(f"spans_{SPANS_KEY}_")
            values |= {"ents_inner_r": inner.recall, "ents_inner_support": inner.support}
        if scores := self.categories:
            values |= {
                "cats_accuracy": scores.accuracy,
                "cats_score": scores.macro.f1,
                "cats_score_desc": "macro F",
                **_scores_to_json(scores, "cats", micro="cats_micro_", per_type="cats_f_per_type"),
            }
        return values | {
            "documents": len(self.predictions),
            "words": self.speed.words,
            "speed": self.words_per_second,
            "characters_per_second": self.characters_per_second,
        }


def evaluate(
    nlp: Language, records: Iterable[Record], *, labels: Collection[str] | None = None
) -> Result:
    """Run `nlp` on the records' raw text, and score its entities and categories.

        result = evaluate(nlp, read_corpus(["test.bio"], nlp.lang))
        result.to_json()["ents_f"]

    labels: Judge only the predicted entities that have these labels.
    """
    records = list(records)
    if not records:
        raise InputError("There are no records to evaluate on.")
    threshold = _class_threshold(nlp, records)
    multilabel = threshold is not None
    predictions, speed = predict(nlp, records, labels=labels, class_threshold=threshold)

    # A custom component need not declare what it sets.
    declared = {what for name in nlp.pipe_names for what in nlp.get_pipe_meta(name).assigns}
    declared |= {"doc.ents"} if "doc.spans" in declared and records[0].nested else set()
    finds_entities = "doc.ents" in declared or any(p.entities or p.unjudged for p in predictions)
    classifies = "doc.cats" in declared or any(each.classes for each in predictions)
    marked = [each for each in predictions if finds_entities and each.record.marks_entities]
    classified = [each for each in predictions if classifies and each.record.categories]
    if not marked and not classified:
        wanted = "categories" if any(record.categories for record in records) else "entities"
        raise InputError(
            f"There is nothing to score: the corpus is labelled with {wanted}, and the pipeline "
            f"sets none. Its components: {', '.join(nlp.pipe_names) or 'none'}."
        )
    mistakes = [*entity_mistakes(marked), *class_mistakes(classified, multilabel=multilabel)]
    return Result(
        predictions=predictions,
        entities=score_entities(marked),
        categories=score_categories(classified, multilabel=multilabel),
        multilabel=multilabel,
        mistakes=most_confident_first(mistakes),
        verdicts=_verdicts(marked),
        speed=speed,
    )


def _class_threshold(nlp: Language, records: Sequence[Record]) -> float | None:
    """None if each text has exactly one class, for the pipeline and the corpus alike."""
    for name, component in nlp.pipeline:
        if nlp.get_pipe_meta(name).factory == "textcat_multilabel":
            return component.cfg["threshold"]  # type: ignore[attr-defined]
    exclusive = all(len(record.classes) == 1 for record in records if record.categories)
    return None if exclusive else _DEFAULT_CLASS_THRESHOLD


def _verdicts(predictions: Sequence[Prediction]) -> Verdicts:
    confidences: list[float | None] = []
    correct: list[bool] = []
    for each in predictions:
        confidences += each.entities.values()
        correct += map(set(each.record.spans).__contains__, each.entities)
    support = sum(len(each.record.spans) for each in predictions)
    return Verdicts(np.array(confidences, dtype=float), np.array(correct, dtype=bool), support)


def _scores_to_json(scores: Scores, task: str, *, micro: str, per_type: str) -> dict[str, Any]:
    rows = scores.per_label.items()
    return {
        **scores.micro.to_json(micro),
        **scores.macro.to_json(f"{task}_macro_"),
        per_type: {label: score.to_json() for label, score in rows},
        f"{task}_support_per_type": {label: score.support for label, score in rows},
    }
