"""Whether a file's offsets count characters or tokens, and whether its ends are inclusive.

No file says so. Its spans vote, by the text that they quote or else by where their edges fall.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from spacy.lang.en.stop_words import STOP_WORDS

from spacy_crf_ner.corpora.formats.offsets import Mark, Reading, count_even, cuts_word, fits_words
from spacy_crf_ner.corpora.joining import join_tokens, locate_tokens
from spacy_crf_ner.corpora.options import EXCLUSIVE, INCLUSIVE, TOKENS
from spacy_crf_ner.corpora.source import Source, excerpt
from spacy_crf_ner.text.languages import CHINESE_FUNCTION_WORDS

_SPANS_SAMPLED = 2000
_FEWEST_VOTES = 3
_MANY_VOTES = 20
_FEWEST_ENDINGS = 15
_DOUBTFUL_ENDINGS = 4
_MAJORITY = 5
_KOREAN_PARTICLES = "은는이가을를에의도와과로만"


@dataclass
class Marked:
    """A record's text and marks. The text `is_joined` from the tokens if the record has only those.

    `usual_ends` are those of the tool whose keys the record has.
    """

    line: int
    text: str
    marks: Reading
    given_tokens: list[str] | None = None
    is_joined: bool = False
    usual_ends: str | None = None

    @cached_property
    def tokens(self) -> list[str]:
        return self.given_tokens or self.text.split()

    def locate(self, lang: str) -> tuple[str, Sequence[int]]:
        """The text, rebuilt if it is not these tokens, and where each starts in it."""
        starts = locate_tokens(self.tokens, self.text)
        return join_tokens(self.tokens, lang) if starts is None else (self.text, starts)


class Convention(NamedTuple):
    in_tokens: bool
    inclusive: bool

    def __str__(self) -> str:
        unit = TOKENS if self.in_tokens else "characters"
        return f"{unit}, with {INCLUSIVE if self.inclusive else EXCLUSIVE} ends"

    def apply(self, source: Source, record: Marked) -> tuple[str, Reading]:
        """The text, and the marks in its characters with exclusive ends."""
        marks = record.marks
        if self.inclusive:
            marks = tuple(mark._replace(end=mark.end + (not mark.is_exact)) for mark in marks)
        if not self.in_tokens:
            return record.text, marks
        text, starts = record.locate(source.lang)
        return text, tuple(_to_characters(source, record, text, starts, mark) for mark in marks)


def _to_characters(
    source: Source, record: Marked, text: str, starts: Sequence[int], mark: Mark
) -> Mark:
    tokens = record.tokens
    if not mark.start <= mark.end <= len(tokens) or mark.start == len(tokens):
        raise source.error(
            record.line,
            f"the span from token {mark.start} up to {mark.end} does not lie in the record's "
            f"{len(tokens)} tokens. Mend it, or say how offsets count with --offsets and --ends.",
        )
    start = starts[mark.start]
    end = starts[mark.end - 1] + len(tokens[mark.end - 1]) if mark.start < mark.end else start
    quoted = mark.quoted
    if quoted and _squeeze(quoted) == _squeeze(text[start:end]):
        quoted = text[start:end]
    return mark._replace(start=start, end=end, quoted=quoted)


@dataclass
class _Votes:
    """What speaks for one unit, and for each kind of end in that unit.

    `quotes` and `proofs` count spans that match their quote, or are possible, with only one kind.
    `breaks` count spans that one kind ends just before punctuation or a function word.
    """

    spans: int = 0
    fitting: int = 0
    quotes: Counter[str] = field(default_factory=Counter)
    proofs: Counter[str] = field(default_factory=Counter)
    breaks: Counter[str] = field(default_factory=Counter)
    endings: set[str] = field(default_factory=set)

    def add(self, units: Sequence[str], mark: Mark) -> None:
        start, end = mark.start, mark.end
        self.spans += 1
        if not start <= end <= len(units):
            return
        if mark.quoted:
            readings = {EXCLUSIVE: units[start:end], INCLUSIVE: units[start : end + 1]}
            quoted = _squeeze(mark.quoted)
            matches = [ends for ends, own in readings.items() if _squeeze("".join(own)) == quoted]
            self.quotes.update(matches[:1])
        if mark.is_exact or end == len(units):
            self.proofs[EXCLUSIVE] += 1
        elif start == end or (isinstance(units, str) and _ends_a_letter_early(units, start, end)):
            self.proofs[INCLUSIVE] += 1
        elif _is_break(units, end):
            self.breaks[EXCLUSIVE] += not _is_break(units, end - 1)
        elif _is_break(units, end + 1):
            self.breaks[INCLUSIVE] += 1
            self.endings.add(units[end])

    @property
    def favour_inclusive(self) -> bool:
        votes = self.proofs + self.breaks
        return votes[INCLUSIVE] >= _MAJORITY * votes[EXCLUSIVE]

    def choose_ends(self, fewest_proofs: int) -> str | None:
        """The kind that the votes show, if they show one."""
        if self.quotes:
            return INCLUSIVE if self.quotes[INCLUSIVE] > self.quotes[EXCLUSIVE] else EXCLUSIVE
        votes = self.proofs + self.breaks
        # Texts made from a template may have one word between every span and a full stop.
        is_shown = self.proofs[INCLUSIVE] >= fewest_proofs or len(self.endings) >= _FEWEST_ENDINGS
        if is_shown and self.favour_inclusive:
            return INCLUSIVE
        # Where entities often end in punctuation, only the proofs can be trusted.
        if self.proofs[INCLUSIVE] > _MAJORITY * self.proofs[EXCLUSIVE]:
            is_common = _MAJORITY * self.proofs[INCLUSIVE] >= self.spans
            if is_common and self.proofs[INCLUSIVE] >= max(fewest_proofs, votes[EXCLUSIVE]):
                return INCLUSIVE
        is_exclusive = self.proofs[EXCLUSIVE] or 2 * votes[EXCLUSIVE] > votes[INCLUSIVE]
        return EXCLUSIVE if is_exclusive and self.proofs[INCLUSIVE] <= votes[EXCLUSIVE] else None


def find_convention(source: Source, records: Iterable[Marked]) -> Convention:
    characters, tokens, first = _Votes(), _Votes(), None
    for record in records:
        if record.marks:
            first = first or record
            _vote(record, characters, tokens)
        if tokens.spans >= _SPANS_SAMPLED:
            break
    if first is None:
        return Convention(in_tokens=source.options.offsets == TOKENS, inclusive=False)
    if source.options.offsets:
        in_tokens = source.options.offsets == TOKENS
    else:
        in_tokens = _counts_tokens(first, characters, tokens)
    ends = source.options.ends or _choose_ends(
        source, first, tokens if in_tokens else characters, in_tokens
    )
    return Convention(in_tokens, ends == INCLUSIVE)


def _vote(record: Marked, characters: _Votes, tokens: _Votes) -> None:
    text, even = record.text, count_even(record.text)
    edges = None
    if record.given_tokens and (starts := locate_tokens(record.tokens, text)) is not None:
        edges = {*starts, *(at + len(word) for at, word in zip(starts, record.tokens, strict=True))}
    for mark in record.marks:
        tokens.add(record.tokens, mark)
        tokens.fitting += mark.end <= len(record.tokens)
        # Past an emoji or a CRLF, even offsets in characters can be off by one.
        if mark.end < even or even == len(text):
            characters.add(text, mark)
            characters.fitting += any(
                fits_words(text, mark.start, end) and (edges is None or {mark.start, end} <= edges)
                for end in (mark.end, mark.end + 1)
            )


def _counts_tokens(first: Marked, characters: _Votes, tokens: _Votes) -> bool:
    if tokens.quotes.total() != characters.quotes.total():
        return tokens.quotes.total() > max(characters.quotes.total(), tokens.spans / 2)
    if tokens.fitting < 0.9 * tokens.spans:
        # Offsets that fit neither are reported as the unit that the record seems to have.
        return bool(first.given_tokens) and tokens.fitting > characters.fitting
    if first.given_tokens or characters.spans >= _MANY_VOTES:
        return first.is_joined or characters.fitting < 0.9 * characters.spans
    return characters.spans >= _FEWEST_VOTES and characters.fitting < characters.spans / 2


def _choose_ends(source: Source, first: Marked, votes: _Votes, in_tokens: bool) -> str:
    if first.usual_ends and not (votes.quotes or votes.proofs):
        return first.usual_ends
    if ends := votes.choose_ends(1 if in_tokens else _FEWEST_VOTES) or first.usual_ends:
        return ends
    if in_tokens or (len(votes.endings) >= _DOUBTFUL_ENDINGS and votes.favour_inclusive):
        start, end, *_ = first.marks[0]
        short, long = (
            " ".join(first.tokens[start:stop]) if in_tokens else first.text[start:stop]
            for stop in (end, end + 1)
        )
        raise source.error(
            first.line,
            f"this span is {excerpt(short)} with --ends {EXCLUSIVE}, and {excerpt(long)} with "
            f"--ends {INCLUSIVE}. The file does not show which it is. Give the one that is right.",
        )
    if votes.proofs[INCLUSIVE]:
        source.notice(
            first.line, f"files whose ends may be {INCLUSIVE}, read as {EXCLUSIVE} (see --ends)"
        )
    return EXCLUSIVE


def _squeeze(text: str) -> str:
    return "".join(text.split())


def _ends_a_letter_early(text: str, start: int, end: int) -> bool:
    return cuts_word(text, end) and fits_words(text, start, end + 1)


def _is_break(units: Sequence[str], at: int) -> bool:
    """Whether the text ends here, or has what follows names far more often than it ends them."""
    if at >= len(units):
        return True
    unit = units[at]
    if len(unit) == 1 and (unit in CHINESE_FUNCTION_WORDS or unit in _KOREAN_PARTICLES):
        return True
    is_word = not isinstance(units, str) and len(unit) > 1
    return (is_word and unit in STOP_WORDS) or not any(map(str.isalnum, unit))
