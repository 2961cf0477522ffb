"""The one decoder from tag scores to entities, for whole texts and for streams alike.

A sentence that is one window is decoded exactly. A longer one is decoded with a fixed lag: a
window's core is committed once the next window has been scored, looking through that one's right
context, and confidence is conditioned on that same horizon.
"""

import weakref
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from spacy_crf_ner.pipeline.ner.head import MoveArrays
from spacy_crf_ner.pipeline.ner.label_numbers import LabelNumbers
from spacy_crf_ner.pipeline.ner.scores import Scores

if TYPE_CHECKING:
    from spacy_crf_ner.pipeline.ner.decoder_search import Search

LONGEST_ENTITY = 256  # Words. An entity still open by then is ended with the next core.
_HISTORY = 16  # Committed words that still inform a confidence.
_searches: dict[int, "Search"] = {}  # By the identity of the transitions.


class Found(NamedTuple):
    """Entities, in order."""

    spans: np.ndarray  # [entities, 3]: the first word, the word after the last, and the label.
    confidences: np.ndarray

    @classmethod
    def join(cls, parts: Sequence["Found"]) -> "Found":
        if len(parts) == 1:
            return parts[0]
        return cls(*map(np.concatenate, zip(NOTHING, *parts, strict=True)))

    def where(self, index: np.ndarray) -> "Found":
        return Found(self.spans[index], self.confidences[index])

    def renamed(self, labels: LabelNumbers) -> "Found":
        """Without the labels that are dropped, and with one number for each name."""
        firsts = labels.firsts[self.spans[:, 2]]
        spans = np.column_stack([self.spans[:, :2], firsts])
        return Found(spans, self.confidences.clip(max=1)).where(firsts >= 0)


NOTHING = Found(np.zeros((0, 3), np.int64), np.zeros(0))


class Decoder:
    """Decodes words whose scores come a few windows at a time. It counts them from the first."""

    def __init__(self) -> None:
        self.settled = 0  # No entity still to come starts before this word.
        self._first = 0  # The first word that is still needed.
        self._sentence = 0  # Where the sentence starts in which the committed tags end.
        self._tags = np.zeros(0, np.int64)  # Those that are committed, from `_first` on.
        self._held: Scores | None = None  # From `_first` on, and the windows not yet committed.

    def advance(
        self,
        scores: Scores,
        moves: MoveArrays,
        temperature: float,
        labels: LabelNumbers | None = None,
    ) -> Found:
        """The entities that these further scores make final.

        `moves` allow only BILUO's moves. They are read once, so pass new arrays to change them.
        """
        scores = Scores.join([self._held, scores]) if self._held else scores
        first, done, tags = self._first, len(self._tags), np.empty(len(scores.cores), np.int64)
        if done:
            tags[:done] = self._tags
        state = done, self.settled - first, self._sentence - first
        search = _prepare(moves, temperature)
        steps, spans, reached = search.commit(scores, tags, state)
        confidences = search.weigh(scores, tags, steps, spans)
        for others in labels.namesakes if labels else ():  # A merged label is any of its parts.
            is_other = others[spans[:, 2]] != spans[:, 2]
            confidences += is_other * search.weigh(
                scores, LabelNumbers.retag(tags, others), steps, spans
            )
        self._keep(scores, tags, *reached)  # Last, so that a failure changes nothing.
        found = Found(np.add(spans, (first, first, 0)) if first else spans, confidences)
        return found if labels is None or labels.is_plain else found.renamed(labels)

    def _keep(
        self, scores: Scores, tags: np.ndarray, window: int, done: int, settled: int, sentence: int
    ) -> None:
        kept = max(sentence, settled - _HISTORY)
        self.settled, self._sentence = self._first + settled, self._first + sentence
        self._first, self._tags, self._held = self._first + kept, tags[kept:done].copy(), None
        if kept < len(tags):
            previews = scores.previews[scores.windows[:window, 1].sum() :]
            self._held = Scores(
                *map(np.copy, (scores.cores[kept:], previews, scores.windows[window:]))
            )


def _prepare(moves: MoveArrays, temperature: float) -> "Search":
    """Making the tables takes longer than decoding a sentence, so they live as long as `moves`."""
    key = id(moves[0])
    search = _searches.get(key)
    if search is None or not search.serves(moves, temperature):
        from spacy_crf_ner.pipeline.ner.decoder_search import Search

        if search is None:
            weakref.finalize(moves[0], _searches.pop, key, None)
        search = _searches[key] = Search(moves, temperature, _HISTORY, LONGEST_ENTITY)
    return search
