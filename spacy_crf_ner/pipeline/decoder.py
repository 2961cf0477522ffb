"""The one decoder from tag scores to entities, for whole texts and for streams alike.

A sentence that is one window is decoded exactly. A longer one is decoded with a fixed lag: a
window's core is committed once the next window has been scored, looking through that one's right
context, and confidence is conditioned on that same horizon.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from spacy_crf_ner.crf.backend import no_path_error
from spacy_crf_ner.encoders.windows import Window
from spacy_crf_ner.pipeline.head import MoveArrays

LONGEST_ENTITY = 256  # Words. An entity still open by then is ended with the next core.
_HISTORY = 16  # Committed words that still inform a confidence.
_WINDOWS_AT_ONCE = 256  # Of each text. This bounds the kernels' memory.


class Found(NamedTuple):
    """An entity over words `start:end`, counted from the start of the text."""

    start: int
    end: int
    label: int
    confidence: float


class ScoredWindow(NamedTuple):
    core: np.ndarray  # [core words, tags]
    preview: np.ndarray  # Of the right context, until the next window comes. Empty if none will.


class Decoder:
    """The decoding of one text. `push` scores as they come, then call `decode`."""

    def __init__(self) -> None:
        self.settled = 0  # After `decode`: no entity still to come starts before this word.
        self._windows: list[ScoredWindow] = []  # Those not yet committed.
        self._committed = 0  # Words.
        self._sentence = 0  # The first word of the sentence in which those end.
        self._recent: np.ndarray | None = None  # The scores of the last few in that sentence.
        self._recent_tags: np.ndarray

    def push(self, windows: Iterable[ScoredWindow]) -> None:
        self._windows += windows

    @property
    def _is_ready(self) -> bool:
        return len(self._windows) > 1 or (bool(self._windows) and not len(self._windows[0].preview))


def slice_scores(
    windows: Iterable[Window], scores: np.ndarray, *, with_previews: bool
) -> Iterator[ScoredWindow]:
    """Windows' shares of rows of scores: of their cores, each followed by its preview or not."""
    start = 0
    for texts, _, core_start, core_end in windows:
        end, last = start + core_end - core_start, start + len(texts) - core_start
        yield ScoredWindow(scores[start:end], scores[end:last])
        start = last if with_previews else end


def decode(
    decoders: Sequence[Decoder], moves: MoveArrays, *, temperature: float, threshold: float
) -> list[list[Found]]:
    """Advance all decoders as far as their scores allow, and return each one's new entities."""
    found: dict[Decoder, list[Found]] = {decoder: [] for decoder in decoders}
    while ready := [decoder for decoder in decoders if decoder._is_ready]:
        for decoder, entity in _advance(ready, moves, temperature):
            if entity.confidence >= threshold:
                found[decoder].append(entity)
    for decoder in decoders:
        if decoder._windows:
            decoder._windows = [ScoredWindow(*map(np.copy, each)) for each in decoder._windows]
    return list(found.values())


def _advance(
    decoders: list[Decoder], moves: MoveArrays, temperature: float
) -> Iterator[tuple[Decoder, Found]]:
    from spacy_crf_ner.crf.posterior import Posterior
    from spacy_crf_ner.pipeline import decoder_kernels as kernels

    windows: list[ScoredWindow] = []
    pieces, states, shifts = [], [], []
    rows = 0
    for decoder in decoders:
        own = decoder._windows[:_WINDOWS_AT_ONCE]
        if decoder._recent is not None:
            pieces.append(decoder._recent)
            rows += len(decoder._recent)
        shift = rows - decoder._committed  # From the text's words to rows here.
        shifts.append(shift)
        span = len(windows), len(windows) + len(own)
        states.append((*span, rows, decoder.settled + shift, decoder._sentence + shift))
        windows += own
        for core, _ in own:
            pieces.append(core)
            rows += len(core)
    cores, previews = np.concatenate(pieces), np.concatenate([each.preview for each in windows])
    tags, texts = np.empty(rows, np.int64), np.array(states)
    for decoder, (_, _, done, _, _) in zip(decoders, states, strict=True):
        if decoder._recent is not None:
            tags[done - len(decoder._recent) : done] = decoder._recent_tags
    lengths = np.array([(len(core), len(preview)) for core, preview in windows])

    steps, entities, failed = kernels.commit(
        cores, previews, lengths, texts, tags, moves, _HISTORY, LONGEST_ENTITY
    )
    if failed >= 0:
        raise no_path_error(failed, broken=True)

    for decoder, shift, before, after in zip(decoders, shifts, states, texts.tolist(), strict=True):
        window, _, done, open_from, sentence = after
        del decoder._windows[: window - before[0]]
        decoder._committed, decoder.settled = done - shift, open_from - shift
        decoder._sentence, decoder._recent = sentence - shift, None
        if sentence < done:
            first = max(sentence, open_from - _HISTORY)
            decoder._recent = cores[first:done].copy()
            decoder._recent_tags = tags[first:done].copy()
    if not len(entities):
        return

    def gather() -> tuple[np.ndarray, ...]:
        return kernels.gather(cores, previews, tags, steps, entities, moves, float(temperature))

    scores, offsets, path, firsts, stops = gather()
    posterior = Posterior(scores, lambda: gather()[0], offsets, moves[0] / temperature)
    confidences = posterior.of_spans(path, firsts, stops, entities[:, 1]).tolist()
    for (text, _, start, end, label), value in zip(entities.tolist(), confidences, strict=True):
        yield decoders[text], Found(start - shifts[text], end - shifts[text], label, value)
