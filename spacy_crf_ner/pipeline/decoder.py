"""The one decoder from tag scores to entities, for whole texts and for streams alike.

A sentence that is one window is decoded exactly. A longer one is decoded with a fixed lag: a
window's core is committed once the next window has been scored, looking through that one's right
context, and confidence is conditioned on that same horizon.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import torch

from spacy_crf_ner.crf.lattice import Lattice
from spacy_crf_ner.encoders.windows import Window
from spacy_crf_ner.pipeline.head import Moves
from spacy_crf_ner.tags import OUTSIDE, closed_entities

LONGEST_ENTITY = 256  # Words. An entity still open by then is ended with the next core.
_HISTORY = 16  # Committed words that still inform a confidence.


class Found(NamedTuple):
    """An entity over words `start:end`, counted from the start of the text."""

    start: int
    end: int
    label: int
    confidence: float


class ScoredWindow(NamedTuple):
    core: np.ndarray  # [core words, tags]
    preview: np.ndarray  # Scores for the right context, which the next window will replace.
    ends_sentence: bool


@dataclass
class _Sentence:
    """What is kept of a sentence that is not yet committed to its end."""

    offset: int  # The text's word that is row 0 here.
    scores: np.ndarray
    windows: deque[ScoredWindow]  # Those not yet committed.
    complete: bool
    found: list[Found]  # The decoder's list, which entities are added to.
    tags: list[int] = field(default_factory=list)  # Committed, from row 0.
    open_from: int = 0  # The first row that no finished entity or O has used up.
    trimmed: bool = False

    @property
    def ready(self) -> bool:
        return len(self.windows) > (not self.complete)

    def next_step(self) -> "_Step":
        done = len(self.tags)
        commit = done + len(self.windows.popleft().core)
        if not self.windows or done - self.open_from >= LONGEST_ENTITY:
            return _Step(self, done, commit, self.scores[:commit], True)
        following = self.windows[0]
        seen = self.scores[: commit + len(following.core)]
        if following.ends_sentence:
            self.windows.clear()
            return _Step(self, done, len(seen), seen, True)
        return _Step(self, done, commit, np.concatenate([seen, following.preview]), False)

    def trim(self) -> None:
        if (unneeded := self.open_from - _HISTORY) > 0:
            self.offset += unneeded
            self.scores, self.tags = self.scores[unneeded:], self.tags[unneeded:]
            self.open_from, self.trimmed = _HISTORY, True


class _Step(NamedTuple):
    """Decode `scores[first:]`, and commit `first:commit`."""

    sentence: _Sentence
    first: int
    commit: int
    scores: np.ndarray  # From row 0 to the horizon.
    closed: bool  # No entity may be open at the horizon.


class Decoder:
    """The decoding of one text. `push` scores as they come, then call `decode`."""

    def __init__(self) -> None:
        self._sentences: list[_Sentence] = []
        self._found: list[Found] = []
        self._words = 0

    @property
    def settled(self) -> int:
        """After `decode`: no entity still to come starts before this word."""
        return (
            self._sentences[0].offset + self._sentences[0].open_from
            if self._sentences
            else self._words
        )

    def push(self, windows: Iterable[ScoredWindow]) -> None:
        waiting = []
        for window in windows:
            waiting.append(window)
            if window.ends_sentence:
                self._extend(waiting)
                waiting = []
        if waiting:
            self._extend(waiting)

    def _extend(self, windows: list[ScoredWindow]) -> None:
        cores, complete = [window.core for window in windows], windows[-1].ends_sentence
        if self._sentences and not (last := self._sentences[-1]).complete:
            last.scores = np.concatenate([last.scores, *cores])
            last.windows += windows
            last.complete = complete
        else:
            self._sentences.append(
                _Sentence(self._words, np.concatenate(cores), deque(windows), complete, self._found)
            )
        self._words += sum(map(len, cores))

    def _collect(self, threshold: float) -> list[Found]:
        self._sentences = [sentence for sentence in self._sentences if sentence.windows]
        for sentence in self._sentences:
            # Views would keep their whole batch alive.
            sentence.scores = sentence.scores.copy()
            sentence.windows = deque(
                ScoredWindow(core.copy(), preview.copy(), ends)
                for core, preview, ends in sentence.windows
            )
        found = sorted(entity for entity in self._found if entity.confidence >= threshold)
        self._found.clear()
        return found


def slice_scores(
    windows: Iterable[Window], scores: np.ndarray, *, with_previews: bool
) -> Iterator[ScoredWindow]:
    """Windows' shares of rows of scores: of their cores, each followed by its preview or not."""
    start = 0
    for texts, _, core_start, core_end in windows:
        end, last = start + core_end - core_start, start + len(texts) - core_start
        yield ScoredWindow(scores[start:end], scores[end:last], end == last)
        start = last if with_previews else end


