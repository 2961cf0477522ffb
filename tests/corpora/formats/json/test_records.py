import json

import pytest

from spacy_crf_ner.errors import InputError

TEXT = "Ask Pat Jones"
SPAN = {"start": 4, "end": 13}
RESULT = {"type": "labels", "value": {**SPAN, "text": "Pat Jones", "labels": ["PER"]}}
TOKENS = ["Ask", "Pat", "Jones"]
RECORDS = {
    "doccano": {"id": 1, "text": TEXT, "label": [[4, 13, "PER"]], "Comments": []},
    "doccano with data": {"data": TEXT, "labels": [[4, 13, "PER"]]},
    "doccano with relations": {
        "text": TEXT,
        "entities": [{"id": 0, "start_offset": 4, "end_offset": 13, "label": "PER"}],
    },
    "Prodigy": {
        "text": TEXT,
        "tokens": [{"text": "Ask", "start": 0, "end": 3}],
        "spans": [{**SPAN, "label": "PER"}],
        "answer": "accept",
    },
    "Label Studio": {
        "data": {"raw": f"{TEXT}!!"[1:], "body": TEXT},
        "annotations": [{"result": [RESULT]}],
    },
    "Label Studio, short": {"text": TEXT, "ner": [RESULT["value"]]},
    "spaCy": [TEXT, {"entities": [[4, 13, "PER"]]}],
    "Doc.to_json": {"text": TEXT, "ents": [{**SPAN, "label": "PER"}]},
    "CLUENER": {"text": TEXT, "label": {"PER": {"Pat Jones": [[4, 12]]}}},
    "Hugging Face": {"tokens": TOKENS, "pos_tags": [1, 2, 2], "ner_tags": ["O", "B-PER", "I-PER"]},
    "tokens under text": {"text": TOKENS, "labels": ["O", "B-PER", "L-PER"]},
    "tokens under sentence": {"sentence": TOKENS, "ner": ["O", "B-PER", "I-PER"]},
    "tags under any key": {"tokens": TOKENS, "text": TEXT, "slots": ["O", "B-PER", "I-PER"]},
    "tags beside POS": {"tokens": TOKENS, "tags": ["VB"] * 3, "labels": ["O", "B-PER", "I-PER"]},
    "a tag for each word": {"text": TEXT, "labels": "O B-PER I-PER"},
    "a tag for each character": {"text": TEXT, "labels": [*"OOOO", "B-PER", *["I-PER"] * 8]},
    "wrapped": {"classes": ["PER"], "annotations": [[TEXT, {"entities": [[4, 13, "PER"]]}]]},
}


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize("name", RECORDS)
@pytest.mark.parametrize("indent", ["lines", None, 2])
def test_tools(read, name, indent):
    records = [RECORDS[name]] * 2
    result = read(lines(*records) if indent == "lines" else json.dumps(records, indent=indent))
    assert (result.texts, result.entities) == ([TEXT] * 2, [("Pat Jones", "PER")] * 2)
    assert not result.summary.repairs
    assert not any(record.unknown or record.categories for record in result.records)


def test_rejected_and_cancelled_records_are_counted(read):
    cancelled = {"data": {"text": TEXT}, "annotations": [{"was_cancelled": True, "result": []}]}
    rejected = {**RECORDS["Prodigy"], "answer": "reject"}
    result = read(lines(RECORDS["Prodigy"], rejected, cancelled, {"data": {"text": TEXT}}))
    assert len(result.records) == 1
    assert [result.noticed(kind) for kind in ("rejected", "cancelled", "not annotated")] == [1] * 3


def test_ground_truth_wins_among_annotations(read):
    annotations = [{"ground_truth": True, "result": [RESULT]}, {"result": []}]
    result = read(lines({"data": {"text": TEXT}, "annotations": annotations}))
    assert (len(result.entities), result.noticed("several times")) == (1, 1)


def test_numbered_tags(read):
    content = lines({"tokens": TOKENS, "ner_tags": [0, 1, 2]})
    assert read(content, tag_names=["O", "B-PER", "I-PER"]).entities == [("Pat Jones", "PER")]
    with pytest.raises(InputError, match=r"corpus:1: tag number '1' .*--tag-names"):
        read(content)


