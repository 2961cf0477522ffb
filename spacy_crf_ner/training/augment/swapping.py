"""Swapping mentions for others of their label, so that the model learns from context too.

The batcher calls it, because spaCy runs an augmenter once for the whole run and not each epoch.
"""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from spacy.attrs import ENT_IOB, ENT_TYPE, ORTH, SPACY
from spacy.tokens import Doc, Span
from spacy.training import Example

from spacy_crf_ner.training.augment.inner_spans import copy_inner_spans, spans_inside
from spacy_crf_ner.training.augment.made_up import made_up

_COLUMNS = [ORTH, SPACY, ENT_IOB, ENT_TYPE]
_INSIDE, _BEGIN = 1, 3  # spaCy's values of ENT_IOB.


def swap_mentions(
    examples: Sequence[Example], share: float, generator: Any = random, *, invent: float = 0.0
) -> Iterator[Example]:
    """The examples, with a `share` of their entities replaced by any distinct one among them.

    invent: The share that are replaced by a made-up name instead, where their label has such.
    """
    rows = [example.reference.to_array(_COLUMNS) for example in examples]
    # Where the two Docs' tokens differ, the gold's are not ones that the model would meet.
    spans = [
        example.reference.ents
        if np.array_equal(example.predicted.to_array(ORTH), own[:, 0])
        else ()
        for example, own in zip(examples, rows, strict=True)
    ]
    distinct: defaultdict[int, dict[bytes, tuple[np.ndarray, Span]]] = defaultdict(dict)
    for own, entities in zip(rows, spans, strict=True):
        for span in entities:
            mention = own[span.start : span.end]
            distinct[span.label][mention[:, 0].tobytes()] = mention, span
    mentions = {label: list(found.values()) for label, found in distinct.items()}

    for example, own, entities in zip(examples, rows, spans, strict=True):
        parts, position = [], 0
        sources: list[Span | None] = list(entities)
        for index, span in enumerate(entities):
            draw = generator.random()
            if draw < share:
                mention, sources[index] = generator.choice(mentions[span.label])
                mention = mention.copy()
            elif draw >= share + invent or (mention := _invented(span, generator)) is None:
                continue
            else:
                sources[index] = None
            mention[-1, 1] = own[span.end - 1, 1]
            parts += [own[position : span.start], mention]
            position = span.end
        if parts:
            changed = _example(example, np.concatenate([*parts, own[position:]]))
            copy_inner_spans(example.reference, changed.reference, sources)
        yield changed if parts else example


def _invented(span: Span, generator: Any) -> Any:
    """The rows of a made-up mention. The model cuts it into words, as it does any text."""
    names = None if spans_inside(span) else made_up(span.doc.lang_)
    if not (name := names and names.like(span.text, span.label_, generator)):
        return None
    orths = map(span.vocab.strings.add, name.split())
    rows = [(orth, 1, _INSIDE if at else _BEGIN, span.label) for at, orth in enumerate(orths)]
    return np.array(rows, np.uint64)


def _example(original: Example, rows: Any) -> Example:
    vocab, (words, spaces) = original.predicted.vocab, rows[:, :2].T.tolist()
    reference = Doc(vocab, words, spaces).from_array(_COLUMNS[2:], rows[:, 2:])
    reference.cats = original.reference.cats
    return Example(Doc(vocab, words, spaces), reference)
