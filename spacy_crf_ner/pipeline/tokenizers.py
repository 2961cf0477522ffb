"""Tokenizers that give the same tokens piece by piece as on the whole text, in linear time."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, chain, compress
from pathlib import Path
from typing import Any, Self

import regex
import spacy
from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_crf_ner.errors import InputError

CHARACTER_LANGUAGES = frozenset({"zh", "ko", "ja", "th"})
MAX_PIECE_LENGTH = 256
MAX_TEXT_LENGTH = 2**30 - 1
_MAX_CACHED_PIECES = 20_000

_RULE_SETTINGS = (
    "rules",
    "prefix_search",
    "suffix_search",
    "infix_finditer",
    "token_match",
    "url_match",
)

_RUNS = re.compile(r"(\S+|\s+)( ?)")
_MARKUP = re.escape('|<>="()[]{}')
_WORD_PIECES = re.compile(rf"[{_MARKUP}]|[^\s{_MARKUP}]{{1,{MAX_PIECE_LENGTH}}}")
# A character keeps its accents, joiners and skin tones, and a decomposed syllable its jamo.
_CHARACTERS = regex.compile(r"(?s).[\p{M}\u200d\p{Emoji_Modifier}\u1160-\u11ff]{0,15}")


class PiecewiseTokenizer:
    """Cuts text into pieces by `pattern`, and tokenizes each piece without regard to the others."""

    def __init__(self, vocab: Vocab, pattern: re.Pattern[str] | regex.Pattern[str]) -> None:
        self.vocab = vocab
        self.pattern = pattern

    def __call__(self, text: str) -> Doc:
        words, spaces = self.split(text)
        return Doc(self.vocab, words=words, spaces=spaces)

    def pipe(self, texts: Iterable[str], batch_size: int = 1000) -> Iterator[Doc]:
        return map(self, texts)

    def split(self, text: str) -> tuple[list[str], list[bool]]:
        """The tokens, and whether a space follows each, as spaCy lays them out. Uses no vocab."""
        runs = text.split()
        if " ".join(runs) == text:  # The usual case, and several times quicker to cut.
            gaps: Sequence[Any] = [True] * (len(runs) - 1)
        else:
            # `findall` would make a tuple for each run, and wake the GC.
            fields = _RUNS.split(text)
            runs, gaps = fields[1::3], fields[2::3]
        parts = self._split_runs(runs)
        words = list(chain.from_iterable(parts))
        spaces = [False] * len(words)
        for end in compress(accumulate(map(len, parts)), gaps):
            spaces[end - 1] = True
        return words, spaces

    def finished_length(self, text: str) -> int:
        """The length of the start of `text` whose tokens no further text can change."""
        if not text or text[-1].isspace():
            return len(text)
        last_run = text.rsplit(maxsplit=1)[-1]
        return len(text) - len(self.pattern.findall(last_run)[-1])

    def _split_runs(self, runs: Sequence[str]) -> Sequence[Sequence[str]]:
        """The tokens of each run, which is all whitespace or has none."""
        return [[run] if run.isspace() else self.pattern.findall(run) for run in runs]

    def to_bytes(self, **kwargs: Any) -> bytes:
        return b""

    def from_bytes(self, data: bytes, **kwargs: Any) -> Self:
        return self

    def to_disk(self, path: str | Path, **kwargs: Any) -> None:
        Path(path).write_bytes(self.to_bytes())

    def from_disk(self, path: str | Path, **kwargs: Any) -> Self:
        return self.from_bytes(Path(path).read_bytes())


class WordTokenizer(PiecewiseTokenizer):
    """Applies the rules of a spaCy tokenizer to each piece.

    The rules run on a private vocabulary, renewed now and then, so memory stays flat and
    `split` is safe beside `nlp.memory_zone()`.
    """

    def __init__(
        self, vocab: Vocab, rules: Tokenizer, pattern: re.Pattern[str] = _WORD_PIECES
    ) -> None:
        super().__init__(vocab, pattern)
        self._cache: dict[str, tuple[str, ...]]  # The GC stops watching a tuple of strings.
        self._renew(rules)

    def __getattr__(self, name: str) -> Any:
        if name not in _RULE_SETTINGS:
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")
        return getattr(self._rules, name)

    def __setattr__(self, name: str, value: Any) -> None:
        """spaCy's recipes, such as setting `infix_finditer`, reach the rules."""
        if name in _RULE_SETTINGS:
            setattr(self._rules, name, value)
            self._cache = {}
        else:
            super().__setattr__(name, value)

    def add_special_case(self, text: str, tokens: list[dict[Any, str]]) -> None:
        self._rules.add_special_case(text, tokens)
        self._cache = {}

    def follows(self, rules: Tokenizer) -> bool:
        return _settings(self._rules) == _settings(rules)

    def _renew(self, rules: Tokenizer) -> None:
        self._rules = Tokenizer(Vocab(), *_settings(rules))
        self._ruled = 0  # Pieces that they have seen.
        self._cache = {}

    def _split_runs(self, runs: Sequence[str]) -> Sequence[Sequence[str]]:
        known = self._cache.get
        return [known(run) or self._split_run(run) for run in runs]

    def _split_run(self, run: str) -> tuple[str, ...]:
        is_plain_word = (run.isalpha() or run.isdigit()) and len(run) <= MAX_PIECE_LENGTH
        if run.isspace() or (is_plain_word and run not in self._rules.rules):
            words: tuple[str, ...] = (run,)
        elif len(pieces := self.pattern.findall(run)) > 1:
            words = tuple(chain.from_iterable(self._split_runs(pieces)))
        else:
            self._ruled += 1
            if self._ruled > _MAX_CACHED_PIECES:
                self._renew(self._rules)
            words = tuple([token.text for token in self._rules(run)])
        if len(self._cache) >= _MAX_CACHED_PIECES:
            self._cache = {}
        if len(run) <= MAX_PIECE_LENGTH:
            self._cache[run] = words
        return words

    def to_bytes(self, **kwargs: Any) -> bytes:
        return self._rules.to_bytes(exclude=["vocab"])

    def from_bytes(self, data: bytes, **kwargs: Any) -> Self:
        self._rules.from_bytes(data, exclude=["vocab"])
        self._cache = {}
        return self


