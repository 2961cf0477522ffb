"""A first guess at a new head, for an encoder that comes from a ready pipeline.

Each new label starts as a mix of the ready labels that are found where the corpus has it. So a
few examples only have to teach what is different.
"""

from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np
from spacy.training import Example

from spacy_crf_ner.nn.saving import Arrays
from spacy_crf_ner.pipeline.ner.gold import Annotation, solid_offsets
from spacy_crf_ner.pipeline.ner.label_numbers import LabelNumbers
from spacy_crf_ner.ready.loading import load
from spacy_crf_ner.tags import OUTSIDE, ROLES, count_tags

USUAL_TEMPERATURE = 1.35  # After training, for a dev set that is too small to show its own.
_MOST_EXAMPLES = 2000
_UNSEEN = 0.02  # Added to each count, so that a label unlike any starts as the mean of all.


def guess_head(lang: str, labels: LabelNumbers, examples: Iterable[Example]) -> Arrays:
    """The weights of one layer of tags."""
    ready: Any = load(lang).get_pipe("crf_ner")
    examples = list(islice(examples, _MOST_EXAMPLES))
    counts = np.full((len(labels.names), len(ready.labels)), _UNSEEN)
    texts = [example.reference.text for example in examples]
    for example, text, found in zip(examples, texts, ready.recognizer().find(texts), strict=True):
        gold, offsets = Annotation.of(example.reference), solid_offsets(text)
        owners = np.full(offsets[-1], -1)
        for start, end, label in gold.entities:
            owners[start:end] = labels.of[label]
        for entity in found:
            touched = np.unique(owners[offsets[entity.start] : offsets[entity.end]])
            counts[touched[touched >= 0], ready.numbers.of[entity.label]] += 1
    mix = np.zeros((labels.tags, count_tags(len(ready.labels))), np.float32)
    mix[OUTSIDE, OUTSIDE] = 1
    mix[1:, 1:] = np.kron(counts / counts.sum(1, keepdims=True), np.eye(len(ROLES)))
    own = ready.head.arrays()
    return {
        "weight": mix @ own["weight"],
        "bias": mix @ own["bias"],
        "transitions": mix @ own["transitions"] @ mix.T,
    }
