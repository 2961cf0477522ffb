"""Nested entities, from the joining of layers to each way in which users get them."""

import json
import random
from itertools import combinations

import numpy as np
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc, DocBin, Span
from spacy.training import Example

from spacy_crf_ner import EntityStream, find_entities, redact
from spacy_crf_ner.errors import InputError
from spacy_crf_ner.export.relabelling import relabel
from spacy_crf_ner.pipeline.ner.decoder import Found
from spacy_crf_ner.pipeline.ner.layers import join_layers

TEXT = "We asked the Friends of Bank of China about Orwell."
EXPECTED = [
    ("Friends of Bank of China", "ORG"),
    ("Bank of China", "ORG"),
    ("China", "LOC"),
    ("Orwell", "AUTHOR"),
    ("Orwell", "PER"),
]


def named(spans):
    return [(span.text, span.label_) for span in spans]


def grouped(doc):
    return named(doc.spans["sc"])


def rows(doc):
    return [
        (s.start_char, s.end_char, s.label_, pytest.approx(s._.confidence, abs=1e-4))
        for s in doc.spans["sc"]
    ]


def as_rows(entities):
    return [(each.start, each.end, each.label, each.confidence) for each in entities]


@pytest.fixture(scope="module")
def nlp(nested_path):
    return spacy.load(nested_path)


@st.composite
def layer(draw):
    edges = sorted(draw(st.lists(st.integers(0, 8), max_size=6)))
    pairs = [pair for pair in zip(edges[::2], edges[1::2], strict=False) if pair[0] < pair[1]]
    return [(*pair, draw(st.integers(0, 1))) for pair in pairs]


def cross(a, b):
    return a[0] < b[0] < a[1] < b[1] or b[0] < a[0] < b[1] < a[1]


@given(st.lists(layer(), min_size=2, max_size=4))
def test_joined_layers_lose_only_what_crosses_a_layer_further_out(layers):
    parts = [
        Found(np.array(own, np.int64).reshape(-1, 3), np.full(len(own), 0.5)) for own in layers
    ]
    kept = [
        span
        for depth, own in enumerate(layers)
        for span in own
        if not any(cross(span, other) for outer in layers[:depth] for other in outer)
    ]
    found = join_layers(parts)
    spans = list(map(tuple, found.spans.tolist()))
    assert spans == sorted(dict.fromkeys(kept), key=lambda span: (span[0], -span[1]))
    assert found.confidences.tolist() == [1 - 0.5 ** kept.count(span) for span in spans]


def test_all_spans_are_in_the_group_and_the_outermost_are_entities(nlp):
    doc = nlp(TEXT)
    assert named(doc.spans["sc"]) == EXPECTED
    assert named(doc.ents) == [EXPECTED[0], EXPECTED[3]]
    assert len({span._.confidence for span in doc.spans["sc"]}) == len(EXPECTED)
    assert rows(Doc(nlp.vocab).from_bytes(doc.to_bytes())) == rows(doc)
    assert grouped(nlp(doc)) == EXPECTED
    assert list(nlp("").spans["sc"]) == []


@pytest.mark.parametrize("lookahead", [None, 8])
@pytest.mark.parametrize("seed", range(3))
def test_a_stream_gives_the_same_spans_however_the_text_is_cut(nested_path, lookahead, seed):
    nlp = spacy.load(nested_path, config={"components.crf_ner.lookahead": lookahead})
    generator = random.Random(seed)
    words = [*TEXT[:-1].split(), "Bank of", "Friends of", "Peru"]
    text = " ".join(generator.choices(words, k=600))
    stream, found, at = EntityStream(nlp), [], 0
    while at < len(text):
        settled, size = stream.settled, generator.randint(1, 40)
        new = stream.feed(text[at : at + size])
        assert all(entity.start >= settled for entity in new)
        found, at = found + new, at + size
    assert len(found) > 50
    expected = rows(nlp(text))
    assert as_rows(found + stream.close()) == expected
    assert as_rows(next(find_entities(nlp, [text]))) == expected
    assert not any(cross(a, b) for a, b in combinations(expected, 2))


