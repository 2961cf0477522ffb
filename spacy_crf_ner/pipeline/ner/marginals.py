"""A teacher's probability for each tag at each word, as a target to train on."""

from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc

from spacy_crf_ner.pipeline.ner.label_numbers import LabelNumbers
from spacy_crf_ner.tags import OUTSIDE, count_tags

KEY = "crf_ner_marginals"  # In a reference Doc's `user_data`.
NEGLIGIBLE = 1e-4  # Smaller values become zeros, which compress well.


class Marginals(NamedTuple):
    labels: tuple[str | None, ...]
    values: bytes  # [words, tags] little-endian float16

    @classmethod
    def pack(cls, labels: tuple[str | None, ...], values: np.ndarray) -> "Marginals":
        return cls(labels, np.where(values < NEGLIGIBLE, 0, values).astype("<f2").tobytes())


def soft_tags(reference: Doc, words: int, labels: LabelNumbers) -> np.ndarray | None:
    """`[words, tags]` if the Doc has marginals for that many words. Other labels become O."""
    if KEY not in reference.user_data:
        return None
    names, packed = reference.user_data[KEY]
    values = np.frombuffer(packed, "<f2").reshape(-1, count_tags(len(names))).astype(np.float32)
    if len(values) != words:
        return None
    tags = np.zeros((words, labels.tags), np.float32)
    for theirs, name in enumerate(names):
        if (ours := labels.of.get(name)) is not None:
            columns = values[:, count_tags(theirs) : count_tags(theirs + 1)]
            tags[:, count_tags(ours) : count_tags(ours + 1)] += columns
    tags[:, OUTSIDE] = 1 - tags.sum(1)
    return tags
