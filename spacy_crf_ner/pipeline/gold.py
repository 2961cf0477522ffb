"""Gold entities laid over the tokens that the pipeline really makes.

Offsets here count only the characters that are not whitespace. That trims spaces at a span's
edges, and lines up a reference whose spacing is unknown.
"""

from collections.abc import Iterable, Mapping
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from spacy.attrs import ENT_IOB, ORTH
from spacy.tokens import Doc
from spacy.training import Example

from spacy_crf_ner.encoders.words import Words
from spacy_crf_ner.errors import InputError
from spacy_crf_ner.tags import OUTSIDE, count_tags, span_tags

MOST_MISALIGNED = 0.05
_MISSING = 0


class Annotation(NamedTuple):
    """A Doc's entities, in offsets without whitespace."""

    edges: list[int]  # Token `i` covers `edges[i]:edges[i + 1]`.
    entities: list[tuple[int, int, str]]
    unknown: np.ndarray  # For each character, whether it is left unlabelled.

    @classmethod
    def of(cls, doc: Doc) -> "Annotation":
        orths, iobs = doc.to_array([ORTH, ENT_IOB]).T
        texts: list[Any] = list(map(doc.vocab.strings.__getitem__, orths.tolist()))
        lengths = _lengths(texts)
        edges = [0, *accumulate(lengths)]
        spans = ((edges[span.start], edges[span.end], span.label_) for span in doc.ents)
        entities = [span for span in spans if span[0] < span[1]]
        return cls(edges, entities, np.repeat(iobs == _MISSING, lengths))


def _lengths(texts: list[str]) -> list[int]:
    if len("".join(texts).split()) == 1:
        return list(map(len, map(str.strip, texts)))
    return [len("".join(text.split())) for text in texts]


def allowed_tags(example: Example, words: Words, labels: Mapping[str, int]) -> np.ndarray:
    """`[words, tags]`: the tags that agree with the gold. Any tag does where it is unknown."""
    gold = Annotation.of(example.reference)
    edges = np.cumsum([0, *_lengths(words.texts)])
    if edges[-1] != gold.edges[-1]:
        raise InputError(
            f"An example's two Docs hold different text: {example.predicted.text[:60]!r} and "
            f"{example.reference.text[:60]!r}."
        )
    allowed = np.zeros((len(edges) - 1, count_tags(len(labels))), dtype=bool)
    allowed[:, OUTSIDE] = True
    if gold.unknown.any():
        allowed[np.logical_or.reduceat(gold.unknown, edges[:-1])] = True
    for start, end, label in gold.entities:
        first, stop = edges.searchsorted(start, "right") - 1, edges.searchsorted(end)
        aligned = edges[first] == start and edges[stop] == end
        allowed[first:stop] = not aligned
        if aligned:
            allowed[range(first, stop), span_tags(labels[label], int(stop - first))] = True
    return allowed


class Survey:
    """What `initialize` needs to know of a corpus, from one pass over it."""

    def __init__(self, examples: Iterable[Example]) -> None:
        self.labels: set[str] = set()
        self.is_annotated = False
        self._entities = 0
        self._misaligned = 0
        self._first_misaligned = ""
        for example in examples:
            self._add(example)

    def _add(self, example: Example) -> None:
        gold = Annotation.of(example.reference)
        self.is_annotated |= not gold.unknown.all()
        edges = set(Annotation.of(example.predicted).edges) if gold.entities else set()
        for start, end, label in gold.entities:
            self.labels.add(label)
            self._entities += 1
            if not {start, end} <= edges:
                self._misaligned += 1
                if not self._first_misaligned:
                    text = example.reference.text
                    self._first_misaligned = (
                        f"{''.join(text.split())[start:end]!r} in {text[:80]!r}"
                    )

    def check_alignment(self) -> None:
        if self._misaligned > MOST_MISALIGNED * self._entities:
            raise InputError(
                f"{self._misaligned:,} of {self._entities:,} gold entities start or end inside a "
                f"token, so the model could not learn them. The first is {self._first_misaligned}. "
                "Check the language, or use character tokens: set [nlp.tokenizer] "
                '@tokenizers = "spacy_crf_ner.CharacterTokenizer.v1".'
            )
