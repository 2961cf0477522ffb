import json

import pytest

from spacy_crf_ner.errors import InputError

TEXT = "a rust developer here"


def doccano(*spans, text=TEXT):
    return json.dumps({"text": text, "label": spans})


def test_the_longest_of_overlapping_spans_is_kept(read):
    content = doccano([2, 6, "SKILL"], [2, 16, "JOB"], [2, 16, "ROLE"])
    result = read(content)
    assert result.entities == [("rust developer", "JOB")]
    assert [tally.count for tally in result.summary.repairs.values()] == [2]
    with pytest.raises(InputError, match=r"corpus:1: span that overlaps"):
        read(content, strict=True)


def test_what_sticks_out_of_a_dropped_span_is_unknown(read):
    [record] = read(doccano([0, 6, "A"], [2, 16, "B"])).records
    assert (record.spans, record.unknown) == (((2, 16, "B"),), ((0, 2),))


def test_edge_spaces_are_trimmed_and_reported(read):
    result = read(doccano([1, 7, "SKILL"], [16, 17, "GAP"]))
    assert result.entities == [("rust", "SKILL")]
    assert result.repaired("whitespace at an edge") == result.repaired("without text") == [1]


def test_labels_are_dropped_before_overlaps_are_resolved(read):
    result = read(doccano([2, 6, "SKILL"], [2, 16, "JOB"]), labels={"SKILL": "LANGUAGE", "X": "Y"})
    assert (result.entities, result.noticed("--labels")) == ([("rust", "LANGUAGE")], 1)
    assert "not in the corpus: X" in str(result.summary)


def test_labels_that_match_nothing_are_refused(read):
    with pytest.raises(InputError, match="which are SKILL"):
        read(doccano([2, 6, "SKILL"]), labels={"skill": "X"})


def test_labels_choose_classes(read):
    result = read("a\tone text\nb\ttwo texts\nc\tthree texts\n", labels={"a": "x", "b": "x"})
    assert (result.classes, result.noticed("--labels")) == ([["x"], ["x"]], 1)


def test_partial_makes_unmarked_text_unknown(read):
    result = read(doccano([2, 6, "SKILL"]) + doccano(), partial=True)
    assert [record.unknown for record in result.records] == [((0, len(TEXT)),)] * 2
    assert result.summary.without_spans == 1


def test_half_an_emoji_is_replaced(read):
    result = read(doccano([2, 5, "PER"], text="\ud83d Pat"))
    assert (result.texts, result.repaired("surrogate")) == (["\ufffd Pat"], [1])
