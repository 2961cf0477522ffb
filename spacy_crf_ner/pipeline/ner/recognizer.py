"""From text to entities. The component, streams, `tag` and teachers all call this."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from thinc.api import to_numpy

from spacy_crf_ner.nn.devices import predict_in_batches
from spacy_crf_ner.nn.network import Network
from spacy_crf_ner.pipeline.ner.decoder import Found
from spacy_crf_ner.pipeline.ner.head import CrfHead, MoveArrays
from spacy_crf_ner.pipeline.ner.label_numbers import LabelNumbers
from spacy_crf_ner.pipeline.ner.layers import LayeredDecoder
from spacy_crf_ner.pipeline.ner.scores import Scores, lay_out_scores
from spacy_crf_ner.text.scanner import Scanned, Scanner
from spacy_crf_ner.text.windows import WindowPlan, Windows, cut_windows
from spacy_crf_ner.text.words import Words

Place = tuple[int, int, str, float]  # The characters of an entity, its label and its confidence.


@dataclass(frozen=True, slots=True)
class Entity:
    """`start` and `end` count characters from the start of the text or stream."""

    start: int
    end: int
    label: str
    text: str
    confidence: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Recognizer:
    """A `crf_ner`'s model with its settings as they now are. It is cheap to make."""

    scanner: Scanner | None  # None if the model reads a Doc's tokens.
    encoder: Network | None  # None if the tok2vec is not one of ours.
    head: CrfHead
    labels: LabelNumbers
    moves: Sequence[MoveArrays]  # For each layer.
    plan: WindowPlan
    temperature: float
    threshold: float
    newline_ends_sentence: bool
    ties_compounds: bool

    def find(self, texts: Sequence[str]) -> list[list[Entity]]:
        scanned, scores = self.score_texts(texts)
        pairs = zip(texts, self.place(scanned, self.decode(scores)), strict=True)
        return [
            [Entity(start, end, label, text[start:end], p) for start, end, label, p in own]
            for text, own in pairs
        ]

    def score_texts(self, texts: Sequence[str]) -> tuple[Scanned, Iterator[Scores]]:
        """The texts' words, and their scores batch by batch."""
        scanned = self.scan(texts)
        return scanned, self.score(cut_windows(scanned.words, self.plan))

    def scan(self, texts: Sequence[str]) -> Scanned:
        assert self.scanner is not None
        return self.scanner.scan(texts, newline_ends_sentence=self.newline_ends_sentence)

    def score(self, windows: Windows) -> Iterator[Scores]:
        """Scores on the CPU, batch by batch."""

        def score_batch(batch: Windows) -> np.ndarray:
            assert self.encoder is not None
            # The decoder looks through the right context, so that is scored as core too.
            return to_numpy(self.head.predict(self.encoder.predict(batch.widened())))

        for batch, rows in predict_in_batches(score_batch, windows, self.head.device):
            yield lay_out_scores(
                batch, rows, layers=len(self.moves), ties_compounds=self.ties_compounds
            )

    def decode(self, batches: Iterable[Scores], decoder: LayeredDecoder | None = None) -> Found:
        """The entities that are sure enough. A stream passes the decoder that it has kept."""
        advance = (decoder or LayeredDecoder(len(self.moves))).advance
        found = Found.join(
            [advance(each, self.moves, self.temperature, self.labels) for each in batches]
        )
        return found.where(found.confidences >= self.threshold) if self.threshold else found

    def place(self, scanned: Scanned, found: Found) -> list[list[Place]]:
        """Each text's entities."""
        places = self.locate(scanned.words, found)
        edges = found.spans[:, 0].searchsorted(scanned.edges).tolist()
        return [places[start:end] for start, end in pairwise(edges)]

    def locate(self, words: Words, found: Found, *, first_word: int = 0) -> list[Place]:
        """The entities, over characters instead of words."""
        if not len(found.spans):
            return []
        firsts, stops, labels = found.spans.T
        starts = words.spans[firsts - first_word, 0].tolist()
        ends = words.spans[stops - (first_word + 1), 1].tolist()
        names: Any = map(self.labels.names.__getitem__, labels.tolist())
        return list(zip(starts, ends, names, found.confidences.tolist(), strict=True))
