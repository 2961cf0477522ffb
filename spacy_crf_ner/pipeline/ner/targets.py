"""What a batch costs: -log P(a path that agrees with the gold), or a teacher's cross-entropy."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import torch
from spacy.training import Example
from thinc.api import torch2xp, xp2torch
from thinc.types import Floats2d
from torch import Tensor

from spacy_crf_ner.crf.lattice import Lattice
from spacy_crf_ner.pipeline.ner.gold import GoldWords
from spacy_crf_ner.pipeline.ner.head_module import CrfHeadModule
from spacy_crf_ner.pipeline.ner.label_numbers import LabelNumbers
from spacy_crf_ner.pipeline.ner.marginals import NEGLIGIBLE, soft_tags
from spacy_crf_ner.text.docs import text_of
from spacy_crf_ner.text.scanner import Scanned


class _Part(NamedTuple):
    """The examples that have one kind of target, in one layer."""

    layer: int
    cost: Callable[[Lattice, Tensor], Tensor]
    words: Tensor  # Their words' places among those of all the examples.
    offsets: Tensor
    tags: Tensor  # [words, tags]


class Targets:
    """What some examples should be tagged as."""

    def __init__(
        self,
        examples: Sequence[Example],
        scanned: Scanned,
        labels: LabelNumbers,
        head: CrfHeadModule,
    ) -> None:
        self._head = head
        targets: defaultdict[Any, list[tuple[np.ndarray, np.ndarray]]] = defaultdict(list)
        first = 0
        for example, own in zip(examples, scanned.by_text(), strict=True):
            places, first = np.arange(first, first + len(own)), first + len(own)
            if (tags := soft_tags(example.reference, len(own), labels)) is not None:
                targets[0, soft_loss].append((places, tags))
                continue
            gold = GoldWords(example.reference, text_of(example.predicted), own, layers=head.layers)
            for layer in range(head.layers):
                targets[layer, Lattice.loss].append((places, gold.allowed_tags(labels, layer)))
        self._parts = [self._join(layer, cost, own) for (layer, cost), own in targets.items()]

    def loss_and_gradient(self, scores: Floats2d) -> tuple[float, Floats2d]:
        word_scores = xp2torch(scores, requires_grad=True)
        loss = self.backward(word_scores)
        return loss.item(), torch2xp(word_scores.grad)  # type: ignore[arg-type, return-value]

    def backward(self, scores: Tensor) -> Tensor:
        """The loss of a row for each word. Its gradient, per word, reaches the transitions too."""
        moves, layers = self._head.training_moves, scores.chunk(self._head.layers, 1)
        costs = [
            cost(Lattice(layers[layer].index_select(0, words), offsets, *moves(layer)), tags).sum()
            for layer, cost, words, offsets, tags in self._parts
        ]
        loss = torch.stack(costs).sum()
        (loss / len(scores)).backward()
        return loss

    def _join(self, layer: int, cost: Any, pairs: list[tuple[np.ndarray, np.ndarray]]) -> _Part:
        words, tags = (self._to_device(np.concatenate(each)) for each in zip(*pairs, strict=True))
        offsets = torch.tensor([0, *accumulate(len(own) for own, _ in pairs)], device="cpu")
        return _Part(layer, cost, words, offsets, tags)

    def _to_device(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self._head.device)


def soft_loss(lattice: Lattice, targets: Tensor) -> Tensor:
    """The cross-entropy of the CRF under the chain that has the marginals `targets`.

    In BILUO the tags fall into groups, each of which may be followed by just the tags of one other
    group. Taking the next tag to depend only on the group makes a legal chain with these marginals.
    A sequence's first and last tags are taken to have no score of their own.
    """
    legal = lattice.transitions.isfinite()
    following = targets[1:].clone()
    starts = lattice.offsets[1:-1]
    following[starts[(starts > 0) & (starts < len(targets))].to(targets.device) - 1] = 0
    shares = targets[:-1] / (following @ legal.T.float()).clamp_min(NEGLIGIBLE)
    moves = torch.where(legal, lattice.transitions, 0) * (shares.T @ following)
    return lattice.log_partition().sum() - (targets * lattice.scores).sum() - moves.sum()
