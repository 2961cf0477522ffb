"""Entities from text that is still arriving."""

import copy
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, islice
from operator import add

from spacy.language import Language

from spacy_crf_ner.encoders.windows import Window, WindowCutter, batch_in_order
from spacy_crf_ner.encoders.words import WordReader
from spacy_crf_ner.errors import InputError
from spacy_crf_ner.pipeline.component import CrfNer
from spacy_crf_ner.pipeline.decoder import Decoder, Found
from spacy_crf_ner.streaming.eligibility import streamed_component, streamed_tokenizer

_CHARACTERS_AT_ONCE = 65_536


@dataclass(frozen=True, slots=True)
class Entity:
    """`start` and `end` count characters from the start of the stream."""

    start: int
    end: int
    label: str
    text: str
    confidence: float


class EntityStream:
    """The entities of `nlp(whole_text)`, each as soon as it is final, however the text is cut.

        stream = EntityStream(nlp)
        for chunk in chunks:
            for entity in stream.feed(chunk):
                ...
        rest = stream.close()

    Any number of streams may share one `nlp`, across threads too. One stream belongs to one thread
    at a time.
    """

    def __init__(self, nlp: Language) -> None:
        self.component = streamed_component(nlp)
        self._tokenizer = streamed_tokenizer(nlp)
        self._reader = WordReader(newline_ends_sentence=self.component.newline_ends_sentence)
        self._cutter = WindowCutter(self.component.window_plan())
        self._decoder = Decoder()
        self._windows: list[Window] = []  # Cut, and not yet scored.
        self._text = ""  # From `settled` on.
        self._settled = 0
        self._tokenized = 0
        self._settled_words = 0
        self._word_starts: list[int] = []  # In characters, of each word not yet settled.
        self._word_lengths: list[int] = []
        self._closed = False

    @property
    def settled(self) -> int:
        """No entity still to come starts before this character offset."""
        return self._settled

    def feed(self, chunk: str) -> list[Entity]:
        """Take more text, and return the entities that have just become final."""
        return feed_many({self: chunk})[self]

    def close(self) -> list[Entity]:
        """End the text, and return the remaining entities."""
        if not self._closed:
            self.accept("", final=True)
        return advance([self])[0]

    def provisional(self) -> list[Entity]:
        """What `close` would return now. Further text may change it."""
        shared = (self.component, self._tokenizer)
        return copy.deepcopy(self, {id(each): each for each in shared}).close()

    def accept(self, chunk: str, *, final: bool = False) -> bool:
        """The cheap half of `feed`. Returns whether `advance` now has the model to run."""
        self.check(chunk)
        fresh = self._text[self._tokenized - self._settled :] + chunk
        finished = fresh if final else fresh[: self._tokenizer.finished_length(fresh)]
        tokens, spaces = self._tokenizer.split(finished)
        self._text += chunk
        self._closed = final
        words = self._reader.read(tokens, spaces)
        edges = list(accumulate(map(add, map(len, tokens), spaces), initial=self._tokenized))
        self._word_starts += map(edges.__getitem__, words.positions)
        self._word_lengths += map(len, words.texts)
        self._tokenized = edges[-1]
        self._windows += self._cutter.cut(words, ends_sentence=final or self._reader.sentence_ended)
        if not self._word_starts:
            self._settle([])
        return bool(self._windows)

    def check(self, chunk: str) -> None:
        """Raise if the stream cannot take this chunk."""
        if self._closed:
            raise InputError("This stream is closed. Make a new EntityStream for more text.")
        if not isinstance(chunk, str):
            raise TypeError(f"A chunk of text must be a str; got {type(chunk).__name__}.")

    def _settle(self, found: list[Found]) -> list[Entity]:
        """Turn words into characters, and forget what no entity can need any more."""
        starts, lengths, base = self._word_starts, self._word_lengths, self._settled_words
        entities = []
        for first, stop, label, confidence in found:
            start, end = starts[first - base], starts[stop - 1 - base] + lengths[stop - 1 - base]
            text = self._text[start - self._settled : end - self._settled]
            entities.append(
                Entity(start, end, self.component.cfg["labels"][label], text, confidence)
            )
        self._settled_words = self._decoder.settled
        del starts[: self._settled_words - base], lengths[: self._settled_words - base]
        settled = starts[0] if starts else self._tokenized
        self._text, self._settled = self._text[settled - self._settled :], settled
        return entities


def feed_many(chunks: Mapping[EntityStream, str]) -> dict[EntityStream, list[Entity]]:
    """`feed` each stream its chunk, with the windows of all of them in one batch."""
    for stream, chunk in chunks.items():
        stream.check(chunk)
    entities: dict[EntityStream, list[Entity]] = {stream: [] for stream in chunks}
    for start in range(0, max(map(len, chunks.values()), default=0), _CHARACTERS_AT_ONCE):
        end = start + _CHARACTERS_AT_ONCE
        ready = [
            s for s, chunk in chunks.items() if start < len(chunk) and s.accept(chunk[start:end])
        ]
        for stream, found in zip(ready, advance(ready), strict=True):
            entities[stream] += found
    return entities


def entities_of(nlp: Language, texts: Iterable[str]) -> Iterator[list[Entity]]:
    """The entities of each whole text. Without Docs, spaCy makes no lexeme for each new word."""
    for batch in batch_in_order(texts, len, _CHARACTERS_AT_ONCE):
        streams = [EntityStream(nlp) for _ in batch]
        # Only the last text of a batch can be long.
        earlier = streams[-1].feed(batch[-1][:-_CHARACTERS_AT_ONCE])
        for stream, text in zip(streams, batch, strict=True):
            stream.accept(text[-_CHARACTERS_AT_ONCE:], final=True)
        *found, last = advance(streams)
        yield from (*found, earlier + last)


def advance(streams: Sequence[EntityStream]) -> list[list[Entity]]:
    """The costly half of `feed`: score and decode what the streams have accepted."""
    groups: defaultdict[CrfNer, list[EntityStream]] = defaultdict(list)
    for stream in streams:
        groups[stream.component].append(stream)
    entities = {}
    for component, group in groups.items():
        scored = component.score_windows([window for each in group for window in each._windows])
        for stream in group:
            stream._decoder.push(islice(scored, len(stream._windows)))
            stream._windows = []
        decoded = component.decode([stream._decoder for stream in group])
        for stream, found in zip(group, decoded, strict=True):
            entities[stream] = stream._settle(found)
    return [entities[stream] for stream in streams]
