import json

import pytest
import spacy

import spacy_crf_ner
from spacy_crf_ner.corpora.reading import ReadOptions, read_corpus
from spacy_crf_ner.corpora.record import Record
from spacy_crf_ner.evaluation.result import evaluate
from spacy_crf_ner.export.relabelling import relabel
from spacy_crf_ner.labelling.suggesting import suggest

LINES = [
    '🙂 Pat Jones wrote <script>"=1+1"</script> in Seoul.',
    "Maria Lopez\u2028lives in Madrid.",
    "It is raining again.",
]


@pytest.fixture
def text(tmp_path):
    path = tmp_path / "text.txt"
    path.write_text("\n".join(LINES), "utf-8")
    return path


def as_exported(task, tool):
    """What the tool gives back when a person has accepted the guesses."""
    if tool == "label-studio":
        return task | {"id": 1, "annotations": [{"result": task["predictions"][0]["result"]}]}
    return task | ({"answer": "accept"} if tool == "prodigy" else {"id": 1, "Comments": []})


def test_the_picked_texts_are_those_that_the_model_gets_wrong(starter):
    nlp, records = spacy_crf_ner.load("en"), list(read_corpus([starter / "en.bio"], "en"))
    relabel(nlp, {"PERSON": "PER", "ORG": "ORG", "GPE": "LOC", "LOC": "LOC", "FAC": "LOC"})
    wrong = {each.source.record.text for each in evaluate(nlp, records).mistakes}
    picked = suggest(nlp, records, 30)
    texts = {each.doc.text for each in picked}
    assert len(texts & wrong) / len(texts) > 2.5 * len(wrong) / len(records)
    doubts = [each.doubt for each in picked]
    assert doubts == sorted(doubts, reverse=True)
    again = suggest(nlp, records, 30, labelled=[Record(text.upper()) for text in texts])
    assert len({each.doc.text for each in again} - texts) == 30


def test_a_long_text_is_cut_into_sentences(shared):
    sentences = ["Pat Jones spent last spring in Seoul.", "The weather there was cold and wet."]
    picked = suggest(shared(), [Record(" ".join(sentences * 20))], 5)
    assert sorted(each.doc.text for each in picked) == sentences


@pytest.mark.parametrize("tool", ["label-studio", "doccano", "prodigy"])
@pytest.mark.parametrize("kind", ["flat", "nested", "faq-en.csv", "intents-en.jsonl"])
def test_guesses_come_back_through_our_readers(
    run_command, model_path, nested_path, classifier_path, text, tmp_path, tool, kind
):
    path = {"flat": model_path(), "nested": nested_path}.get(kind) or classifier_path(kind)
    output, export = tmp_path / "tasks.json", tmp_path / "export.json"
    run_command("suggest", path, text, "--format", tool, "-o", output)
    written = output.read_text("utf-8")
    tasks = json.loads(written) if tool == "label-studio" else map(json.loads, written.splitlines())
    export.write_text(json.dumps([as_exported(task, tool) for task in tasks]))
    records = list(read_corpus([export], "en", ReadOptions(nested=kind == "nested")))
    assert sorted(record.text for record in records) == sorted(LINES)
    for record, doc in zip(records, spacy.load(path).pipe(r.text for r in records), strict=True):
        spans = doc.spans.get("sc", doc.ents)
        assert set(record.spans) == {(s.start_char, s.end_char, s.label_) for s in spans}
        assert record.classes == sorted(doc.cats, key=doc.cats.get)[-1:]


def test_prodigys_spans_lie_on_its_tokens(run_command, text, tmp_path):
    output = tmp_path / "tasks.jsonl"
    run_command(
        "suggest", "en", text, "--format", "prodigy", "-o", output, "--labels", "PERSON=PER"
    )
    tasks = list(map(json.loads, output.read_text("utf-8").splitlines()))
    spans = [(task["tokens"], span) for task in tasks for span in task["spans"]]
    assert [span["label"] for _, span in spans] == ["PER", "PER"]
    for tokens, span in spans:
        assert tokens[span["token_start"]]["start"] == span["start"]
        assert tokens[span["token_end"]]["end"] == span["end"]


def test_only_its_own_unchanged_file_is_replaced(run_command, model_path, text, tmp_path):
    output = tmp_path / "tasks.jsonl"
    command = ["suggest", model_path(), text, "--format", "doccano", "-o"]
    assert run_command(*command, output).exit_code == run_command(*command, output).exit_code == 0
    output.write_bytes(corrected := output.read_bytes().replace(b'"PER"', b'"ORG"'))
    assert "changed since" in run_command(*command, output).stderr
    assert output.read_bytes() == corrected
    assert "part of the corpus" in run_command(*command, text).stderr
