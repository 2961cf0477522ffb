"""Attributes that one word alone decides, as keys. Saved models rely on them never changing."""

import re
import unicodedata
import zlib
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

_INVISIBLE = re.compile(r"[\xad\u200b-\u200f\u2060\ufeff\ud800-\udfff]")
_FIRST_SYLLABLE, _SYLLABLES, _FINALS = 0xAC00, 11172, 28
_LONGEST = 64
_TEXT, _LOWER, _FORM, _SHAPE, _KIND, _SYLLABLE_START, _SYLLABLE_END = _TRAITS = range(7)
# A simple character normalises to one, whatever its neighbours.
_UNMET, _COMPLEX, _SIMPLE = range(3)

# By code point, and filled when it is first met. Untouched pages take no memory.
_traits = np.zeros((0x110000, len(_TRAITS)), np.int32)
_status = np.zeros(len(_traits), np.uint8)


class _Attribute(NamedTuple):
    """One trait of each of a word's characters."""

    trait: int
    length: int = _LONGEST  # A negative one counts from the word's end.
    most_repeats: int = _LONGEST


ATTRIBUTES = {
    "form": _Attribute(_FORM),
    "text": _Attribute(_TEXT),
    "lower": _Attribute(_LOWER),
    "shape": _Attribute(_SHAPE, most_repeats=4),
    "brief_shape": _Attribute(_SHAPE, most_repeats=1),
    "kind": _Attribute(_KIND, 1),
    "syllable_start": _Attribute(_SYLLABLE_START, 1),
    "syllable_end": _Attribute(_SYLLABLE_END, 1),
    **{f"prefix{n}": _Attribute(_FORM, n) for n in range(1, 6)},
    **{f"suffix{n}": _Attribute(_FORM, -n) for n in range(1, 6)},
}


def word_keys(words: Sequence[str], attributes: tuple[str, ...]) -> np.ndarray:
    """`[words, attributes]` keys, of each word's NFKC form without its invisible characters."""
    from spacy_crf_ner.encoders.feature_kernels import attribute_keys

    codes, lengths, odd = _code_points(words)
    if len(odd):
        words = list(words)
        for index in set(lengths.cumsum().searchsorted(odd, "right").tolist()):
            words[index] = _normalise(words[index][:_LONGEST])
        codes, lengths, _ = _code_points(words)
    return attribute_keys(codes, lengths, _traits, _as_array(attributes))


def _code_points(words: Sequence[str]) -> tuple[np.ndarray, np.ndarray, Sequence[int]]:
    """Those of all the words, the words' lengths, and where the complex characters are."""
    text = "".join(words)
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.int32)
    lengths = np.fromiter(map(len, words), np.int64, len(words))
    if text.isascii() or (status := _status.take(codes)).min() == _SIMPLE:
        return codes, lengths, ()
    for code in set(codes[status == _UNMET].tolist()):
        _describe(code)
    return codes, lengths, np.flatnonzero(_status.take(codes) == _COMPLEX).tolist()


@cache
def _as_array(attributes: tuple[str, ...]) -> np.ndarray:
    return np.array([ATTRIBUTES[name] for name in attributes], np.int64)


def _normalise(text: str) -> str:
    return unicodedata.normalize("NFKC", _INVISIBLE.sub("", text) or "\u200b")


def _describe(code: int) -> None:
    character, *more = list(_normalise(chr(code)))
    lower = character.lower()[0].replace("ς", "σ")  # A capital does not say which it stands for.
    kind = zlib.crc32(_kind(character)) >> 1
    form = "0" if character.isdecimal() else lower
    # A Hangul syllable starts with an onset and a vowel, and may end with a consonant.
    index = ord(character) - _FIRST_SYLLABLE
    syllable = divmod(index, _FINALS) if 0 <= index < _SYLLABLES else (kind, kind)
    _traits[code] = *map(ord, (character, lower, form, _shape(character))), kind, *syllable
    joins = unicodedata.category(character)[0] == "M" or "\u1160" <= character <= "\u11ff"
    _status[code] = _COMPLEX if more or joins or _INVISIBLE.match(character) else _SIMPLE


def _shape(character: str) -> str:
    if character.isalpha():
        return "X" if character.isupper() else "x"
    return "d" if character.isdigit() else character


def _kind(character: str) -> bytes:
    """The Unicode category, but for caseless letters their script, or that they are numerals."""
    category = unicodedata.category(character)
    if category != "Lo":
        return category.encode()
    is_numeral = unicodedata.numeric(character, None) is not None
    return b"numeral" if is_numeral else unicodedata.name(character, "")[:4].encode()


for _code in range(128):
    _describe(_code)
