"""How a file's offsets count its text.

Tools that run in a browser count an emoji as two UTF-16 units, and some count CRLF as one
character. No file says so, so each count is judged by the spans that it gives.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, permutations
from typing import NamedTuple

from spacy_crf_ner.corpora.options import OFFSET_COUNTS
from spacy_crf_ner.corpora.source import Source, excerpt
from spacy_crf_ner.text.languages import CHINESE_FUNCTION_WORDS, EUROPEAN_LETTERS, HANGUL_SYLLABLES

CHARACTERS, _UTF16, _CRLF, _BOTH = OFFSET_COUNTS
_FAULTS = {
    _UTF16: "count an emoji twice",
    _CRLF: "count CRLF once",
    _BOTH: "count an emoji twice and CRLF once",
}
_UNEVEN = re.compile("[\U00010000-\U0010ffff]|\r\n")
_WITHIN_WORD = re.compile(f"[0-9{EUROPEAN_LETTERS}]{{2}}")
_WITHIN_HANGUL = re.compile(f"[{HANGUL_SYLLABLES}]{{2}}")
# Names hardly start or end with these.
_ODD_EDGE = re.compile(f"[,.!?;:，。！？；：、…\U0001f000-\U0001faff{CHINESE_FUNCTION_WORDS}]")
_DISPUTES_SAMPLED = 1000
_MENTIONS_KEPT = 100_000
_MAJORITY = 3


class Mark(NamedTuple):
    """A span as its file gives it, with the text that it quotes, if any.

    Where `is_exact`, the end is known to be exclusive. A mark that `is_broken` stands for a
    discontinuous span, from the start of its first piece to the end of its last.
    """

    start: int
    end: int
    label: str
    quoted: str | None = None
    is_exact: bool = False
    is_broken: bool = False


class _Flaws(NamedTuple):
    """What speaks against a reading, the weightiest first."""

    impossible: int
    cut_words: int
    oddness: int


Reading = tuple[Mark, ...]


def is_quoted_at(text: str, start: int, end: int, quoted: str) -> bool:
    """Label Studio writes a line break within the quoted text as a backslash and an `n`."""
    words = text[start:end].split()
    return words in (quoted.split(), quoted.replace("\\n", " ").split())


def cuts_word(text: str, at: int) -> bool:
    return at > 0 and bool(_WITHIN_WORD.match(text, at - 1))


def fits_words(text: str, start: int, end: int) -> bool:
    """Whether a span lies in the text, and no edge is a space or cuts a word."""
    return (
        0 <= start < end <= len(text)
        and not (text[start].isspace() or text[end - 1].isspace())
        and not (cuts_word(text, start) or cuts_word(text, end))
    )


def count_even(text: str) -> int:
    """How many characters at the text's start every tool counts alike."""
    return match.start() if (match := _UNEVEN.search(text)) else len(text)


class Offsets:
    """Recounts a file's offsets in characters.

    `marked` gives every text of the file with its marks. It is only called once the counts
    disagree about a record.
    """

    def __init__(self, marked: Callable[[], Iterator[tuple[str, Reading]]]) -> None:
        self._marked = marked

    def recount(self, source: Source, line: int, text: str, marks: Reading) -> Reading:
        readings = _read_in_each_count(text, marks)
        if not readings:
            return marks
        if source.options.offsets in readings:
            return readings[source.options.offsets]
        count = self._choose(source, line, text, readings)
        if readings[count] != marks:
            fault = f"record whose offsets {_FAULTS[count]}"
            if any(mark.quoted for mark in marks):
                fault += " and miss the text it quotes"
            source.repair(line, fault, "counted in characters")
        return readings[count]

    def _choose(self, source: Source, line: int, text: str, readings: dict[str, Reading]) -> str:
        """The file's count, unless it cannot be this record's: exports get joined end to end."""
        mentions, refuted = self._evidence
        flaws = {count: _find_flaws(text, marks, mentions) for count, marks in readings.items()}
        fewest = min(each[:2] for each in flaws.values())
        counts = [count for count in readings if flaws[count][:2] == fewest]
        counts = [count for count in counts if count not in refuted] or counts
        first, *rivals = sorted(counts, key=flaws.__getitem__)
        # A quote settles where its span lies, and a span outside the text is reported later.
        if flaws[first].impossible or all(mark.quoted for mark in readings[first]):
            return first
        for rival in (count for count in rivals if flaws[count] == flaws[first]):
            for marks in zip(readings[first], readings[rival], strict=True):
                one, other = (text[mark.start : mark.end].strip() for mark in marks)
                if one != other:
                    raise source.error(
                        line,
                        f"this span is {excerpt(one)} with --offsets {first}, and {excerpt(other)} "
                        f"with --offsets {rival}. Tools differ in how they count an emoji or CRLF, "
                        "and this file does not show which it is. Give the one that is right.",
                    )
        return first

    @cached_property
    def _evidence(self) -> tuple[set[str], set[str]]:
        """The mentions on which all counts agree, and the counts that the file refutes."""
        mentions: set[str] = set()
        disputes = []
        for text, marks in self._marked():
            if readings := _read_in_each_count(text, marks):
                disputes.append((text, readings))
            elif len(mentions) < _MENTIONS_KEPT:
                mentions.update(text[mark.start : mark.end] for mark in marks)
            if len(disputes) == _DISPUTES_SAMPLED:
                break
        wins: Counter[tuple[str, str]] = Counter()
        for text, readings in disputes:
            flaws = {count: _find_flaws(text, marks, mentions) for count, marks in readings.items()}
            wins.update((a, b) for a, b in permutations(flaws, 2) if flaws[a] < flaws[b])
        return mentions, {b for (a, b), won in wins.items() if won > _MAJORITY * wins[b, a]}


def _read_in_each_count(text: str, marks: Reading) -> dict[str, Reading]:
    """The marks in characters under each count, or nothing if the counts agree."""
    if not marks or not _UNEVEN.search(text, 0, max(mark.end for mark in marks) + 1):
        return {}
    readings = {count: _convert(text, marks, count) for count in OFFSET_COUNTS}
    return readings if len(set(readings.values())) > 1 else {}


def _convert(text: str, marks: Reading, count: str) -> Reading:
    widths = [1] * len(text)
    for match in _UNEVEN.finditer(text):
        if match[0] == "\r\n":
            widths[match.start()] -= count in (_CRLF, _BOTH)
        else:
            widths[match.start()] += count in (_UTF16, _BOTH)
    offsets = list(accumulate(widths, initial=0))

    def index(offset: int) -> int:
        return bisect_left(offsets, offset) + max(0, offset - offsets[-1] - 1)

    return tuple(mark._replace(start=index(mark.start), end=index(mark.end)) for mark in marks)


def _find_flaws(text: str, marks: Sequence[Mark], mentions: set[str]) -> _Flaws:
    impossible = cut_words = oddness = 0
    for start, end, _, quoted, *_ in marks:
        if not start < end <= len(text) or (quoted and not is_quoted_at(text, start, end, quoted)):
            impossible += 1
            continue
        cut_words += cuts_word(text, start) + cuts_word(text, end)
        for edge in (text[start], text[end - 1]):
            oddness += 2 * edge.isspace() + bool(_ODD_EDGE.match(edge))
        # A Korean name ends before its particle, inside a word, but it seldom starts inside one.
        oddness += start > 0 and bool(_WITHIN_HANGUL.match(text, start - 1))
        oddness += "\n" in text[start:end]
        oddness -= 2 * (text[start:end] in mentions)
    return _Flaws(impossible, cut_words, oddness)