def _settings(rules: Tokenizer) -> tuple[Any, ...]:
    """The arguments, after the vocab, that make a tokenizer like this one."""
    return tuple(getattr(rules, name) for name in _RULE_SETTINGS)


def make_character_tokenizer() -> Callable[[Language], PiecewiseTokenizer]:
    """One token per character, so that a name can end where a particle begins."""

    def create(nlp: Language) -> PiecewiseTokenizer:
        nlp.max_length = MAX_TEXT_LENGTH
        return PiecewiseTokenizer(nlp.vocab, _CHARACTERS)

    return create


def make_word_tokenizer() -> Callable[[Language], WordTokenizer]:
    """The language's own rules, after cuts at markup and every 256 characters."""

    def create(nlp: Language) -> WordTokenizer:
        nlp.max_length = MAX_TEXT_LENGTH
        rules = spacy.registry.get("tokenizers", "spacy.Tokenizer.v1")()(nlp)
        return WordTokenizer(nlp.vocab, rules)

    return create


def tokenizer_name(lang: str) -> str:
    """The registered name of our tokenizer for a language."""
    try:
        code = spacy.util.get_lang_class(lang).lang
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise InputError(
            f"Unknown language {lang!r}. Use a spaCy language code such as en, zh or ko, "
            "or xx for a language that spaCy does not list."
        ) from error
    kind = "Character" if code in CHARACTER_LANGUAGES else "Word"
    return f"spacy_crf_ner.{kind}Tokenizer.v1"


def blank_pipeline(lang: str) -> Language:
    """`spacy.blank(lang)` with our tokenizer."""
    return spacy.blank(lang, config={"nlp": {"tokenizer": {"@tokenizers": tokenizer_name(lang)}}})
