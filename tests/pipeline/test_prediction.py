"""The component on the texts that go wrong for people."""

import subprocess
import sys

import pytest
from spacy.tokens import Span

from spacy_crf_ner.errors import InputError

TEXT = "Pat Jones visited Seoul."
FILLER = "The meeting was moved to the morning. "


def found(doc):
    return [(span.text, span.label_) for span in doc.ents]


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        ("en", TEXT, [("Pat Jones", "PER"), ("Seoul", "LOC")]),
        ("zh", "我叫李小华，住在南京。", [("李小华", "PER"), ("南京", "LOC")]),
        ("ko", "박지민은 부산에서 왔다.", [("박지민", "PER"), ("부산", "LOC")]),
    ],
)
def test_finds_entities_in_a_new_sentence(shared, lang, text, expected):
    doc = shared(lang)(text)
    assert found(doc) == expected
    assert all(type(span._.confidence) is float and 0 < span._.confidence <= 1 for span in doc.ents)


@pytest.mark.parametrize("encoder", ["bilstm", "transformer"])
def test_a_batch_changes_no_confidence(shared, entities_of, encoder):
    nlp = shared("en", encoder)
    texts = ["", "and so on " * 300, TEXT, " ", "\n"]
    docs = list(nlp.pipe(texts))
    assert docs[2].ents
    assert [entities_of(doc) for doc in docs] == [entities_of(nlp(text)) for text in texts]
    assert not any(doc.tensor.size or doc.spans for doc in docs)


@pytest.mark.parametrize("text", ["", " ", "\n"])
def test_nothing_there(shared, text):
    nlp = shared()
    assert nlp(text).ents == ()
    assert nlp.get_pipe("crf_ner").alternatives(nlp(text)) == [([], 1.0)]


@pytest.mark.parametrize("space", [" ", "  ", "     ", "\t", "\u3000", "\n", "\r\n"])
def test_whitespace_changes_nothing(shared, space):
    expected = shared()("We asked Pat Jones to come.").ents[0]
    [span] = shared()(f"We asked{space}Pat{space}Jones\nto come.").ents
    assert span.text == f"Pat{space}Jones"
    assert span._.confidence == pytest.approx(expected._.confidence)


def test_a_newline_can_end_the_sentence(shared):
    doc = shared(newline_ends_sentence=True)("We asked Pat\nJones to come.")
    assert not any("\n" in span.text for span in doc.ents)


def test_a_name_after_five_megabytes(shared):
    filler = (FILLER + " " * 900) * 5600
    assert len(filler) > 5_000_000
    span = shared()(filler + TEXT).ents[-2]
    assert (span.start_char, span.text) == (len(filler), "Pat Jones")


@pytest.mark.parametrize(("lookahead", "shifts"), [(None, range(118, 170)), (8, range(30))])
def test_a_name_slid_across_window_edges(shared, lookahead, shifts):
    texts = ["and " * shift + "we asked Pat Jones to come " + "and " * 60 for shift in shifts]
    for doc in shared(lookahead=lookahead).pipe(texts):
        assert found(doc) == [("Pat Jones", "PER")]


@pytest.mark.parametrize("giant", ["a" * 6000, "!" * 100_000, "\r\n" * 1000], ids=len)
def test_a_giant_token_between_two_names(shared, giant):
    doc = shared()(f"{TEXT} So {giant} we asked Pat Jones to come.")
    assert found(doc).count(("Pat Jones", "PER")) == 2


@pytest.mark.parametrize("lang", ["en", "zh", "ko"])
def test_odd_characters_keep_offsets_exact(shared, lang):
    text = "👩‍👩‍👧 e\u0301 １２３\u200d " + TEXT + " 我住在南京。 부산에서 왔다."
    spans = shared(lang)(text).ents
    assert spans
    assert all(text[span.start_char : span.end_char] == span.text for span in spans)


def test_threshold_drops_just_the_less_certain(shared, load):
    low, high = sorted(shared()(TEXT).ents, key=lambda span: span._.confidence)
    nlp = load(threshold=(low._.confidence + high._.confidence) / 2)
    assert found(nlp(TEXT)) == [(high.text, high.label_)]


