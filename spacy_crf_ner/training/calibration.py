"""Fitting to the dev set how readily entities are found, and how sure predictions are."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import compress, islice
from typing import Any

import numpy as np
import torch
from spacy.language import Language
from spacy.training import Example
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from spacy_crf_ner.nn.layer import network_of
from spacy_crf_ner.pipeline.loading import crf_components
from spacy_crf_ner.pipeline.ner.component import CrfNer
from spacy_crf_ner.pipeline.ner.decoder import Found
from spacy_crf_ner.pipeline.ner.gold import Annotation, solid_offsets
from spacy_crf_ner.pipeline.ner.head_start import USUAL_TEMPERATURE
from spacy_crf_ner.pipeline.ner.scoring import Labelled, SpanCounts, is_judged
from spacy_crf_ner.pipeline.textcat.head_module import USUAL_MIX
from spacy_crf_ner.pipeline.textcat.learning import gold_classes
from spacy_crf_ner.pipeline.textcat.model import classifiers, score_halves

_MOST_EXAMPLES = 2000
_FEWEST_ENTITIES = 20
_BONUSES = 0.0, 1.0, 2.0, 3.0, 4.0
_PRIOR_STRENGTH = 2.0
_TEMPERATURE_PRIOR = 5.0  # Worth about 100 entities.
_FIRST_GUESS, _HALVINGS = 2.0, 5  # Searches from about 0.5 to 8, to within 5%.

type Bonuses = tuple[float, float]  # For opening an outermost entity, and one inside another.


class _DevSet:
    """Examples, scored once, to be decoded under different settings."""

    def __init__(self, component: CrfNer, examples: Sequence[Example]) -> None:
        docs = [example.predicted for example in examples]
        self._head, self._recognizer = component.head, component.recognizer()
        self._scanned, scores = component.score_docs(self._recognizer, docs)
        self._scores = list(scores)
        self._offsets = [solid_offsets(doc.text) for doc in docs]
        self.gold = [
            Annotation.of(example.reference, nested=component.is_nested) for example in examples
        ]

    def decode(self, bonus: Bonuses, temperature: float = 1.0) -> Found:
        moves = self._head.move_arrays(*bonus)
        trial = replace(self._recognizer, moves=moves, temperature=temperature, threshold=0.0)
        return trial.decode(self._scores)

    def entities(self, bonus: Bonuses) -> Iterator[list[Labelled]]:
        """Those of each example, in the gold's offsets."""
        found = self._recognizer.place(self._scanned, self.decode(bonus))
        for offsets, places in zip(self._offsets, found, strict=True):
            yield [(offsets[start], offsets[end], label) for start, end, label, _ in places]

    def verdicts(self, bonus: Bonuses) -> Iterator[float]:
        """For each entity: 1 if it is right, 0 if wrong, or NaN if unknown."""
        for gold, found in zip(self.gold, self.entities(bonus), strict=True):
            expected = set(gold.entities)
            for entity in found:
                yield float(entity in expected) if is_judged(entity, gold.unknown) else math.nan


def fit_entities(component: CrfNer, examples: Sequence[Example]) -> None:
    dev = _DevSet(component, examples)
    bonus = _fit_bonuses(dev, nested=component.is_nested)
    component.cfg["entity_bonus"], component.cfg["inner_bonus"] = bonus
    fitted = _fit_temperature(dev, bonus, is_usual=component.ready_lang is not None)
    component.cfg["temperature"] = fitted or component.cfg["temperature"]


def _fit_bonuses(dev: _DevSet, *, nested: bool) -> Bonuses:
    """The score for opening an entity that gives the best F1, if its gain is more than chance.

    A model misses names unlike those it learnt, and a dev set can show how common they are.
    """
    # Partly labelled text would count none of the wrong entities that a bonus adds.
    is_whole = [not gold.unknown.any() for gold in dev.gold]
    expected = sum(len(gold.entities) for gold in compress(dev.gold, is_whole))
    if expected < _FEWEST_ENTITIES:
        return 0.0, 0.0

    def f1(bonus: Bonuses) -> float:
        texts = zip((gold.entities for gold in dev.gold), dev.entities(bonus), strict=True)
        return SpanCounts(compress(texts, is_whole)).micro().f1

    scores = {bonus: f1((bonus, 0.0)) for bonus in _BONUSES}
    scores[0.0] += 0.5 / expected**0.5  # The most that F1's standard error can be.
    outer = max(scores, key=scores.__getitem__)
    return max(((outer, inner) for inner in _BONUSES), key=f1) if nested else (outer, 0.0)


def _fit_temperature(dev: _DevSet, bonus: Bonuses, *, is_usual: bool) -> float | None:
    """The one whose confidences best predict which entities are right, by Brier score.

    A temperature divides all the CRF's scores, so it changes no entity. With `is_usual`, a
    prior holds it near the one that suits a ready encoder, until the dev set is large.
    """
    verdicts = list(dev.verdicts(bonus))
    if np.isfinite(verdicts).sum() < _FEWEST_ENTITIES:
        return None

    @cache
    def brier_score(temperature: float) -> float:
        confidences = dev.decode(bonus, temperature).confidences
        prior = is_usual * _TEMPERATURE_PRIOR * math.log(temperature / USUAL_TEMPERATURE) ** 2
        return float(np.nansum(np.subtract(confidences, verdicts) ** 2)) + prior

    best = _FIRST_GUESS
    for halving in range(_HALVINGS):
        factor = 2 ** (0.5**halving)
        best = min((best, best / factor, best * factor), key=brier_score)
    return best


def fit_mix(classifier: Any, examples: Sequence[Example]) -> Tensor:
    """The weights of a classifier's two halves that make the gold classes most probable.

    A prior holds them near the usual ones while the dev set is small, or all of it is right.
    """
    model = classifier.model
    halves = torch.from_numpy(score_halves(model, [example.predicted for example in examples]))
    truths, known = gold_classes(classifier, examples)
    usual = torch.tensor(USUAL_MIX, device="cpu")
    shifts = torch.zeros_like(usual, requires_grad=True)
    optimizer = torch.optim.LBFGS([shifts], line_search_fn="strong_wolfe")

    def cost() -> Tensor:
        logits = halves @ (usual * shifts.exp())
        if model.attrs["multi_label"]:
            surprise = binary_cross_entropy_with_logits(logits, truths, known, reduction="sum")
        else:
            surprise = -(truths * logits.log_softmax(1)).sum()
        total = surprise + _PRIOR_STRENGTH * shifts.square().sum()
        [shifts.grad] = torch.autograd.grad(total, [shifts])
        return total.detach()

    optimizer.step(cost)
    return usual * shifts.detach().exp()


def calibrate(nlp: Language, examples: Iterable[Example]) -> None:
    """Calibrate each `crf_ner` and classifier that is being trained."""
    examples = list(islice(examples, _MOST_EXAMPLES))
    frozen = nlp.config["training"]["frozen_components"]
    for component in [*crf_components(nlp), *classifiers(nlp).values()]:
        if component.name in frozen:
            continue
        # A listener needs the encoder before it to have run.
        for _, upstream in nlp.pipeline:
            if component.name in getattr(upstream, "listening_components", ()):
                list(upstream.pipe(each.predicted for each in examples))  # type: ignore[attr-defined]
        if isinstance(component, CrfNer):
            fit_entities(component, examples)
        else:
            head = network_of(component.model.layers[1]).module
            head.mix.copy_(fit_mix(component, examples))
            head.forget_derived()
