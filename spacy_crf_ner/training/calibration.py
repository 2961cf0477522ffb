"""Fitting the temperature that makes confidences true to the dev set."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import islice

import numpy as np
from spacy.language import Language
from spacy.training import Example
from spacy.util import resolve_dot_names

from spacy_crf_ner.pipeline.component import CrfNer
from spacy_crf_ner.pipeline.decoder import Decoder, decode
from spacy_crf_ner.pipeline.gold import Annotation
from spacy_crf_ner.pipeline.loading import crf_components

_MOST_EXAMPLES = 2000
_FEWEST_ENTITIES = 20
_FIRST_GUESS, _HALVINGS = 2.0, 5  # Searches from about 0.5 to 8, to within 5%.


def fit_temperature(component: CrfNer, examples: Sequence[Example]) -> float:
    """The temperature whose confidences best predict which entities are right, by Brier score.

    A temperature divides all the CRF's scores, so it changes no entity.
    """
    scored = component.score_docs([example.predicted for example in examples])
    moves = component.head.decoding_moves()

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


def calibrate(nlp: Language, examples: Iterable[Example]) -> None:
    """Set the temperature of each `crf_ner` that is being trained."""
    examples = list(islice(examples, _MOST_EXAMPLES))
    frozen = nlp.config["training"]["frozen_components"]
    for component in crf_components(nlp):
        if component.name in frozen:
            continue
        if component.encoder is None:  # A listener needs the components before it to have run.
            with nlp.select_pipes(disable=nlp.pipe_names[nlp.pipe_names.index(component.name) :]):
                docs = nlp.pipe(example.predicted.text for example in examples)
                examples = [Example(d, e.reference) for d, e in zip(docs, examples, strict=True)]
        component.cfg["temperature"] = fit_temperature(component, examples)


def make_calibration_callback() -> Callable[[Language], Language]:
    """For `[training.before_to_disk]`: calibrates on the config's dev corpus."""

    def calibrate_on_dev(nlp: Language) -> Language:
        config = nlp.config.interpolate()
        [dev_corpus] = resolve_dot_names(config, [config["training"]["dev_corpus"]])
        calibrate(nlp, dev_corpus(nlp))
        return nlp

    return calibrate_on_dev
