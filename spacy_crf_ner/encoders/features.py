"""Features of words, as 64-bit keys. They depend on nothing but the text and spacing in a window.

A feature is one or more terms joined by `+`. A term is an attribute, with an offset from the word
if that is not 0: `form[-1]+form` is the bigram that ends at the word. Saved models rely on these
keys, so an attribute's meaning must never change.
"""

import re
import struct
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import chain
from typing import TypeVar

import numpy as np
from spacy.strings import hash_string  # type: ignore[attr-defined]
from spacy.tokens import Doc

from spacy_crf_ner.encoders.windows import Window
from spacy_crf_ner.errors import InputError

Hash = TypeVar("Hash", int, np.ndarray)

_TERM = re.compile(r"(\w+)(?:\[([-+]?\d+)\])?")
_INVISIBLE = re.compile(r"[\xad\u200b-\u200f\u2060\ufeff\ud800-\udfff]")
_DIGIT = re.compile(r"\d")
_FIRST_SYLLABLE, _SYLLABLES, _FINALS = 0xAC00, 11172, 28
_CACHED_WORDS = 2**14


def _character_shape(character: str) -> str:
    if character.isalpha():
        return "X" if character.isupper() else "x"
    return "d" if character.isdigit() else character


_ASCII_SHAPES = bytes(ord(_character_shape(chr(code))) for code in range(256))


def _shape(text: str) -> str:
    if text.isascii():
        return text.encode().translate(_ASCII_SHAPES).decode()
    return "".join(map(_character_shape, text))


def _shortener(repeats: str) -> Callable[[str], str]:
    return lru_cache(maxsize=4096)(partial(re.compile(repeats).sub, r"\1"))


_UP_TO_FOUR, _ONE_EACH = _shortener(r"((.)\2{3})\2+"), _shortener(r"(.)\1+")


def _kind(text: str) -> str:
    """The Unicode category, but for caseless letters their script, or that they are numerals."""
    category = unicodedata.category(text[0])
    if category != "Lo":
        return category
    is_numeral = unicodedata.numeric(text[0], None) is not None
    return "numeral" if is_numeral else unicodedata.name(text[0], "")[:4]


def _syllable_part(text: str, part: int) -> str:
    """Part 0 of a Hangul syllable is its onset and vowel, and part 1 its final consonant."""
    index = ord(text[0]) - _FIRST_SYLLABLE
    return str(divmod(index, _FINALS)[part]) if 0 <= index < _SYLLABLES else _kind(text)


# Each takes the NFKC text, and its form: lower-cased, with every digit as 0.
_WORD_ATTRIBUTES: dict[str, Callable[[str, str], str]] = {
    "form": lambda text, form: form,
    "text": lambda text, form: text,
    "lower": lambda text, form: text.lower(),
    "shape": lambda text, form: _UP_TO_FOUR(_shape(text)),
    "brief_shape": lambda text, form: _ONE_EACH(_shape(text)),
    "kind": lambda text, form: _kind(text),
    "syllable_start": lambda text, form: _syllable_part(text, 0),
    "syllable_end": lambda text, form: _syllable_part(text, 1),
    **{f"prefix{n}": lambda text, form, n=n: form[:n] for n in range(1, 6)},
    **{f"suffix{n}": lambda text, form, n=n: form[-n:] for n in range(1, 6)},
}
# Of the run of words between spaces: in Korean, a stem with its particles. See `feature_keys`.
_RUN_ATTRIBUTES = ("spaced", "run_prefix", "run_suffix", "run_position")

_CHARACTERS = ["form", "form[-1]+form", "form+form[1]", "kind[-1]+kind+kind[1]"]
# Neighbours help the LSTM on words. On Chinese and Korean characters they cost accuracy.
FEATURE_SETS = {
    "words": [
        *("form", "shape", "brief_shape", "spaced+spaced[1]"),
        *("prefix1", "prefix2", "prefix3", "suffix1", "suffix2", "suffix3", "suffix4"),
        *("form[-2]", "form[-1]", "form[1]", "form[2]", "suffix3[-1]", "suffix3[1]"),
        *("form[-1]+brief_shape", "brief_shape+form[1]"),
        *("brief_shape[-1]+brief_shape", "brief_shape+brief_shape[1]"),
        "brief_shape[-1]+brief_shape+brief_shape[1]",
    ],
    "characters": [*_CHARACTERS, "spaced+spaced[1]"],
    "syllables": [
        *_CHARACTERS,
        *("spaced+spaced[1]", "form+spaced+spaced[1]", "syllable_start", "syllable_end"),
        *("run_prefix", "run_suffix", "run_position"),
    ],
}
_CHARACTER_FEATURES = {
    "zh": "characters",
    "ja": "characters",
    "th": "characters",
    "ko": "syllables",
}


