"""Tokens as the encoders see them: text, spacing and sentence starts, without whitespace tokens."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, compress, count
from operator import itemgetter
from typing import Any

import regex
from spacy.attrs import ORTH, SPACY
from spacy.tokens import Doc

from spacy_crf_ner.encoders.sentences import (
    LOOKBACK,
    SENTENCE_FINAL,
    gap_ends_sentence,
    starts_sentence,
)

# Scripts that use no spaces, and their punctuation: a line break beside one is only wrapping.
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\u3001-\u303f\uff00-\uff65]")
_LAST = itemgetter(-1)


@dataclass(slots=True)
class Words:
    """Parallel lists, one item per word."""

    texts: list[str] = field(default_factory=list)
    spaced: list[bool] = field(default_factory=list)  # Whitespace comes before the word.
    positions: list[int] = field(default_factory=list)  # Its index among all tokens.
    sentence_starts: list[int] = field(default_factory=list)  # Word indices; never the first.

    def __len__(self) -> int:
        return len(self.texts)


class WordReader:
    """Turns tokens into `Words`. The result is the same however the tokens are divided."""

    def __init__(self, *, newline_ends_sentence: bool = False) -> None:
        self._newline_ends_sentence = newline_ends_sentence
        self._gap = ""
        self._recent_texts: list[str] = []
        self._recent_spaced: list[bool] = []
        self.sentence_ended = False  # The whitespace since the last word has ended its sentence.

    def read(self, tokens: Sequence[str], spaces: Sequence[bool]) -> Words:
        """The words among further tokens, with indices counted from the first of these."""
        texts, spaced = self._recent_texts, self._recent_spaced
        known = len(texts)
        positions: list[int] = []
        starts = set()
        first = 0
        # Python loops only over whitespace tokens and punctuation, and leaves the rest to C.
        for blank in chain(compress(count(), map(str.isspace, tokens)), [len(tokens)]):
            if first < blank:
                previous, gap = texts[-1] if texts else "", self._gap
                if previous and self.sentence_ended:
                    starts.add(len(texts))
                is_apart = gap == " " or (gap and not _is_wrapping(previous, gap, tokens[first]))
                texts += tokens[first:blank]
                spaced += [bool(is_apart), *spaces[first : blank - 1]]
                positions += range(first, blank)
                self._gap, self.sentence_ended = " " * spaces[blank - 1], False
            if blank < len(tokens) and not self.sentence_ended:
                self._gap += tokens[blank] + " " * spaces[blank]
                self.sentence_ended = gap_ends_sentence(self._gap, self._newline_ends_sentence)
            first = blank + 1
        after = max(1, known)
        are_final = map(SENTENCE_FINAL.__contains__, map(_LAST, texts[after - 1 : -1]))
        for word in compress(count(after), are_final):
            recent = slice(max(0, word - LOOKBACK), word + 1)
            if starts_sentence(texts[recent], spaced[recent]):
                starts.add(word)
        self._recent_texts, self._recent_spaced = texts[-LOOKBACK:], spaced[-LOOKBACK:]
        if known:
            texts, spaced = texts[known:], spaced[known:]
        return Words(texts, spaced, positions, sorted([word - known for word in starts]))


def read_words(doc: Doc, *, newline_ends_sentence: bool = False) -> Words:
    orths, spaces = doc.to_array([ORTH, SPACY]).T.tolist()
    tokens: list[Any] = list(map(doc.vocab.strings.__getitem__, orths))
    return WordReader(newline_ends_sentence=newline_ends_sentence).read(tokens, spaces)


def _is_wrapping(previous: str, gap: str, word: str) -> bool:
    return "\n" in gap and _UNSPACED.search(previous[-1:] + word[0]) is not None
