"""Making the probabilities of entities and classes true to the dev set."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
import torch
from spacy.language import Language
from spacy.training import Example
from spacy.util import resolve_dot_names
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from spacy_crf_ner.pipeline.classifier import (
    USUAL_MIX,
    classifiers,
    gold_classes,
    head_of,
    score_halves,
)
from spacy_crf_ner.pipeline.component import CrfNer
from spacy_crf_ner.pipeline.decoder import Decoder, decode
from spacy_crf_ner.pipeline.gold import Annotation
from spacy_crf_ner.pipeline.loading import crf_components
from spacy_crf_ner.pipeline.requirements import declare_requirements

_MOST_EXAMPLES = 2000
_FEWEST_ENTITIES = 20
_PRIOR_STRENGTH = 2.0
_FIRST_GUESS, _HALVINGS = 2.0, 5  # Searches from about 0.5 to 8, to within 5%.


def fit_temperature(component: CrfNer, examples: Sequence[Example]) -> float:
    """The temperature whose confidences best predict which entities are right, by Brier score.

    A temperature divides all the CRF's scores, so it changes no entity.
    """
    scored = component.score_docs([example.predicted for example in examples])
    moves = component.head.move_arrays

    def decode_at(temperature: float) -> list[list]:
        decoders = [Decoder() for _ in scored]
        for decoder, (_, windows) in zip(decoders, scored, strict=True):
            decoder.push(windows)
        return decode(decoders, moves, temperature=temperature, threshold=0.0)

    verdicts = []
    for example, (words, _), found in zip(examples, scored, decode_at(1.0), strict=True):
        gold, edges = Annotation.of(example.reference), Annotation.of(example.predicted).edges
        expected = set(gold.entities)
        for first, stop, label, _ in found:
            start, end = edges[words.positions[first]], edges[words.positions[stop - 1] + 1]
            is_right = (start, end, component.labels[label]) in expected
            verdicts.append(math.nan if gold.unknown[start:end].all() else float(is_right))
    if np.isfinite(verdicts).sum() < _FEWEST_ENTITIES:
        return component.cfg["temperature"]

    @cache
    def brier_score(temperature: float) -> float:
        confidences = [entity.confidence for found in decode_at(temperature) for entity in found]
        return float(np.nanmean(np.subtract(confidences, verdicts) ** 2))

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
    halves = torch.cat(list(score_halves(model, [example.predicted for example in examples])))
    truths, known = gold_classes(classifier, examples)
    halves, usual = halves.cpu(), torch.tensor(USUAL_MIX, device="cpu")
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
            component.cfg["temperature"] = fit_temperature(component, examples)
        else:
            head_of(component.model).mix.copy_(fit_mix(component, examples))


def make_calibration_callback() -> Callable[[Language], Language]:
    """For `[training.before_to_disk]`: calibrates on the config's dev corpus."""

    def calibrate_on_dev(nlp: Language) -> Language:
        config = nlp.config.interpolate()
        [dev_corpus] = resolve_dot_names(config, [config["training"]["dev_corpus"]])
        calibrate(nlp, dev_corpus(nlp))
        declare_requirements(nlp)  # Under plain `spacy train`, a classifier has no other chance.
        return nlp

    return calibrate_on_dev