def decode(
    decoders: Sequence[Decoder], moves: Moves, *, temperature: float, threshold: float
) -> list[list[Found]]:
    """Advance all decoders as far as their scores allow, and return each one's new entities."""
    sentences = [sentence for decoder in decoders for sentence in decoder._sentences]
    while sentences := [sentence for sentence in sentences if sentence.ready]:
        steps = [sentence.next_step() for sentence in sentences]
        _commit(steps, moves)
        _find_entities(steps, moves, temperature)
        for sentence in sentences:
            sentence.trim()
    return [decoder._collect(threshold) for decoder in decoders]


def _commit(steps: list[_Step], moves: Moves) -> None:
    """Extend each sentence's tags by the best path that continues them."""
    start, transitions = moves.start.numpy(), moves.transitions.numpy()
    starts = [transitions[step.sentence.tags[-1]] if step.first else start for step in steps]
    rows = [step.scores[step.first :] for step in steps]
    lattice = _lattice(steps, rows, starts, moves, temperature=1.0)
    path = lattice.best_path().tolist()
    for step, offset in zip(steps, lattice.offsets.tolist(), strict=False):
        step.sentence.tags += path[offset : offset + step.commit - step.first]


def _find_entities(steps: list[_Step], moves: Moves, temperature: float) -> None:
    """Record the entities that the steps have finished, with their probabilities."""
    start = moves.start.numpy()
    chosen, starts, entities = [], [], []
    tags: list[int] = []
    for step in steps:
        sentence = step.sentence
        spans, sentence.open_from = closed_entities(sentence.tags, sentence.open_from)
        if spans:
            chosen.append(step)
            starts.append(np.zeros_like(start) if sentence.trimmed else start)
            entities += [(sentence, len(tags), *span) for span in spans]
            tags += sentence.tags + [OUTSIDE] * (len(step.scores) - step.commit)
    if not entities:
        return
    rows = [step.scores for step in chosen]
    edges = np.array([(shift + first, shift + end) for _, shift, first, end, _ in entities]).T
    probabilities = _lattice(chosen, rows, starts, moves, temperature).span_probabilities(
        torch.from_numpy(np.array(tags)), *torch.from_numpy(edges.copy())
    )
    for (sentence, _, first, end, label), value in zip(
        entities, probabilities.tolist(), strict=True
    ):
        sentence.found.append(Found(sentence.offset + first, sentence.offset + end, label, value))


def _lattice(
    steps: list[_Step],
    rows: list[np.ndarray],
    starts: list[np.ndarray],
    moves: Moves,
    temperature: float,
) -> Lattice:
    closed = np.array([step.closed for step in steps])[:, None]
    parts = (
        np.concatenate(rows) / temperature,
        np.array([0, *accumulate(map(len, rows))]),
        moves.transitions.numpy() / temperature,
        np.array(starts),
        np.where(closed, moves.end.numpy(), np.float32(0)),
    )
    return Lattice(*map(torch.from_numpy, parts))
