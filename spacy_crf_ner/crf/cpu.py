"""The CPU back end: tensors become float64 arrays, and Numba kernels do the rest.

Every kernel is only ever given C-ordered arrays of one dtype, so it is compiled once, and the
log-space kernels only when a sequence first needs them.
"""

from itertools import pairwise
from typing import Self

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor

from spacy_crf_ner.crf import layout, log_space, scaled, spans, viterbi
from spacy_crf_ner.crf.lattice import Lattice
from spacy_crf_ner.errors import InputError

_NO_COUNTS = np.empty((0, 0))


class Posterior:
    """The forward pass over the `wanted` sequences: scaled where that is exact, else in logs."""

    def __init__(
        self, lattice: Lattice, allowed: Tensor | None, wanted: ndarray | None = None
    ) -> None:
        self.offsets = offsets = lattice.offsets.numpy().copy()
        self.transitions, self.bands = _moves(lattice)
        self.odds = np.zeros(self.transitions.shape)
        self.filtered = filtered = _state_scores(lattice, allowed, offsets)
        self.arriving = arriving = np.empty(filtered.shape)
        self.log_sums = log_sums = np.zeros(len(offsets) - 1)
        self.in_logs: ndarray | None = None
        if wanted is None:
            wanted = np.ones(len(log_sums), np.bool_)

        peak = scaled.find_odds(self.transitions, self.bands, self.odds)
        if scaled.forward(
            filtered, arriving, offsets, self.odds, peak, self.bands, wanted, log_sums
        ):
            self.in_logs = np.isnan(log_sums)
            scores = _state_scores(lattice, allowed, offsets)
            log_space.forward(
                scores, filtered, arriving, offsets, self.transitions, self.in_logs, log_sums
            )
            if (log_sums == -np.inf).any():
                raise _undecodable(int(np.argmax(log_sums == -np.inf)), -np.inf)

    @property
    def log_partition(self) -> Tensor:
        return torch.from_numpy(self.log_sums)

    def expectations(
        self, weights: Tensor, *, moves: bool = False, less: Self | None = None
    ) -> tuple[Tensor, Tensor]:
        marginals = np.zeros(self.filtered.shape)
        counts = np.zeros(self.odds.shape) if moves else _NO_COUNTS
        self.add_expectations(_floats(weights), marginals, counts)
        if less is not None:
            less.add_expectations(-_floats(weights), marginals, counts)
        return torch.from_numpy(marginals), torch.from_numpy(counts)

    def add_expectations(self, weights: ndarray, marginals: ndarray, counts: ndarray) -> None:
        rows = self.filtered, self.arriving, self.offsets
        if self.in_logs is not None:
            log_weights = np.where(self.in_logs, weights, 0.0)
            log_space.backward(*rows, self.transitions, log_weights, marginals, counts)
            weights = np.where(self.in_logs, 0.0, weights)
        scratch = np.empty((2, len(self.odds)))
        banded = np.zeros(counts.shape)
        scaled.backward(*rows, self.odds, self.bands, weights, scratch, marginals, banded)
        if counts.size:
            with np.errstate(invalid="ignore"):  # Infinite weights give NaN, as they should.
                counts += (banded * self.odds)[:, self.bands[0]]


def best_path(lattice: Lattice) -> Tensor:
    return torch.from_numpy(_decode(lattice)[2])


def best_paths(lattice: Lattice, n: int) -> list[list[tuple[Tensor, float]]]:
    best, transitions, path, scores = _decode(lattice)
    ranked = (
        viterbi.ranked_paths(best[first:stop], transitions, path[first:stop], score, n)
        for (first, stop), score in zip(
            pairwise(lattice.offsets.tolist()), scores.tolist(), strict=True
        )
    )
    return [[(torch.from_numpy(tags), score) for tags, score in paths] for paths in ranked]


def span_probabilities(lattice: Lattice, tags: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
    path, firsts, stops, offsets = map(_integers, (tags, starts, ends, lattice.offsets))
    probabilities = np.empty(len(firsts))
    if not len(firsts):
        return torch.from_numpy(probabilities)
    owners = offsets[1:].searchsorted(firsts, "right")
    wanted = np.zeros(len(offsets) - 1, np.bool_)
    tag_count = lattice.scores.shape[1]
    bad = spans.mark_sequences(path, firsts, stops, owners, offsets, tag_count, wanted)
    if bad >= 0:
        raise InputError(
            f"expected each span to be a non-empty range of one sequence's rows, with tags from 0 "
            f"to {tag_count - 1}, but span {bad} (rows {firsts[bad]}:{stops[bad]}) is not"
        )
    posterior = Posterior(lattice, lattice.allowed, wanted)
    marginals = np.zeros(posterior.filtered.shape)
    posterior.add_expectations(wanted.astype(np.float64), marginals, _NO_COUNTS)
    in_logs = posterior.in_logs
    spans.multiply_out(
        path,
        firsts,
        stops,
        np.zeros(len(owners), np.bool_) if in_logs is None else in_logs[owners],
        posterior.filtered,
        posterior.arriving,
        marginals,
        posterior.transitions,
        posterior.odds,
        posterior.bands,
        probabilities,
    )
    return torch.from_numpy(probabilities)


def _decode(lattice: Lattice) -> tuple[ndarray, ndarray, ndarray, ndarray]:
    """Best prefix scores, transitions, the packed best paths, and their scores."""
    offsets = _integers(lattice.offsets)
    transitions, bands = _moves(lattice)
    best = _state_scores(lattice, lattice.allowed, offsets)
    path, scores = np.empty(len(best), np.int64), np.empty(len(offsets) - 1)
    scratch = np.empty((len(transitions) + 1, len(transitions)))
    failed = viterbi.decode(best, offsets, transitions, bands, scratch, path, scores)
    if failed >= 0:
        raise _undecodable(failed, scores[failed])
    return best, transitions, path, scores


def _undecodable(sequence: int, score: float) -> InputError:
    if score == -np.inf:
        return InputError(
            f"Sequence {sequence} of the batch has no legal path: each way through its allowed or "
            "target tags takes an illegal start, move or end. Check them against the constraints."
        )
    return InputError(
        f"Sequence {sequence} of the batch has a score or transition that is NaN or +inf, so it "
        "has no best path. Training may have diverged: try a lower learning rate."
    )


def _state_scores(lattice: Lattice, allowed: Tensor | None, offsets: ndarray) -> ndarray:
    """A copy of the scores for the kernels to overwrite, with start, end and `allowed` in it."""
    scores = _floats(lattice.scores)
    tags = scores.shape[1]
    start, end = _floats(lattice.start).reshape(-1, tags), _floats(lattice.end).reshape(-1, tags)
    layout.add_edges(scores, offsets, start, end)
    if allowed is not None:
        np.putmask(scores, ~allowed.numpy(force=True), -np.inf)
    return scores


def _moves(lattice: Lattice) -> tuple[ndarray, ndarray]:
    transitions = _floats(lattice.transitions)
    bands = np.empty((3, len(transitions)), np.uint64)
    layout.find_bands(transitions, bands)
    return transitions, bands


def _floats(tensor: Tensor) -> ndarray:
    if tensor.dtype == torch.bfloat16:  # NumPy has no such type.
        tensor = tensor.detach().float()
    return tensor.numpy(force=True).astype(np.float64, order="C")


def _integers(tensor: Tensor) -> ndarray:
    return np.ascontiguousarray(tensor.numpy(force=True))
