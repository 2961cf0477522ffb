"""The most probable readings of a whole text."""

import heapq
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from spacy_crf_ner.crf.lattice import Lattice
from spacy_crf_ner.encoders.words import Words
from spacy_crf_ner.pipeline.decoder import Found
from spacy_crf_ner.pipeline.head import Moves
from spacy_crf_ner.tags import closed_entities


def best_readings(
    words: Words, scores: np.ndarray, moves: Moves, *, n: int, temperature: float
) -> Iterator[tuple[list[Found], float]]:
    """Up to `n` sets of entities with their probabilities. Sentences are independent."""
    lattice = Lattice(
        torch.from_numpy(scores).double() / temperature,
        torch.tensor([0, *words.sentence_starts, len(words)], device="cpu"),
        *(part.double() / temperature for part in moves),
    )
    # Each reading links to the one it extends, so that long texts are not copied at each sentence.
    readings: list[tuple[float, Any]] = [(0.0, None)]
    for paths, log_z in zip(lattice.best_paths(n), lattice.log_partition().tolist(), strict=True):
        extended = (
            (total + path.score - log_z, (path.tags, earlier))
            for rank, (total, earlier) in enumerate(readings, 1)
            for path in paths[: n // rank]
        )
        readings = heapq.nlargest(n, extended, key=lambda reading: reading[0])
    for log_probability, link in readings:
        sentences = []
        while link:
            tags, link = link
            sentences.append(tags)
        yield _entities(lattice, torch.cat(sentences[::-1])), min(1.0, math.exp(log_probability))


def _entities(lattice: Lattice, tags: torch.Tensor) -> list[Found]:
    spans, _ = closed_entities(tags.tolist(), 0)
    starts, ends, _ = tags.new_tensor(spans).reshape(-1, 3).T
    confidences = lattice.span_probabilities(tags, starts, ends).tolist()
    return [Found(*span, value) for span, value in zip(spans, confidences, strict=True)]
