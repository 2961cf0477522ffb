"""A cautious rule for sentence ends. A missed end costs little; a false one can cut a name."""

from collections.abc import Sequence

LOOKBACK = 8
LONGEST_GAP = 256

_FULL_WIDTH_STOPS = "。！？｡"
_STOPS = ".!?" + _FULL_WIDTH_STOPS
_CLOSERS = "\"')]}’”»」』）》】"
SENTENCE_FINAL = frozenset(_STOPS + _CLOSERS)

# Those without a vowel ("Sgt", "Blvd") need no entry, nor those that keep their full stop as
# part of the token ("Mr.", "Inc.").
_ABBREVIATIONS = frozenset(
    "adm amb approx assn assoc atty ave brig capt co col corp dept est fig fr gen geo gov hon inc "
    "insp inst intl lieut maj messrs mme natl no penn pres prof rep rev sec sen sra ste supt univ "
    "vol vs".split()
)


def gap_ends_sentence(gap: str, newline_ends_sentence: bool) -> bool:
    """Whether whitespace ends a sentence. More whitespace never changes a yes."""
    if len(gap) > LONGEST_GAP or "\u2029" in gap:
        return True
    line_breaks = len(f"{gap}.".splitlines()) - 1
    return line_breaks >= (1 if newline_ends_sentence else 2)


def starts_sentence(texts: Sequence[str], spaced: Sequence[bool]) -> bool:
    """Whether punctuation ends a sentence before the last word. Sees `LOOKBACK` words back."""
    word = texts[-1]
    stop = len(texts) - 2
    earliest = max(0, len(texts) - 1 - LOOKBACK)
    while stop > earliest and texts[stop] in _CLOSERS:
        stop -= 1
    mark = texts[stop]
    if mark.strip(_STOPS) or word[0] in _STOPS:
        return False
    if word in _CLOSERS and not (spaced[-1] and word in "\"'"):
        return False
    if mark[-1] in _FULL_WIDTH_STOPS:
        return True
    if not spaced[-1] or word[0] in ",;:":
        return False
    if mark != ".":
        return not word[0].islower()
    return stop > earliest and not _may_be_abbreviated(texts[stop - 1], word)


def _may_be_abbreviated(before_stop: str, after_stop: str) -> bool:
    if before_stop.isdigit():  # A date as in "2016. 3. 1." or "3. Oktober", but not a year.
        return len(before_stop) <= 2 or after_stop[0].isdigit()
    if len(before_stop) == 1:  # An initial, or any Latin letter among character tokens.
        return before_stop.lower() != before_stop.upper()
    lower = before_stop.lower()
    has_no_vowel = before_stop.istitle() and lower.isascii() and set(lower).isdisjoint("aeiouy")
    return has_no_vowel or lower in _ABBREVIATIONS or "." in lower
