import json

import pytest

from spacy_crf_ner.errors import InputError

TEXT, TOKENS = "Ask Pat Jones today", ["Ask", "Pat", "Jones", "today"]
NAME = "Pat Jones"


def in_text(span, key="entities", text_key="text"):
    return {text_key: TEXT, key: [span]}


def in_tokens(span, key="entities", **more):
    return {"tokens": TOKENS, key: [span], **more}


RECORDS = {
    "Presidio": in_text(
        {"entity_type": "PER", "entity_value": NAME, "start_position": 4, "end_position": 13},
        "spans",
        "full_text",
    ),
    "DataTurks": in_text(
        {"label": ["PER"], "points": [{"start": 4, "end": 12, "text": NAME}]},
        "annotation",
        "content",
    ),
    "CMeEE": in_text({"start_idx": 4, "end_idx": 12, "type": "PER", "entity": NAME}),
    "CCKS": in_text({"start_pos": 4, "end_pos": 13, "label_type": "PER"}, text_key="originalText"),
    "Rasa's JSON": in_text({"start": 4, "end": 13, "entity": "PER", "value": "today"}),
    "a value": in_text({"start": 4, "end": 13, "label": "PER", "value": NAME}, "privacy_mask"),
    "a length": in_text({"offset": 4, "length": 9, "category": "PER"}),
    "a pair": in_text({"name": NAME, "type": "PER", "pos": [4, 13]}),
    "both kinds": in_text({"type": "PER", "tok_span": [1, 3], "char_span": [4, 13]}),
    "label first": in_text(["PER", 4, 13]),
    "id and quote": in_text(["T1", "PER", 4, 13, NAME]),
    "quote first": in_text([NAME, 4, 13, "PER"]),
    "quote third": in_text([4, 13, NAME, "PER"]),
    "a string": in_text("4 13 PER"),
    "by label": {"text": TEXT, "label": {"PER": [[4, 13]], "LOC": []}},
    "words by label": {"context": TEXT, "label": {"PER": ["1;2"]}, "tokens": TOKENS, "doc_key": 1},
    "SpERT": in_tokens({"type": "PER", "start": 1, "end": 3}, relations=[], orig_id=1),
    "OneIE": in_tokens(
        {"start": 1, "end": 3, "entity_type": "PER", "text": NAME}, "entity_mentions", sentence=TEXT
    ),
    "quoted tokens": in_tokens({"span": [1, 2], "entity_type": "PER", "text": ["Pat", "Jones"]}),
    "GLiNER": {"tokenized_text": TOKENS, "ner": [[1, 2, "PER"]]},
    "W2NER": {"sentence": TOKENS, "ner": [{"index": [1, 2], "type": "PER"}], "word": [[0], [1]]},
    "DyGIE": {"doc_key": "a", "sentences": [TOKENS], "ner": [[[1, 2, "PER"]]]},
    "DocRED": {
        "title": "Names",
        "sents": [TOKENS],
        "vertexSet": [[{"name": NAME, "sent_id": 0, "pos": [1, 3], "type": "PER"}]],
    },
    "BigBio": {
        "passages": [
            {"text": ["Ask"], "offsets": [[0, 3]]},
            {"text": ["Pat Jones today"], "offsets": [[4, 19]]},
        ],
        "entities": [{"type": "PER", "text": [NAME], "offsets": [[4, 13]]}],
    },
    "Binder": {
        "text": TEXT,
        "entity_types": ["PER"],
        "entity_start_chars": [4],
        "entity_end_chars": [13],
    },
    "Few-NERD": {"tokens": TOKENS, "ner_tags": ["O", "PER", "PER", "O"]},
}


@pytest.mark.parametrize("name", RECORDS)
def test_research_corpora(read, name):
    result = read(json.dumps([RECORDS[name]] * 2, indent=1), strict=True)
    assert (result.texts, result.entities) == ([TEXT] * 2, [(NAME, "PER")] * 2)
    assert not any(record.unknown or record.categories for record in result.records)


@pytest.mark.parametrize(("key", "first"), [("ner", 3), ("ners", 1)])
def test_offsets_through_a_document_or_within_each_sentence(read, key, first):
    rows = [[], [[first, first + 1, "PER"]]]
    result = read(json.dumps({"doc_key": "a", "sentences": [["Hi", "."], TOKENS], key: rows}))
    assert (result.texts, result.entities) == (["Hi .", TEXT], [(NAME, "PER")])


@pytest.mark.parametrize(
    "record",
    [
        in_tokens({"index": [1, 3], "type": "X"}),
        in_text({"offsets": [[4, 7], [14, 19]], "type": "X"}),
    ],
)
def test_discontinuous_spans_are_counted(read, record):
    result = read(json.dumps(record))
    assert (result.entities, result.noticed("discontinuous")) == ([], 1)
    assert result.records[0].unknown == ((4, 19),)


def test_a_span_without_a_label_is_reported(read):
    record = in_text({"label": [], "points": [{"start": 4, "end": 6, "text": "Pat"}]}, "annotation")
    assert read(json.dumps(record)).repaired("without a label") == [1]


def test_the_first_records_may_have_no_span(read):
    records = [{"tokens": ["Hi"], "ner": []}] * 60 + [{"tokens": TOKENS, "ner": [[1, 1, "PER"]]}]
    assert read(json.dumps(records)).entities == [("Pat", "PER")]


def test_spans_beside_tags_are_read_when_nested(read):
    record = in_tokens([1, 3, "PER"], tags=["O", "B-PER", "I-PER", "O"], orig_id=1)
    record["entities"].append([2, 3, "SURNAME"])
    assert len(read(json.dumps(record)).entities) == 1
    assert len(read(json.dumps(record), nested=True).entities) == 2


def test_a_post_s_tags_and_mentions_are_no_spans(read):
    extras = {"tags": [{"name": "x"}], "entities": {"urls": [], "hashtags": [{"text": "x"}]}}
    assert read(json.dumps({"text": TEXT, "label": "ask", **extras})).classes == [["ask"]]


def test_a_faulty_span_under_a_rare_key_gives_its_line(read):
    records = [in_text({"start": start, "end": 13, "type": "X"}, "mentions") for start in (4, None)]
    with pytest.raises(InputError, match=r"corpus:2: .*is not a span"):
        read("\n".join(map(json.dumps, records)))
