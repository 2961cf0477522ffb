"""All the readings of whole sentences: the most probable ones, and each tag's probability."""

import heapq
import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from spacy_crf_ner.crf.no_path import no_path_error
from spacy_crf_ner.errors import InputError
from spacy_crf_ner.pipeline.ner.decoder import Found
from spacy_crf_ner.pipeline.ner.head import MoveArrays
from spacy_crf_ner.pipeline.ner.recognizer import Recognizer
from spacy_crf_ner.pipeline.ner.scores import Scores
from spacy_crf_ner.tags import closed_entities
from spacy_crf_ner.text.scanner import Scanned


class Readings:
    """Each sentence is one sequence, however long it is. Sentences are independent."""

    def __init__(
        self, scores: Scores, moves: MoveArrays, temperature: float, edges: np.ndarray | None = None
    ) -> None:
        """edges: Where the sequences start and end, if they are to be other than the sentences."""
        from spacy_crf_ner.crf.posterior import Posterior

        self._edges = edges = np.array(scores.sentence_edges()) if edges is None else edges
        self._transitions, start, end = (part / temperature for part in moves)
        self._scores = rows = scores.cores.astype(np.float64) / temperature
        rows[edges[:-1]] += start
        rows[edges[1:] - 1] += end
        self._posterior = Posterior(rows.copy(), rows.copy, edges, self._transitions)

    @classmethod
    def of(
        cls, recognizer: Recognizer, scores: Sequence[Scores], edges: np.ndarray | None = None
    ) -> "Readings":
        """Those of the outermost layer."""
        outermost = Scores.join(scores).by_layer(len(recognizer.moves))[0]
        return cls(outermost, recognizer.moves[0], recognizer.temperature, edges)

    def marginals(self) -> np.ndarray:
        """`[words, tags]`"""
        return self._posterior.marginals(np.ones(len(self._edges) - 1))

    def probabilities(self, tags: np.ndarray, spans: np.ndarray) -> np.ndarray:
        """For each span of words, the probability that they have just those `tags`."""
        firsts, stops = spans[:, 0].copy(), spans[:, 1].copy()
        sentences = self._edges[1:].searchsorted(firsts, "right")
        return self._posterior.of_spans(tags, firsts, stops, sentences)

    def best(self, n: int) -> Iterator[tuple[Found, float]]:
        """Up to `n` sets of entities with their probabilities."""
        if n < 1:
            raise InputError(f"expected a number of paths of at least 1, got {n}")
        # Each reading links to the one it extends, so that long texts are not copied often.
        readings: list[tuple[float, Any]] = [(0.0, None)]
        for paths, log_z in zip(self._paths(n), self._posterior.log_sums.tolist(), strict=True):
            extended = (
                (total + score - log_z, (tags, earlier))
                for rank, (total, earlier) in enumerate(readings, 1)
                for tags, score in paths[: n // rank]
            )
            readings = heapq.nlargest(n, extended, key=lambda reading: reading[0])
        for log_probability, link in readings:
            sentences = []
            while link:
                tags, link = link
                sentences.append(tags)
            found = self._entities(np.concatenate(sentences[::-1]))
            yield found, min(1.0, math.exp(log_probability))

    def _paths(self, n: int) -> Iterator[list[tuple[np.ndarray, float]]]:
        """Each sentence's best paths, with their scores."""
        from spacy_crf_ner.crf import viterbi

        best, path = self._scores.copy(), np.empty(len(self._scores), np.int64)
        totals = np.empty(len(self._edges) - 1)
        if (failed := viterbi.decode(best, self._edges, self._transitions, path, totals)) >= 0:
            raise no_path_error(failed, broken=True)
        for (first, stop), total in zip(pairwise(self._edges), totals.tolist(), strict=True):
            own = slice(first, stop)
            yield viterbi.ranked_paths(best[own], self._transitions, path[own], total, n)

    def _entities(self, tags: np.ndarray) -> Found:
        spans = np.array(closed_entities(tags.tolist(), 0)[0], np.int64).reshape(-1, 3)
        return Found(spans, self.probabilities(tags, spans))


def tag_probabilities(recognizer: Recognizer, scores: Sequence[Scores]) -> np.ndarray:
    """`[words, tags]`, in the outermost layer."""
    return Readings.of(recognizer, scores).marginals() if scores else np.zeros((0, 1))


def expected_errors(
    recognizer: Recognizer, scanned: Scanned, scores: Sequence[Scores]
) -> np.ndarray:
    """For each text, how many of its words the model expects to tag wrongly."""
    tags, labels = tag_probabilities(recognizer, scores), recognizer.labels
    if scores and not labels.is_plain:
        tags = tags @ np.eye(labels.tags)[labels.renamed_tags]
    return np.diff(np.append(0, (1 - tags.max(1)).cumsum())[scanned.edges])


def best_readings(
    recognizer: Recognizer, scores: Sequence[Scores], n: int
) -> list[tuple[Found, float]]:
    """`Readings.best`. Those that are the same under a relabelled pipeline's names become one."""
    totals: dict[bytes, tuple[Found, float]] = {}
    for found, probability in Readings.of(recognizer, scores).best(n):
        found = found.renamed(recognizer.labels)
        first, total = totals.get(key := found.spans.tobytes(), (found, 0.0))
        totals[key] = first, min(1.0, total + probability)
    return sorted(totals.values(), key=lambda reading: -reading[1])
