"""Tokens as the encoders see them: text, spacing and sentence starts, without whitespace tokens."""

from collections.abc import Sequence
from dataclasses import dataclass, field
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


@dataclass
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

    def read(self, tokens: Sequence[str], spaces: Sequence[int]) -> Words:
        """The words among further tokens, with indices counted from the first of these."""
        texts, spaced = self._recent_texts, self._recent_spaced
        known = len(texts)
        positions: list[int] = []
        starts = []
        gap, ended = self._gap, self.sentence_ended
        previous = texts[-1] if texts else ""
        for position, (token, space) in enumerate(zip(tokens, spaces, strict=True)):
            if token.isspace():
                if not ended:
                    gap += token + " " * space
                    ended = gap_ends_sentence(gap, self._newline_ends_sentence)
                continue
            texts.append(token)
            spaced.append(gap == " " or (gap != "" and not _is_wrapping(previous, gap, token)))
            if previous and (
                ended or (previous[-1] in SENTENCE_FINAL and starts_sentence(texts, spaced))
            ):
                starts.append(len(positions))
            positions.append(position)
            previous, gap, ended = token, " " if space else "", False
        self._gap, self.sentence_ended = gap, ended
        self._recent_texts, self._recent_spaced = texts[-LOOKBACK:], spaced[-LOOKBACK:]
        return Words(texts[known:], spaced[known:], positions, starts)


def read_words(doc: Doc, *, newline_ends_sentence: bool = False) -> Words:
    orths, spaces = doc.to_array([ORTH, SPACY]).T.tolist()
    tokens: list[Any] = list(map(doc.vocab.strings.__getitem__, orths))
    return WordReader(newline_ends_sentence=newline_ends_sentence).read(tokens, spaces)


def _is_wrapping(previous: str, gap: str, word: str) -> bool:
    return "\n" in gap and _UNSPACED.search(previous[-1:] + word[0]) is not None
