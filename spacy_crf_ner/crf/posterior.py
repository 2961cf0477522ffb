"""The distribution over paths, on the CPU's float64 arrays."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy import ndarray

from spacy_crf_ner.crf import log_space, scaled, spans
from spacy_crf_ner.crf.moves import find_odds
from spacy_crf_ner.crf.no_path import no_path_error
from spacy_crf_ner.crf.tiles import pad


class Posterior:
    """The forward pass over the `wanted` sequences: scaled where that is exact, else in logs.

    It reads `scores` at once, and calls `remake_scores` only if a sequence needs logs.
    """

    def __init__(
        self,
        scores: ndarray,
        remake_scores: Callable[[], ndarray],
        offsets: ndarray,
        transitions: ndarray,
        wanted: ndarray | None = None,
    ) -> None:
        self.offsets, self.transitions = offsets, transitions
        self.odds, self.odds_back, peak = find_odds(transitions)
        filtered = pad(scores)
        self.chain = chain = filtered, np.empty(filtered.shape)
        self.log_sums = log_sums = np.zeros(len(offsets) - 1)
        self.in_logs: ndarray | None = None
        self.wanted = wanted = log_sums == 0 if wanted is None else wanted
        if scaled.forward(chain, offsets, self.odds, peak, wanted, log_sums):
            self.in_logs = np.isnan(log_sums)
            log_space.forward(remake_scores(), *chain, offsets, transitions, self.in_logs, log_sums)
            if (log_sums == -np.inf).any():
                raise no_path_error(int(np.argmax(log_sums == -np.inf)))

    def marginals(self, weights: ndarray, counts: ndarray | None = None) -> ndarray:
        """The marginals times their sequence's weight. Adds the expected moves to `counts`."""
        chain, offsets, tags = self.chain, self.offsets, len(self.transitions)
        marginals, moves = np.zeros(chain[0].shape), np.zeros(self.odds[0].shape)
        if self.in_logs is not None:
            log_weights = np.where(self.in_logs, weights, 0.0)
            log_space.backward(*chain, offsets, self.transitions, log_weights, marginals, moves)
            weights = np.where(self.in_logs, 0.0, weights)
        scaled.backward(chain, offsets, self.odds_back, weights, marginals)
        if counts is not None:
            scaled.count_moves(chain, offsets, self.odds, weights, marginals, moves)
            counts += moves[:, :tags]
        return np.ascontiguousarray(marginals[:, :tags])

    @cached_property
    def _plain_marginals(self) -> ndarray:
        return self.marginals(self.wanted.astype(np.float64))

    def of_spans(self, path: ndarray, firsts: ndarray, stops: ndarray, owners: ndarray) -> ndarray:
        """P(`path[first:stop]`) for spans that lie in the wanted sequences `owners`."""
        probabilities = np.empty(len(firsts))
        spans.multiply_out(
            path,
            firsts,
            stops,
            np.zeros(len(owners), np.bool_) if self.in_logs is None else self.in_logs[owners],
            self.chain,
            self._plain_marginals,
            self.transitions,
            self.odds,
            probabilities,
        )
        return probabilities
