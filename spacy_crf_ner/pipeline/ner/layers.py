"""Decoding each layer of a nested model, and joining their entities so that none cross."""

from collections.abc import Sequence
from copy import copy

import numpy as np

from spacy_crf_ner.pipeline.ner.decoder import NOTHING, Decoder, Found
from spacy_crf_ner.pipeline.ner.head import MoveArrays
from spacy_crf_ner.pipeline.ner.label_numbers import LabelNumbers
from spacy_crf_ner.pipeline.ner.scores import Scores


class LayeredDecoder:
    """A `Decoder` for each layer. An entity waits until every layer has decided on its words."""

    def __init__(self, layers: int) -> None:
        self.settled = 0  # No entity still to come starts before this word.
        self._decoders = [Decoder() for _ in range(layers)]
        self._held = [NOTHING] * layers  # Each layer's entities that end after `settled`.

    def advance(
        self, scores: Scores, moves: Sequence[MoveArrays], temperature: float, labels: LabelNumbers
    ) -> Found:
        """The entities that these further scores make final, each before those that it holds."""
        if len(moves) == 1:
            found = self._decoders[0].advance(scores, moves[0], temperature, labels)
            self.settled = self._decoders[0].settled
            return found
        decoders = list(map(copy, self._decoders))  # So that a failure changes nothing.
        parts = zip(decoders, scores.by_layer(len(moves)), moves, self._held, strict=True)
        layers = [
            Found.join([held, decoder.advance(own, own_moves, temperature, labels)])
            for decoder, own, own_moves, held in parts
        ]
        decided = min(decoder.settled for decoder in decoders)
        every = np.concatenate([layer.spans for layer in layers])
        settled = int(every[every[:, 1] > decided, 0].min(initial=decided))
        found = join_layers(layers)
        starts = found.spans[:, 0]
        found = found.where((self.settled <= starts) & (starts < settled))
        self._held = [layer.where(layer.spans[:, 1] > settled) for layer in layers]
        self._decoders, self.settled = decoders, settled
        return found


def join_layers(layers: Sequence[Found]) -> Found:
    """The entities of all the layers, less each that crosses one of a layer further out."""
    kept = [layers[0]]
    for depth, layer in enumerate(layers[1:], 1):
        if len(layer.spans):
            crosses = [_crosses(layer.spans, outer.spans) for outer in layers[:depth]]
            kept.append(layer.where(~np.any(crosses, 0)))
    if len(kept) == 1:
        return kept[0]
    every = Found.join(kept)
    spans, firsts, copies = np.unique(every.spans, True, True, axis=0)
    doubts = np.ones(len(spans))  # An entity that several layers found is there if any is right.
    np.multiply.at(doubts, copies, 1 - every.confidences)
    return Found(spans, 1 - doubts).where(np.lexsort((firsts, -spans[:, 1], spans[:, 0])))


def _crosses(spans: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Whether each span overlaps one of `others`, which are in order, while neither holds both."""
    starts, ends = spans[:, 0], spans[:, 1]
    before = np.vstack([np.full(3, -1), others])  # Row `i` is the last of the first `i`.
    at_start, at_end = (before[others[:, 0].searchsorted(edge)] for edge in (starts, ends))
    is_entered = (starts < at_start[:, 1]) & (at_start[:, 1] < ends)
    return is_entered | ((starts < at_end[:, 0]) & (ends < at_end[:, 1]))
