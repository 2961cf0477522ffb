"""Entities from text that is still arriving."""

import atexit
import copy
import gc
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from operator import attrgetter

from spacy.language import Language

from spacy_crf_ner.errors import InputError
from spacy_crf_ner.pipeline.ner.component import CrfNer
from spacy_crf_ner.pipeline.ner.layers import LayeredDecoder
from spacy_crf_ner.pipeline.ner.recognizer import Entity, Recognizer
from spacy_crf_ner.pipeline.ner.scores import Scores
from spacy_crf_ner.streaming.eligibility import streamed_parts
from spacy_crf_ner.streaming.rulers import RuledWords, Rulers
from spacy_crf_ner.text.scanner import WordStream
from spacy_crf_ner.text.windows import CORE_END, Windows, cut_windows
from spacy_crf_ner.text.words import Words

_CHARACTERS_AT_ONCE = 65_536
_MAY_END_SENTENCE = re.compile(r"[^\w ,'’，、-]|   ")
_START = attrgetter("start")
_NO_WORDS = Words.of([])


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
        component, own_rulers = streamed_parts(nlp)
        rulers = Rulers.of(nlp, own_rulers) if own_rulers else None
        self.component = component
        self.labels = list(dict.fromkeys([*component.labels, *(rulers.labels if rulers else ())]))
        self._ruled = rulers and RuledWords(rulers)
        self._ruled_entities: list[Entity] = []  # Until the model's before them are final.
        assert component.scanner is not None
        self._reader = WordStream(
            component.scanner, newline_ends_sentence=component.newline_ends_sentence
        )
        self._plan = component.window_plan()
        self._decoder = LayeredDecoder(component.head.layers)
        self._words = _NO_WORDS  # Those that a window or an entity may still need.
        self._forgotten = 0  # How many words came before those.
        self._windowed = 0  # How many words are in the cores of windows.
        self._windows: list[Windows] = []  # Cut, and not yet scored.
        self._found: list[Entity] = []  # Final, and not yet collected.
        self._text = ""  # From `settled` on.
        self._unread = ""  # The end of that, which the reader has not been given.
        self._is_after_word = False  # The last word that was read is all letters or digits.
        self._settled = 0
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
        advance([self])
        return self.collect()

    def provisional(self, tail: str = "") -> list[Entity]:
        """What `close` would return if `tail` came next. The tail is not kept."""
        shared = (self.component, self._reader.scanner)
        trial = copy.deepcopy(self, {id(each): each for each in shared})
        return (trial.feed(tail) if tail != "" else []) + trial.close()

    def accept(self, chunk: str, *, final: bool = False) -> bool:
        """The cheap part of `feed`. Returns whether `advance` now has the model to run."""
        self.check(chunk)
        self._text += chunk
        self._unread += chunk
        self._closed = final
        if not final and self._can_wait():
            return bool(self._windows)
        self._words = Words.join([self._words, self._read(final=final)])
        start = self._windowed - self._forgotten
        if start < len(self._words):
            is_whole = self._reader.sentence_ended and not (self._ruled and len(self._ruled.held))
            windows = cut_windows(self._words, self._plan, start=start, is_whole=is_whole)
            if len(windows):
                self._windows.append(windows.between(0, len(windows)))
                self._windowed = self._forgotten + int(windows.bounds[-1, CORE_END])
        self._settle()
        return bool(self._windows)

    def collect(self) -> list[Entity]:
        """The entities that `advance` has made final."""
        found, self._found = self._found, []
        return found

    def check(self, chunk: str) -> None:
        """Raise if the stream cannot take this chunk."""
        if self._closed:
            raise InputError("This stream is closed. Make a new EntityStream for more text.")
        if not isinstance(chunk, str):
            raise TypeError(f"A chunk of text must be a str; got {type(chunk).__name__}.")

    def _read(self, *, final: bool) -> Words:
        text, self._unread = self._unread, ""
        fresh = self._reader.feed(text, final=final)
        if self._ruled:
            fresh, entities = self._ruled.feed(text, fresh, final=final)
            self._ruled_entities += entities
        elif len(fresh):
            self._is_after_word = fresh.between(len(fresh) - 1, len(fresh)).texts()[0].isalnum()
        return fresh

    def _between(self, start: int, end: int) -> str:
        return self._text[start - self._settled : end - self._settled]

    def _can_wait(self) -> bool:
        """Whether the text since the last word surely ends no sentence and fills no window."""
        if not self._is_after_word or self._reader.sentence_ended:
            return False
        start = self._reader.position - self._settled
        room = (
            self._plan.core + self._plan.right + self._windowed - self._forgotten - len(self._words)
        )
        return len(self._text) - start < room and not _MAY_END_SENTENCE.search(self._text, start)

    def _decode(self, recognizer: Recognizer, scores: Scores) -> None:
        found = recognizer.decode([scores], self._decoder)
        self._windows = []
        places = recognizer.locate(self._words, found, first_word=self._forgotten)
        for start, end, label, confidence in places:
            self._found.append(Entity(start, end, label, self._between(start, end), confidence))
        self._settle()

    def _settle(self) -> None:
        """Forget the words and the text that nothing can need any more."""
        words, first_open = self._words, self._decoder.settled - self._forgotten
        is_open = first_open < len(words)
        read = (self._ruled or self._reader).position
        settled = int(words.spans[first_open, 0]) if is_open else read
        settled = min(settled, self._settled + len(self._text))
        if count := bisect_left(self._ruled_entities, settled, key=_START):
            self._found = sorted(self._found + self._ruled_entities[:count], key=_START)
            del self._ruled_entities[:count]
        self._text, self._settled = self._text[settled - self._settled :], settled
        unneeded = max(0, min(first_open, self._windowed - self._forgotten - self._plan.left))
        self._words = words.between(unneeded, len(words)).compact()
        self._forgotten += unneeded


def feed_many(chunks: Mapping[EntityStream, str]) -> dict[EntityStream, list[Entity]]:
    """`feed` each stream its chunk, with the windows of all of them in one batch."""
    for stream, chunk in chunks.items():
        stream.check(chunk)
    for start in range(0, max(map(len, chunks.values()), default=0), _CHARACTERS_AT_ONCE):
        end = start + _CHARACTERS_AT_ONCE
        advance(
            [s for s, text in chunks.items() if start < len(text) and s.accept(text[start:end])]
        )
    return {stream: stream.collect() for stream in chunks}


def advance(streams: Sequence[EntityStream]) -> None:
    """The costly part of `feed`: score and decode what the streams have accepted.

    If this raises, each stream has either advanced or is as it was.
    """
    groups: defaultdict[CrfNer, list[EntityStream]] = defaultdict(list)
    for stream in streams:
        if stream._windows:
            groups[stream.component].append(stream)
    for component, group in groups.items():
        recognizer = component.recognizer()
        windows = Windows.join([part for stream in group for part in stream._windows])
        scores = Scores.join(list(recognizer.score(windows)))
        counts = [sum(map(len, stream._windows)) for stream in group]
        for stream, own in zip(group, scores.divide(counts), strict=True):
            stream._decode(recognizer, own)
        _spare_the_collector()


@cache
def _spare_the_collector() -> None:
    """Each full sweep of the libraries' objects would stall every stream for a tenth of a second.

    This runs once, when the first prediction has loaded them all.
    """
    gc.collect()
    gc.freeze()
    atexit.register(gc.unfreeze)  # Or libraries such as Triton report leaks when Python exits.
