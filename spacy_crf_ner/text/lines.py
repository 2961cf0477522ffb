"""Decides whether a line break or a tab is only a space, or parts two items of a list or table.

The rules read an outline: the text before the gap, and the first few words after it.
"""

import re

from spacy_crf_ner.text.outline import (
    BLANK,
    BOUNDARY,
    CASELESS,
    CLOSER,
    DASH,
    DELIMITER,
    EMOJI,
    HANGUL,
    HIDDEN,
    LETTER,
    LOWER,
    MARK,
    PUNCTUATION,
    UNSPACED,
    UPPER,
    WIDE,
    WIDE_CLOSER,
    WIDE_PUNCTUATION,
    WIDE_STOP,
)

LOOKBEHIND = 256
LONGEST_GAP = 256
_LOOKAHEAD = 64
_NARROWEST_COLUMN, _LONGEST_WRAPPED_LINE = 40, 160

_GAP = re.compile(r"(?:[\t\n]|   )[ \t\n]*")
# What the rules may see after a gap: four words, or a clause where no spaces are written.
_NEXT_WORDS = re.compile(
    rf"(?:[^{BLANK}{BOUNDARY}{WIDE}]++(?:[ \t]++|\n[ \t]*+(?!\n))){{0,3}}+"
    rf"(?:[^{BLANK}{BOUNDARY}{WIDE}]*+{UNSPACED}){{0,20}}+[^{BLANK}{BOUNDARY}{WIDE}]*+.",
    re.DOTALL,
)
_PARTICLES = "of|and|the|for|de|del|della|der|den|des|di|du|da|dos|la|le|van|von|al|el|bin|y"
_PLAIN = rf"(?<![^{BLANK}])[{LOWER}][{LOWER}{MARK}']*(?=[,.;:!?]?(?![^{BLANK}]))"
_PLAIN_WORD = re.compile(rf"(?!(?:{_PARTICLES})\b){_PLAIN}")
# Possessive, or a run of capitals could be cut into words in exponentially many ways.
_CAPITALISED = rf"[{UPPER}][{LETTER}'.-]*+"
_LAST_CAPITALISED = re.compile(rf"(?<![^{BLANK}(\"])(?:{_CAPITALISED}[{BLANK}]*)+\Z")
_FIRST_CAPITALISED = re.compile(rf"(?:[{UPPER}](?:\.(?= )|[{LETTER}'-]*+)[{BLANK}]*+)*")
_ENDS_SENTENCE = re.compile(rf"[.!?:{WIDE_STOP}][\"')\]{CLOSER}{WIDE_CLOSER}]*\Z")
_CLAUSE_MARK = re.compile(rf"[{WIDE_STOP}]|[,.!?](?![^{BLANK}{WIDE}])|{WIDE_PUNCTUATION}")
_TIMESTAMP = r"\d{4}[-/]\d\d[-/]\d\d|\d\d?:\d\d:\d\d|[A-Z][a-z]{2} +\d\d? \d\d:\d\d"
_LEVEL = r"(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|CRITICAL)\b"
_RECORD = re.compile(rf"\[?(?:{_TIMESTAMP}|{_LEVEL})|#+ |[{DELIMITER}{{<]")
_ITEM = re.compile(
    rf"[-*+>{DASH}{PUNCTUATION}{EMOJI}] |\(?(?:\d{{1,3}}|[a-z])[.)] |[\[{{]"
    rf"|[{UPPER}{HANGUL}][{LETTER}-]*(?: [{LETTER}]+)?:(?![^{BLANK}])"
)
_ENTRY = re.compile(rf"{_CAPITALISED}(?: {_CAPITALISED})+(?:,| [-({DASH}])")
_WIDE_CHARACTER = re.compile(f"[{WIDE}{HANGUL}]")
_HAS_WIDE = re.compile(f"[{WIDE}]")
_CASELESS_LETTER = re.compile(f"[{UNSPACED}{HANGUL}{CASELESS}]")
_JOINS_WITHOUT_SPACE = re.compile(rf"(?s).?[{WIDE}].?|[{LETTER}]-[{LETTER}]")


def mark_gaps(outline: str, start: int, *, newline_ends_sentence: bool) -> tuple[str, int]:
    """The outline with each gap after `start` decided, and how far that could be done."""
    parts, done = [outline[:start]], start
    end = len(outline.rstrip(" "))
    has_gaps = any(outline.find(each, start) >= 0 for each in ("\n", "\t", "   "))
    for gap in _GAP.finditer(outline, start) if has_gaps else ():
        first = done + len(outline[done : gap.start()].rstrip(" "))
        mark = _decide(outline, first, gap.end(), newline_ends_sentence)
        if mark is None:
            end = first
            break
        parts += outline[done:first], mark * (gap.end() - first)
        done = gap.end()
    return "".join([*parts, outline[done:]]), max(end, done)


def mark_paragraphs(outline: str) -> str:
    """The outline with each gap decided as in prose, where only a blank line is a boundary."""

    def mark(gap: re.Match[str]) -> str:
        breaks, sides = gap[0].count("\n"), outline[gap.start() - 1 : gap.end() + 1]
        is_wrapping = breaks and _HAS_WIDE.search(sides)
        return (BOUNDARY if breaks > 1 else HIDDEN if is_wrapping else " ") * len(gap[0])

    return _GAP.sub(mark, outline)