def test_redaction_masks_a_label_at_any_depth(nlp):
    masked = "".join(redact(nlp, TEXT, labels=["LOC", "PER"]))
    assert masked == "We asked the Friends of Bank of [LOC] about [PER]."
    assert "".join(redact(nlp, TEXT, labels=["ORG"])) == "We asked the [ORG] about Orwell."


def test_a_rulers_entity_is_in_the_group_and_holds_none(nested_path):
    nlp = spacy.load(nested_path)
    nlp.add_pipe("entity_ruler", first=True).add_patterns([{"label": "X", "pattern": "Orwell"}])
    assert grouped(nlp(TEXT)) == [*EXPECTED[:3], ("Orwell", "X")]
    assert [(e.text, e.label) for e in next(find_entities(nlp, [TEXT]))] == grouped(nlp(TEXT))


def test_dropping_an_outer_label_uncovers_the_inner_and_merging_joins_twins(nested_path):
    nlp = spacy.load(nested_path)
    relabel(nlp, {"LOC": "LOC", "AUTHOR": "PER", "PER": "PER"})
    doc = nlp(TEXT)
    assert named(doc.ents) == named(doc.spans["sc"]) == [("China", "LOC"), ("Orwell", "PER")]


def test_a_new_label_changes_no_layer(nested_path):
    nlp = spacy.load(nested_path)
    nlp.get_pipe("crf_ner").add_label("NEW")
    assert grouped(nlp(TEXT)) == EXPECTED


def test_the_commands_give_every_span(run_command, nested_path, nested_corpus, tmp_path):
    tagged = run_command("tag", nested_path, "--workers", 1, stdin=TEXT).stdout.splitlines()
    assert [(each["text"], each["label"]) for each in map(json.loads, tagged)] == EXPECTED
    scores = tmp_path / "scores.json"
    shown = run_command("evaluate", nested_path, nested_corpus, "--nested", "-o", scores).stdout
    assert "recall of the 240 spans inside another" in shown
    values = json.loads(scores.read_text())
    assert values["spans_sc_f"] > 0.95
    assert values["ents_inner_r"] > 0.95
    assert "--nested" in run_command("evaluate", nested_path, nested_corpus).stdout


def test_a_corpus_made_for_spancat_trains_in_a_plain_loop():
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("en")
    nlp.add_pipe("crf_ner", config={"model": {"layers": 2, "tok2vec": {"width": 16}}})
    gold = nlp.make_doc("The Bank of China is big.")
    gold.spans["sc"] = [Span(gold, 1, 4, "ORG"), Span(gold, 3, 4, "LOC")]
    [gold] = DocBin().from_bytes(DocBin(docs=[gold]).to_bytes()).get_docs(nlp.vocab)
    examples = [Example(nlp.make_doc(gold.text), gold)]
    optimizer = nlp.initialize(lambda: examples)
    for _ in range(120):
        nlp.update(examples, sgd=optimizer)
    assert grouped(nlp(gold.text)) == named(gold.spans["sc"])
    assert nlp.evaluate(examples)["spans_sc_f"] == 1


def test_a_transformer_learns_layers(run_command, nested_corpus, tiny_bert, tmp_path):
    settings = ["--training.max_steps", 300, "--training.eval_frequency", 300]
    settings += ["--training.optimizer.learn_rate.initial_rate", 0.005]
    settings += ["--components.crf_ner.model.lr_scale", 2.0, "--encoder", tiny_bert]
    run_command("train", nested_corpus, "-l", "en", "--nested", "-o", tmp_path, *settings)
    found = grouped(spacy.load(tmp_path / "model-best")(TEXT))
    assert ("China", "LOC") in found
    assert ("Friends of Bank of China", "ORG") in found


def test_weights_of_other_layers_are_refused(nested_path):
    with pytest.raises(InputError, match="layers"):
        spacy.load(nested_path, config={"components.crf_ner.model.layers": 1})
