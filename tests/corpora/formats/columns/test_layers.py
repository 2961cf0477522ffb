import json

import pytest

ROWS = [
    ("The", "O", "O"),
    ("Bank", "B-ORG", "O"),
    ("of", "I-ORG", "O"),
    ("China", "I-ORG", "B-LOC"),
    ("has", "O", "O"),
    ("shut", "O", "O"),
]
BOTH = [("Bank of China", "ORG"), ("China", "LOC")]


def table(rows, separator="\t"):
    return "".join(separator.join(row) + "\n" for row in rows) + "\n"


@pytest.mark.parametrize("separator", ["\t", " ", ","])
@pytest.mark.parametrize("ragged", [False, True])
def test_further_columns_are_layers(read, separator, ragged):
    rows = [row[:2] if ragged and row[2] == "O" else row for row in ROWS]
    assert read(table(rows, separator), nested=True, strict=True).entities == BOTH
    flat = read(table(rows, separator), strict=True)
    assert (flat.entities, flat.noticed("--nested")) == (BOTH[:1], 1)


def test_a_layer_that_is_empty_at_the_start_of_the_file(read):
    content = table([(*row[:2], "O") for row in ROWS]) * 1000 + table(ROWS)
    assert read(content, nested=True).entities[-2:] == BOTH


def test_parts_of_speech_and_chunks_are_no_layers(read):
    content = "Pat NNP B-NP B-PER\nleft VBD B-VP O\nRome NNP B-NP B-LOC\n. . O O\n"
    assert read(content, nested=True).entities == [("Pat", "PER"), ("Rome", "LOC")]
    assert not read(content).noticed("--nested")


def test_a_token_that_ends_like_a_tag_is_no_layer(read):
    content = "Take O\nthe O\nvitamin B-12 B-DRUG\nevery O\nday O\nnow O\n"
    assert read(content, nested=True).entities == [("vitamin B-12", "DRUG")]


def test_tags_that_share_a_cell(read):
    rows = [(word, f"{outer}|{inner}".removesuffix("|O")) for word, outer, inner in ROWS]
    assert read(table(rows), nested=True, strict=True).entities == BOTH
    assert read(table(rows)).entities == BOTH[:1]


@pytest.mark.parametrize("names", [[], ["O", "B-ORG", "I-ORG", "B-LOC"]])
def test_lists_of_tags_in_json(read, names):
    tokens, *layers = zip(*ROWS, strict=True)
    outer, inner = ([names.index(tag) if names else tag for tag in tags] for tags in layers)
    record = {"tokens": tokens, "ner_tags": outer, "fine_tags": outer, "nested_ner_tags": inner}
    assert read(json.dumps(record), nested=True, strict=True, tag_names=names).entities == BOTH
    assert read(json.dumps(record), tag_names=names).noticed("--nested") == 1