@pytest.mark.parametrize(("start", "end"), [(3, 6), (2, 4)], ids=["UTF-16", "inclusive"])
def test_offsets_follow_the_quoted_text(read, start, end):
    span = {"start": start, "end": end, "text": "Pat", "label": "PER"}
    result = read(lines({"text": "😀 Pat, Pat", "spans": [span]}))
    assert (result.records[0].spans, result.repaired("quotes")) == (((2, 5, "PER"),), [1])


@pytest.mark.parametrize("shift", [0, 1], ids=["characters", "UTF-16"])
def test_offsets_after_an_emoji(read, shift):
    result = read(lines({"text": "😀 Pat left", "label": [[2 + shift, 5 + shift, "PER"]]}))
    assert (result.entities, len(result.summary.repairs)) == ([("Pat", "PER")], shift)


def test_an_inclusive_end_is_shown_by_the_word(read):
    span = {"start": 4, "end": 12, "word": "Pat Jones", "label": "PER"}
    assert read(lines({"text": TEXT, "entities": [span]})).entities == [("Pat Jones", "PER")]


def test_a_record_with_only_a_class_says_nothing_of_entities(read):
    both = {**RECORDS["Doc.to_json"], "intent": "ask"}
    records = read(lines(both, {"text": "Hi Bo", "intent": "greet"}, {"text": "Hm"})).records
    assert [record.marks_entities for record in records] == [True, False, True]
    assert [record.classes for record in records] == [["ask"], ["greet"], []]


def test_several_classes_make_the_others_absent(read):
    records = read(
        lines(*({"text": "x", "label": names} for names in (["a", "b"], ["a"], [])))
    ).records
    assert [dict(r.categories) for r in records] == [
        {"a": 1, "b": 1},
        {"a": 1, "b": 0},
        {"a": 0, "b": 0},
    ]
    assert not any(record.marks_entities for record in records)


def test_keys_can_be_named(read):
    content = lines({"s": TEXT, "m": [[4, 13, "PER"]]})
    assert read(content, columns={"text": "s", "spans": "m"}).entities == [("Pat Jones", "PER")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lines({"text": TEXT, "marks": "PER"}), "1: no labels .*--columns spans="),
        (lines(RECORDS["doccano"], {"label": []}), "2: no text .*--columns text="),
        (lines({"text": TEXT, "label": [[4, 99, "PER"]]}), "1: the span 4-99"),
        (lines({"text": TEXT, "label": [[4, 13]]}), "1: .* is not a span"),
        (lines({"text": TEXT, "label": "a", "m": [[4, 13, "PER"]]}), "1: .*'m' would be lost"),
        (lines({"text": TEXT, "labels": ["B-PER", "O"]}), "1: .*as many tags"),
        (lines({"tokens": TOKENS, "tags": ["O"]}), "1: .*as many tags"),
        (lines(RECORDS["doccano"]) + '{"text": oops}\n', "2: this is not valid JSON"),
        (json.dumps([RECORDS["doccano"]])[:-1], "1: .*never closes"),
        ('{"text": ' + "[" * 100_000, "1: .*nests too deeply"),
    ],
    ids=lambda value: value[:12],
)
def test_faults_name_their_place(read, content, message):
    with pytest.raises(InputError, match=f"corpus:{message}"):
        read(content)


def test_values_that_straddle_blocks(read):
    records = [{"text": "x" * size, "label": [[0, 1, "X"]], "ok": True} for size in range(1, 900)]
    result = read(json.dumps(records, indent=0))
    assert [len(text) for text in result.texts] == list(range(1, 900))
    assert result.records[-1].place.line == 2 + 898 * 11


@pytest.mark.parametrize("write", [list, " ".join])
def test_tags_whose_labels_have_spaces(read, write):
    content = lines({"text": TEXT, "labels": write(["O", "B-Full Name", "I-Full Name"])})
    assert read(content).entities == [("Pat Jones", "Full Name")]