def test_threshold_is_a_probability(load):
    with pytest.raises(InputError, match="from 0 to 1"):
        load(threshold=90.0)


@pytest.mark.parametrize("overwrite", [False, True])
def test_rules_first(load, overwrite):
    nlp = load(overwrite=overwrite)
    pattern = {"label": "FIRM", "pattern": "Acme Co. Ltd", "id": "acme"}
    nlp.add_pipe("entity_ruler", first=True).add_patterns([pattern])
    doc = nlp("Pat Jones visited Acme Co. Ltd in Seoul.")
    assert {("Pat Jones", "PER"), ("Seoul", "LOC")} <= set(found(doc))
    presets = [(span.id_, span._.confidence) for span in doc.ents if span.label_ == "FIRM"]
    assert presets == ([] if overwrite else [("acme", None)])
    assert any(token.ent_id for token in doc) != overwrite
    best, _ = nlp.get_pipe("crf_ner").alternatives(doc)[0]
    assert best == list(doc.ents)


def test_blocked_tokens_stay_blocked(shared):
    doc = shared().make_doc(TEXT)
    doc.set_ents([], blocked=[doc[3:4]], default="unmodified")
    assert found(shared()(doc)) == [("Pat Jones", "PER")]
    assert (doc[3].ent_iob_, doc[3].ent_type_) == ("B", "")


def test_alternatives_add_up_to_the_confidence(shared):
    doc = shared()("Pat Jones left")
    readings = shared().get_pipe("crf_ner").alternatives(doc, n=1000)
    values = [value for _, value in readings]
    assert values == sorted(values, reverse=True)
    assert sum(values) == pytest.approx(1)
    with_name = sum(value for spans, value in readings if doc.ents[0] in spans)
    assert with_name == pytest.approx(doc.ents[0]._.confidence, abs=1e-5)


def test_confidence_belongs_to_its_label_and_goes_to_json(shared):
    doc = shared()(TEXT)
    saved = doc.to_json(underscore=["confidence"])["underscore_span"]["confidence"]
    assert [item["value"] for item in saved] == [span._.confidence for span in doc.ents]
    assert Span(doc, 0, 2, "ORG")._.confidence is None


def test_memory_zone_keeps_the_vocabulary_level(load):
    nlp = load()
    sizes = set()
    for batch in range(3):
        with nlp.memory_zone():
            docs = list(nlp.pipe(f"{TEXT} w{batch}x{number}" for number in range(200)))
            assert found(docs[-1])[0] == ("Pat Jones", "PER")
        sizes.add(len(nlp.vocab.strings))
    assert len(sizes) == 1


def test_error_handler(load, monkeypatch):
    nlp, failed = load(), []
    nlp.set_error_handler(lambda name, component, docs, error: failed.append((name, len(docs))))
    monkeypatch.setattr(nlp.get_pipe("crf_ner"), "score_docs", lambda docs: 1 / 0)
    assert list(nlp.pipe([TEXT] * 3, batch_size=2)) == []
    assert failed == [("crf_ner", 2), ("crf_ner", 1)]


PROCESSES = """
import multiprocessing, sys, spacy, torch
if __name__ == "__main__":
    multiprocessing.set_start_method(sys.argv[2])
    torch.set_num_threads(2)
    torch.ones(500, 500) @ torch.ones(500, 500)
    nlp = spacy.load(sys.argv[1])
    texts = ["Pat Jones visited Seoul.", "", "We asked Pat Jones."] * 4
    for n_process in (1, 2):
        docs = nlp.pipe(texts, n_process=n_process, batch_size=3)
        print([[(e.text, round(e._.confidence, 4)) for e in doc.ents] for doc in docs])
"""


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_processes(model_path, tmp_path, method):
    (tmp_path / "run.py").write_text(PROCESSES)
    command = [sys.executable, tmp_path / "run.py", model_path(), method]
    one, two = subprocess.check_output(command, text=True, timeout=240).splitlines()
    assert "Pat Jones" in one
    assert one == two
