import re

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_crf_ner.errors import InputError
from spacy_crf_ner.streaming.patterns import DEFAULT_PATTERNS, LONGEST_MATCH, PatternScanner

PATTERNS = r"""\ba+\b a-\b\w a(?!bb) a(?=bb) a+?b (?i)AB|ABB ^a a$ (?m)^a+$ (?<=a)b+ a* ab\Z (a+)-\1
a\B (?x)ab#note a++b a(?:b|-){2,} a.*b (?s)a.*?b (?>ab|a)b (?<!a)b(?![ab])""".split()


def scan(pattern, chunks):
    scanner = PatternScanner("X", pattern)
    matches = [match for chunk in chunks for match in scanner.feed(chunk, final=False)]
    return matches + scanner.feed("", final=True)


@pytest.mark.parametrize("pattern", PATTERNS)
@settings(max_examples=50)
@given(st.lists(st.text("ab- \n", max_size=3), max_size=8))
def test_the_matches_of_the_whole_text(pattern, chunks):
    expected = [match.span() for match in regex.finditer(pattern, "".join(chunks)) if match[0]]
    assert [(match.start, match.end) for match in scan(pattern, chunks)] == expected


@pytest.mark.parametrize(
    "address", ["a@b.co", "ana.lima+x@mail.example.co.uk", "o'neil@example.org", "josé@münchen.de"]
)
@pytest.mark.parametrize("frame", ["{}.", "邮箱是{}。", "메일은 {}입니다", "'{}'", "|{}|", "<{}>"])
def test_addresses(address, frame):
    matches = scan(DEFAULT_PATTERNS["EMAIL"], " " * 300 + frame.format(address))
    assert [match.text for match in matches] == [address]


def test_a_mailbox_in_hangul():
    assert [m.text for m in scan(DEFAULT_PATTERNS["EMAIL"], "메일 홍길동@a.kr로")] == [
        "홍길동@a.kr"
    ]


def test_a_pattern_with_many_ways_to_match_is_not_tried_in_all_of_them():
    url = "https://x.org/" + "1" * 200
    assert [m.text for m in scan(r"https?://(?:[a-z]|\d|[.-9])+", [f"{url} and ", "so"])] == [url]


def test_the_flags_of_a_compiled_pattern_hold():
    assert [match.text for match in scan(re.compile(r"id\w+", re.I | re.A), "ID7é")] == ["ID7"]


def test_bad_and_endless_patterns():
    with pytest.raises(InputError, match="pattern for X is not valid"):
        scan("(", "")
    with pytest.raises(InputError, match="lookbehind"):
        scan(r"a\Kb", "")
    with pytest.raises(InputError, match="still undecided"):
        scan("a+b", ["a" * (LONGEST_MATCH + 1)])