def _decide(outline: str, start: int, end: int, newline_ends_sentence: bool) -> str | None:
    """What the gap becomes, or None until there is more text."""
    breaks = outline.count("\n", start, end)
    if breaks >= (1 if newline_ends_sentence else 2) or end - start > LONGEST_GAP:
        return BOUNDARY
    before = outline[max(0, start - LOOKBEHIND) : start].rpartition(BOUNDARY)[2].replace(HIDDEN, "")
    line = before.rpartition("\n")[2]
    if breaks and _ENDS_SENTENCE.search(line[-4:]) and not _is_wrapped(line, next_word=12):
        return BOUNDARY
    ahead = outline[end : end + _LOOKAHEAD]
    if breaks and ahead and line[-1:] in f".!?{WIDE_STOP}":
        after = ahead[0]  # Whether the sentence ends here is for its own rule to say.
    elif (words := _NEXT_WORDS.match(ahead)) and words.end() < len(ahead):
        after = words[0]
    elif len(ahead) == _LOOKAHEAD or BOUNDARY in ahead:
        after = ahead
    else:
        return None
    after = after.partition(BOUNDARY)[0].replace(HIDDEN, "").lstrip(BLANK)
    if not (
        line.strip(BLANK) and after and _goes_on(before, line, after, is_line_break=breaks > 0)
    ):
        return BOUNDARY
    return HIDDEN if breaks and _JOINS_WITHOUT_SPACE.fullmatch(_seam(line, after)) else " "


def _seam(line: str, after: str) -> str:
    return line[-2 if line[-1] == "-" else -1 :] + after[0]


def _goes_on(before: str, line: str, after: str, *, is_line_break: bool) -> bool:
    following = after.partition("\n")[0]
    if is_line_break and (_RECORD.match(line.lstrip()) or _RECORD.match(after)):
        return False
    if _ITEM.match(after) or (_ENTRY.match(after) and _ENTRY.match(line.lstrip("-*+ "))):
        return False
    next_word = 2 if after[0] in WIDE else _width(after.split()[0])
    if is_line_break and _is_wrapped(line, next_word=next_word):
        return not _is_short_item(after) or _is_one_name(before, after, most=2)
    earlier = before[: -len(line) - 1].rpartition("\n")[2]
    is_in_paragraph = _is_prose(following) or _is_wrapped(earlier, next_word=12)
    if is_line_break and is_in_paragraph and _is_full(line, next_word):
        return True
    if _CASELESS_LETTER.match(after):
        return _is_prose(following) and _is_unfinished_clause(line)
    return _is_mid_sentence(before, line, after)


def _is_unfinished_clause(line: str) -> bool:
    """In a script without capitals: whether the line's last clause is longer than a name."""
    clause = _CLAUSE_MARK.split(line)[-1]
    return len(clause.split()) >= 3 or clause.count(UNSPACED) >= 5


def _is_mid_sentence(before: str, line: str, after: str) -> bool:
    """After a short line: whether at most one name stands between two parts of a sentence."""
    trailing, leading, rest = _capitals_around(before, after)
    following = after.partition("\n")[0]
    is_sentence = len(after.split()) >= 4 or bool(_CLAUSE_MARK.search(after))
    continues = bool(_PLAIN_WORD.match(rest)) or rest.startswith((".", ",", "!", "?"))
    if not leading:
        return continues and _is_prose(following) and is_sentence
    if not trailing:
        return continues and is_sentence and bool(_PLAIN_WORD.search(line))
    if _PLAIN_WORD.search(line):
        return trailing + leading <= (3 if continues else 2)
    if leading > 1 or not (continues and is_sentence):
        return False
    if trailing == 1 and _PLAIN_WORD.fullmatch("".join(before.split()[-2:-1])):
        return True
    return trailing <= 2 and before == line and bool(_PLAIN_WORD.search(following))


def _capitals_around(before: str, after: str) -> tuple[int, int, str]:
    """The capitalised words in a row on each side, and what follows them."""
    last, first = _LAST_CAPITALISED.search(before[-_LOOKAHEAD:]), _FIRST_CAPITALISED.match(after)
    assert first is not None
    return len(last[0].split()) if last else 0, len(first[0].split()), after[first.end() :]


def _is_one_name(before: str, after: str, *, most: int) -> bool:
    trailing, leading, _ = _capitals_around(before, after)
    return trailing > 0 and trailing + leading <= most


def _is_short_item(after: str) -> bool:
    """Whether the next line is only a few capitalised words, as in a signature."""
    following = after.partition("\n")[0].rstrip()
    return len(following.split()) < 4 and bool(_FIRST_CAPITALISED.fullmatch(following))


def _is_wrapped(line: str, *, next_word: int) -> bool:
    return _is_full(line, next_word) and _is_prose(line)


def _is_full(line: str, next_word: int) -> bool:
    """Whether the next word would not have fitted, in some usual width of column."""
    return len(line) <= _LONGEST_WRAPPED_LINE and _width(line) + next_word >= _NARROWEST_COLUMN


def _is_prose(line: str) -> bool:
    if _PLAIN_WORD.search(line) or line.count(", ") >= 2 or len(line.split()) >= 7:
        return True
    caseless = len(_CASELESS_LETTER.findall(line))
    return caseless > 0 and (
        caseless >= 18 or len(line.split()) >= 4 or bool(_CLAUSE_MARK.search(line))
    )


def _width(text: str) -> int:
    return len(text) + len(_WIDE_CHARACTER.findall(text))
