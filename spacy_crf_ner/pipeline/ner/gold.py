"""Gold entities laid over the words that the model really reads.

Offsets here count only the characters that are not whitespace. That trims spaces at a span's
edges, and lines up a reference whose spacing is unknown.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, chain
from typing import Any, NamedTuple

import numpy as np
from spacy.attrs import ENT_IOB, ORTH
from spacy.tokens import Doc, Span
from spacy.training import Example

from spacy_crf_ner.errors import InputError
from spacy_crf_ner.nesting import SPANS_KEY, UNLABELLED, in_layers, outer_first
from spacy_crf_ner.pipeline.ner.label_numbers import LabelNumbers
from spacy_crf_ner.tags import OUTSIDE, span_tags
from spacy_crf_ner.text.characters import IS_SPACE, code_points
from spacy_crf_ner.text.words import Words

MOST_MISALIGNED = 0.05
_MISSING = 0


class Annotation(NamedTuple):
    """A Doc's entities, in offsets without whitespace."""

    edges: list[int]  # Token `i` covers `edges[i]:edges[i + 1]`.
    entities: list[tuple[int, int, str]]
    unknown: np.ndarray  # For each character, whether it is left unlabelled.

    @classmethod
    def of(cls, doc: Doc, *, nested: bool = False) -> "Annotation":
        """With `nested`, the entities are also those of `doc.spans["sc"]`, outer first."""
        orths, iobs = doc.to_array([ORTH, ENT_IOB]).T
        texts: list[Any] = list(map(doc.vocab.strings.__getitem__, orths.tolist()))
        lengths = _lengths(texts)
        edges = [0, *accumulate(lengths)]
        spans = ((edges[s.start], edges[s.end], s.label_) for s in spans_of(doc, nested))
        entities = [span for span in spans if span[0] < span[1]]
        if not nested:
            return cls(edges, entities, np.repeat(iobs == _MISSING, lengths))
        is_missing = (iobs == _MISSING) & (not has_only_a_group(doc))
        return cls(edges, list(outer_first(set(entities))), np.repeat(is_missing, lengths))


def spans_of(doc: Doc, nested: bool) -> Sequence[Span]:
    """Its entities and, with `nested`, the other spans of its group, outer first."""
    if not nested:
        return doc.ents
    spans = chain(doc.ents, doc.spans.get(SPANS_KEY, ()))
    distinct = {(span.start, span.end, span.label): span for span in spans}
    return sorted(distinct.values(), key=lambda span: (span.start, -span.end))


def has_only_a_group(doc: Doc) -> bool:
    """A corpus made for `spancat` tags no token, though its text is labelled throughout."""
    is_labelled = SPANS_KEY in doc.spans and UNLABELLED not in doc.spans[SPANS_KEY].attrs
    return is_labelled and not doc.has_annotation("ENT_IOB")


def _lengths(texts: list[str]) -> list[int]:
    if len("".join(texts).split()) == 1:
        return list(map(len, map(str.strip, texts)))
    return [len("".join(text.split())) for text in texts]


def solid_offsets(text: str) -> np.ndarray:
    """For each offset in the text, the same without whitespace."""
    return np.append(0, (~IS_SPACE.take(code_points(text), mode="clip")).cumsum())


class GoldWords:
    """A reference Doc's annotation, beside the words of the text that it is for."""

    def __init__(self, reference: Doc, text: str, words: Words, *, layers: int = 1) -> None:
        self.gold, offsets = Annotation.of(reference, nested=layers > 1), solid_offsets(text)
        self._layers = in_layers(self.gold.entities) if layers > 1 else [self.gold.entities]
        self._marks_inner = SPANS_KEY in reference.spans
        if offsets[-1] != self.gold.edges[-1]:
            raise InputError(
                f"An example's two Docs hold different text: {text[:60]!r} and "
                f"{reference.text[:60]!r}."
            )
        self.starts, self.ends = offsets[words.spans.T]

    def entities(self, layer: int | None = None) -> Iterator[tuple[int, int, str, bool]]:
        """Each entity's words and label, and whether it starts and ends where words do."""
        own = self.gold.entities if layer is None else chain(*self._layers[layer : layer + 1])
        for start, end, label in own:
            first, stop = self.ends.searchsorted(start, "right"), self.starts.searchsorted(end)
            fits = first < stop and start <= self.starts[first] and self.ends[stop - 1] <= end
            yield int(first), int(stop), label, bool(fits)

    def allowed_tags(self, labels: LabelNumbers, layer: int = 0) -> np.ndarray:
        """`[words, tags]`: the tags that agree with the gold. Any tag does where it is unknown."""
        allowed = np.zeros((len(self.starts), labels.tags), dtype=bool)
        allowed[:, OUTSIDE] = True
        if self.gold.unknown.any():
            unknown_before = np.append(0, self.gold.unknown.cumsum())
            allowed[unknown_before[self.starts] < unknown_before[self.ends]] = True
        for first, stop, label, fits in self.entities(layer):
            allowed[first:stop] = not fits
            if fits:
                allowed[range(first, stop), span_tags(labels.of[label], stop - first)] = True
        if layer and not self._marks_inner:  # Flat gold says nothing of what its entities hold.
            for first, stop, _, _ in self.entities(0):
                allowed[first:stop] = True
        return allowed


class Survey:
    """What `initialize` needs to know of a corpus, from one pass over it."""

    def __init__(
        self, examples: Iterable[Example], read: Callable[[Doc], Words], *, layers: int = 1
    ) -> None:
        self._layers = layers
        self.labels: set[str] = set()
        self.is_annotated = False
        self._entities = 0
        self._misaligned = 0
        self._first_misaligned = ""
        for example in examples:
            self.is_annotated |= example.reference.has_annotation(ENT_IOB) and len(example) > 0
            if spans_of(example.reference, layers > 1):
                self._add(example.reference, example.predicted.text, read(example.predicted))

    def _add(self, reference: Doc, text: str, words: Words) -> None:
        laid = GoldWords(reference, text, words, layers=self._layers)
        for (start, end, label), (*_, fits) in zip(
            laid.gold.entities, laid.entities(), strict=True
        ):
            self.labels.add(label)
            self._entities += 1
            self._misaligned += not fits
            if not (fits or self._first_misaligned):
                self._first_misaligned = f"{''.join(text.split())[start:end]!r} in {text[:80]!r}"

    def check_alignment(self) -> None:
        if self._misaligned > MOST_MISALIGNED * self._entities:
            raise InputError(
                f"{self._misaligned:,} of {self._entities:,} gold entities start or end inside a "
                f"token, so the model could not learn them. The first is {self._first_misaligned}. "
                "Check the language, or use character tokens: set [nlp.tokenizer] "
                '@tokenizers = "spacy_crf_ner.CharacterTokenizer.v1".'
            )
