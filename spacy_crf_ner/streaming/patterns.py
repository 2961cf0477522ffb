"""Regular expressions on text that is still arriving, with the matches of the whole text."""

import re
from collections.abc import Mapping
from types import MappingProxyType

import regex

from spacy_crf_ner.errors import InputError
from spacy_crf_ner.streaming.stream import Entity

Pattern = str | re.Pattern[str] | regex.Pattern[str]

LONGEST_MATCH = 65_536
LOOKBEHIND = 256

# These scripts write no space beside an address, so they are in it only right before the @.
_UNSPACED = r"\p{Han}\p{Hangul}\p{Hiragana}\p{Katakana}\p{Thai}"
_LETTER = rf"[^\W{_UNSPACED}]"
_MAILBOX = rf"(?:{_LETTER}(?:{_LETTER}|[.%+&'’-]){{0,63}}|[{_UNSPACED}]{{1,8}})"
_DOMAIN = rf"(?:(?:{_LETTER}|-){{1,63}}\.){{1,8}}(?:xn--)?{_LETTER}{{2,63}}"
DEFAULT_PATTERNS: Mapping[str, Pattern] = MappingProxyType({"EMAIL": f"{_MAILBOX}[@＠]{_DOMAIN}"})

_SHARED_FLAGS = ("ASCII", "DOTALL", "IGNORECASE", "MULTILINE", "VERBOSE")


class PatternScanner:
    def __init__(self, label: str, pattern: Pattern) -> None:
        self._label = label
        try:
            self._pattern = _compile(pattern)
            self._undecided = _never_finishing(self._pattern)
        except (regex.error, TypeError) as error:
            raise InputError(f"The pattern for {label} is not valid: {error}") from error
        if regex.search(r"(?<!\\)(?:\\\\)*\\[KG]", self._pattern.pattern):
            raise InputError(rf"The pattern for {label} uses \K or \G. Use a lookbehind instead.")
        self._text = ""
        self._offset = 0  # Of `_text` in the stream.
        self.settled = 0  # No match still to come starts before this.

    def feed(self, chunk: str, *, final: bool) -> list[Entity]:
        """The matches that no further text can change."""
        text, position = self._text + chunk, self.settled - self._offset
        matches = []
        undecided = -1
        while True:
            if undecided < position:
                partial = None if final else self._undecided.search(text, position, partial=True)
                undecided = partial.start() if partial else len(text)
            match = self._pattern.search(text, position) if position < undecided else None
            if match is None or match.start() >= undecided:
                break
            start, end = match.span()
            position = max(end, start + 1)
            if start < end:
                shift = self._offset
                matches.append(Entity(shift + start, shift + end, self._label, match[0], 1.0))
        if len(text) - undecided > LONGEST_MATCH:
            raise InputError(
                f"The pattern for {self._label} is still undecided after {LONGEST_MATCH:,} "
                "characters. Bound its repeats, as in {1,100} for +."
            )
        self.settled = self._offset + undecided
        forgotten = max(0, undecided - LOOKBEHIND)
        self._text, self._offset = text[forgotten:], self._offset + forgotten
        return matches


def _never_finishing(pattern: regex.Pattern[str]) -> regex.Pattern[str]:
    """Matches partially just where matching `pattern` runs into the end of the text.

    The pattern's own partial search would stop at a full match that more text could extend. Here
    each full match is skipped, with no backtracking into it, by a class that nothing is in.
    """
    end_of_comment = "\n" if pattern.flags & regex.VERBOSE else ""
    # `$` also matches before a last newline, which further text can make not the last.
    newline = r"\n?" if "$" in pattern.pattern and not pattern.flags & regex.MULTILINE else ""
    return regex.compile(
        rf"(?>{pattern.pattern}{end_of_comment})(*SKIP){newline}[^\s\S]", pattern.flags
    )


def _compile(pattern: Pattern) -> regex.Pattern[str]:
    if isinstance(pattern, re.Pattern):  # The two libraries number their flags differently.
        flags = sum(
            getattr(regex, name) for name in _SHARED_FLAGS if pattern.flags & getattr(re, name)
        )
        return regex.compile(pattern.pattern, flags)
    return regex.compile(pattern)
