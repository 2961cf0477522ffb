import json
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_crf_ner.nesting import outermost

TEXT = "the Bank of China branch"
BANK, CHINA = (4, 17, "ORG"), (12, 17, "LOC")


def doccano(*spans, text=TEXT):
    return json.dumps({"text": text, "label": spans})


def count(result, words):
    return sum(tally.count for kind, tally in result.summary.repairs.items() if words in kind)


def test_nested_spans_come_outer_first(read):
    whole, twin = (4, 24, "ORG"), (12, 17, "GPE")
    result = read(doccano(CHINA, BANK, twin, whole), nested=True, strict=True)
    assert result.records[0].spans == (whole, BANK, twin, CHINA)
    assert result.records[0].nested


def test_without_the_option_inner_spans_are_counted(read):
    result = read(doccano(CHINA, BANK))
    assert (result.records[0].spans, result.records[0].nested) == ((BANK,), False)
    assert count(result, "--nested") == 1


@pytest.mark.parametrize("nested", [False, True])
def test_crossing_and_repeated_spans_are_reported_apart(read, nested):
    result = read(doccano(BANK, BANK, (12, 24, "FAC")), nested=nested)
    assert (result.records[0].spans, result.records[0].unknown) == ((BANK,), ((17, 24),))
    assert [count(result, words) for words in ("crosses", "twice", "--nested")] == [1, 1, 0]


@settings(deadline=None)
@given(st.lists(st.tuples(st.integers(0, 9), st.integers(1, 5), st.sampled_from("AB"))))
def test_every_span_is_kept_or_counted_and_none_cross(read, drawn):
    spans = [(start, start + size, label) for start, size, label in drawn]
    options = {"offsets": "characters", "ends": "exclusive"}
    content = doccano(*spans, text="x" * 15)
    nested, flat = read(content, nested=True, **options), read(content, **options)
    kept = nested.records[0].spans
    assert not any(a.start < b.start < a.end < b.end for a, b in combinations(kept, 2))
    assert [span[:2] for span in flat.records[0].spans] == [span[:2] for span in outermost(kept)]
    for result in (nested, flat):
        assert len(result.entities) + count(result, "span") == len(spans)
