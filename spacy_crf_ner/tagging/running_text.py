"""Running text, cut into passages that give the same entities apart as together."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from spacy.language import Language

from spacy_crf_ner.encoders.sentences import LOOKBACK
from spacy_crf_ner.encoders.words import WordReader
from spacy_crf_ner.errors import InputError
from spacy_crf_ner.streaming.eligibility import streamed_component, streamed_tokenizer
from spacy_crf_ner.streaming.stream import EntityStream
from spacy_crf_ner.tagging.fields import streamed_fields
from spacy_crf_ner.tagging.jobs import Step, Tagged
from spacy_crf_ner.tagging.records import to_json
from spacy_crf_ner.tagging.sources import Source

_SHORTEST_PASSAGE, _LONGEST_PASSAGE = 16_384, 1_000_000
_SEARCHED = 1024  # Characters in which a cut is sought.
_WHITESPACE = re.compile(r"\s")


def text_steps(nlp: Language, source: Source) -> Iterator[Step]:
    """One line for each entity. Text that cannot wait, or has no cut, is streamed here."""
    cutter = _Cutter(nlp, source)
    try:
        for chunk in source.text():
            yield from cutter.add(chunk) if chunk else (cutter.flush(), None)
    except InputError:
        yield cutter.flush()
        raise
    yield cutter.end_passage()


@dataclass(frozen=True)
class PassageJob:
    source: Source
    start: int
    text: str

    @property
    def size(self) -> int:
        return len(self.text)

    def run(self, nlp: Language) -> Tagged:
        return _Passage(nlp, self.source, self.start).feed(self.text, final=True)


class _Passage:
    def __init__(self, nlp: Language, source: Source, start: int) -> None:
        self._stream = EntityStream(nlp)
        self._source, self._start = source, start

    def feed(self, text: str, *, final: bool = False) -> Tagged:
        entities = self._stream.feed(text) + (self._stream.close() if final else [])
        origin = {"file": str(self._source)} if self._source.is_file else {}
        lines = [to_json(streamed_fields(each, self._start) | origin) + "\n" for each in entities]
        return Tagged(self._source, "".join(lines))


class _Cutter:
    def __init__(self, nlp: Language, source: Source) -> None:
        self._nlp, self._source = nlp, source
        self._newline_ends_sentence = streamed_component(nlp).newline_ends_sentence
        self._tokenizer = streamed_tokenizer(nlp)
        self._held = ""
        self._start = 0  # Of the held text.
        self._streamed: _Passage | None = None  # The passage that the held text continues.

    def add(self, chunk: str) -> Iterator[Step]:
        self._held += chunk
        if len(self._held) < _SHORTEST_PASSAGE:
            return
        if self._streamed and (cut := self._find_cut(0)):
            yield self.end_passage(*cut)
        if not self._streamed and (cut := self._find_cut(max(0, len(self._held) - _SEARCHED))):
            yield self.end_passage(*cut)
        if self._streamed or len(self._held) > _LONGEST_PASSAGE:
            yield self.flush()

    def flush(self) -> Tagged:
        self._streamed = self._streamed or _Passage(self._nlp, self._source, self._start)
        text, self._held = self._held, ""
        self._start += len(text)
        return self._streamed.feed(text)

    def end_passage(self, end: int | None = None, next_is_spaced: bool = False) -> Step:
        text, start, streamed = self._held[:end], self._start, self._streamed
        # Encoders see whether a space precedes a word, even the first.
        self._held = " " * next_is_spaced + self._held[len(text) :]
        self._start += len(text) - next_is_spaced
        self._streamed = None
        if streamed:
            return streamed.feed(text, final=True)
        return PassageJob(self._source, start, text)

    def _find_cut(self, start: int) -> tuple[int, bool] | None:
        """The start of a sentence soon after `start`, and whether its first word is spaced.

        Tokens do not reach across whitespace, and the sentence rule never looks back past a word
        that starts with a letter or digit. So what follows such a cut needs nothing before it.
        """
        end = start + _SEARCHED
        if not (gap := _WHITESPACE.search(self._held, start, end)):
            return None
        text = self._held[gap.start() : end]
        tokens, spaces = self._tokenizer.split(text[: self._tokenizer.finished_length(text)])
        words = WordReader(newline_ends_sentence=self._newline_ends_sentence).read(tokens, spaces)
        lengths = (len(token) + space for token, space in zip(tokens, spaces, strict=True))
        offsets = list(accumulate(lengths, initial=0))
        for word in words.sentence_starts:
            offset = offsets[words.positions[word]]
            if word >= LOOKBACK and text[offset - 1].isspace() and text[offset].isalnum():
                return gap.start() + offset, words.spaced[word]
        return None
