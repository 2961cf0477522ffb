"""What a batch costs: -log P(a path that agrees with the gold), or a teacher's cross-entropy."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
import torch
from spacy.training import Example
from torch import Tensor

from spacy_crf_ner.crf.lattice import Lattice
from spacy_crf_ner.encoders.words import read_words
from spacy_crf_ner.pipeline.gold import allowed_tags
from spacy_crf_ner.pipeline.head import CrfHead
from spacy_crf_ner.pipeline.marginals import soft_loss, soft_tags

_Target = tuple[np.ndarray, np.ndarray]  # The rows of an example's words, and a row for each.


def total_loss(
    examples: Sequence[Example], scores: Tensor, labels: Sequence[str], head: CrfHead
) -> Tensor:
    """`scores` has a row for each token of the examples, laid end to end."""
    numbers = {label: number for number, label in enumerate(labels)}
    hard: list[_Target] = []
    soft: list[_Target] = []
    first = 0
    for example in examples:
        words = read_words(example.predicted)
        rows = first + np.array(words.positions, dtype=np.int64)
        first += len(example)
        if (tags := soft_tags(example.reference, len(words), numbers)) is not None:
            soft.append((rows, tags))
        else:
            hard.append((rows, allowed_tags(example, words, numbers)))
    moves = head.training_moves()

    def lay_out(targets: list[_Target]) -> tuple[Lattice, Tensor]:
        rows, tags = (
            torch.from_numpy(np.concatenate(part)).to(scores.device)
            for part in zip(*targets, strict=True)
        )
        offsets = torch.tensor([0, *accumulate(len(own) for own, _ in targets)], device="cpu")
        return Lattice(scores[rows], offsets, *moves), tags

    loss = scores.new_zeros(())
    if hard:
        loss = loss + Lattice.loss(*lay_out(hard)).sum()
    if soft:
        loss = loss + soft_loss(*lay_out(soft))
    return loss