def choose_features(docs: Sequence[Doc]) -> list[str]:
    """The feature set that suits how these Docs are written and tokenized."""
    tokens = [token for doc in docs for token in doc[:1000]]
    singles = sum(len(unicodedata.normalize("NFC", token.text)) == 1 for token in tokens)
    by_language = _CHARACTER_FEATURES.get(docs[0].lang_) if docs else None
    # `nlp.initialize()` with no examples passes "x y z", which says nothing of the tokenizer.
    if singles <= 0.9 * len(tokens) or (by_language is None and len(tokens) < 20):
        return FEATURE_SETS["words"]
    return FEATURE_SETS[by_language or "syllables"]


def text_key(text: str) -> int:
    return _to_key(hash_string(text))


def _to_key(hashed: Hash) -> Hash:
    """Unsigned hashes, made to fit an int64 and never to be 0."""
    return hashed >> 1 | 1


@lru_cache(maxsize=8)
def _word_hasher(attributes: tuple[str, ...]) -> Callable[[str], bytes]:
    functions = [_WORD_ATTRIBUTES[name] for name in attributes]
    pack = struct.Struct(f"{len(functions)}Q").pack

    @lru_cache(maxsize=_CACHED_WORDS)
    def hash_word(word: str) -> bytes:
        text = word[:64]
        if not (text.isascii() and text):
            text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text) or "\u200b")
        form = text.lower() if text.isalpha() else _DIGIT.sub("0", text.lower())
        return pack(*[hash_string(function(text, form)) for function in functions])

    return hash_word


def word_keys(windows: Sequence[Window], attributes: tuple[str, ...]) -> np.ndarray:
    """`[words, attributes]` keys of attributes that one word alone decides."""
    words = chain.from_iterable(window.texts for window in windows)
    hashed = np.frombuffer(b"".join(map(_word_hasher(attributes), words)), dtype=np.uint64)
    return _to_key(hashed).view(np.int64).reshape(-1, len(attributes))


class Features:
    def __init__(self, names: Sequence[str]) -> None:
        self.names = list(names)
        features = [[_parse_term(term) for term in re.split(r"\+(?!\d)", name)] for name in names]
        used = {attribute for terms in features for attribute, _ in terms}
        self._attributes = ("form", *sorted(used - {"form", *_RUN_ATTRIBUTES}))
        columns = [*self._attributes, *_RUN_ATTRIBUTES]
        self._seeds = np.array([text_key(name) for name in names], dtype=np.int64)
        self._terms = np.array(
            [
                (feature, columns.index(attribute), offset)
                for feature, terms in enumerate(features)
                for attribute, offset in terms
            ],
            dtype=np.int64,
        )

    def __call__(self, windows: Sequence[Window]) -> np.ndarray:
        """`[words, features]` keys for every word of every window."""
        from spacy_crf_ner.encoders.feature_kernels import feature_keys

        spaced = np.frombuffer(bytearray(chain.from_iterable(w.spaced for w in windows)), np.uint8)
        lengths = np.array([len(window.texts) for window in windows], dtype=np.int64)
        attributes = word_keys(windows, self._attributes)
        return feature_keys(attributes, spaced, lengths, self._seeds, self._terms)


def _parse_term(term: str) -> tuple[str, int]:
    match = _TERM.fullmatch(term.strip())
    known = [*_WORD_ATTRIBUTES, *_RUN_ATTRIBUTES]
    if match is None or match[1] not in known:
        raise InputError(
            f"Cannot read the feature term {term!r}. Write an attribute with an optional offset, "
            f"such as form[-1]. The attributes are {', '.join(known)}."
        )
    return match[1], int(match[2] or 0)
