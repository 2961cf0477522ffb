import subprocess
import sys

import pytest
import spacy

from spacy_crf_ner.corpora.reading import read_corpus
from spacy_crf_ner.errors import InputError
from spacy_crf_ner.evaluation.result import evaluate
from spacy_crf_ner.ready import loading

BRIEF = ["--training.max_steps", 30, "--training.eval_frequency", 30]


def size(folder):
    return sum(path.stat().st_size for path in folder.rglob("*"))


@pytest.mark.parametrize("lang", ["en", "zh", "ko"])
def test_training_starts_from_the_ready_encoder(run_command, starter, tmp_path, monkeypatch, lang):
    corpus, scores = starter / f"{lang}.bio", {}
    records, most = list(read_corpus([corpus], lang)), 1.2 * size(loading.FOLDER / lang)
    for name, flags in {"ready": [], "scratch": ["--from-scratch"]}.items():
        result = run_command("train", corpus, "-l", lang, "-o", tmp_path / name, *BRIEF, *flags)
        assert (f"Starting from the ready {lang} encoder" in result.stdout) == (name == "ready")
    monkeypatch.setattr(loading, "FOLDER", tmp_path / "gone")
    for name in ("ready", "scratch"):
        nlp = spacy.load(tmp_path / name / "model-best")
        assert set(nlp.get_pipe("crf_ner").labels) == {s.label for r in records for s in r.spans}
        scores[name] = evaluate(nlp, records).entities.micro.f1
    assert scores["ready"] > max(0.85, scores["scratch"] + 0.1)
    assert size(tmp_path / "ready" / "model-best") < most


@pytest.mark.parametrize("name", ["faq-en.csv", "intents-en.jsonl"])
def test_so_do_classes_alone_and_with_slots(run_command, starter, tmp_path, name):
    result = run_command("train", starter / name, "-l", "en", "-o", tmp_path, *BRIEF)
    assert "Starting from the ready en encoder" in result.stdout
    nlp = spacy.load(tmp_path / "model-best")
    assert nlp.config.to_str().count("ReadyBiLstm") == 1
    assert evaluate(nlp, read_corpus([starter / name], "en")).categories.accuracy > 0.9


def test_another_shape_starts_from_scratch_and_says_why(run_command, starter, tmp_path):
    width = "--components.crf_ner.model.tok2vec.width"
    result = run_command("train", starter / "en.bio", "-l", "en", "-o", tmp_path, width, 8, *BRIEF)
    assert f"from scratch, because {width}" in result.stdout
    assert spacy.load(tmp_path / "model-best").get_pipe("crf_ner").head.width == 16


def test_plain_spacy_train_takes_the_config(run_command, starter, tmp_path):
    corpus, config = tmp_path / "all.spacy", starter.parent.parent / "configs" / "ready.cfg"
    run_command("convert", starter / "en.bio", "-l", "en", "-o", corpus)
    paths = ["--paths.train", corpus, "--paths.dev", corpus, "-o", tmp_path / "out", *BRIEF]
    subprocess.run([sys.executable, "-m", "spacy", "train", config, *map(str, paths)], check=True)
    nlp = spacy.load(tmp_path / "out" / "model-best")
    assert [(e.text, e.label_) for e in nlp("Ngozi Okafor flew to Lima.").ents] == [
        ("Ngozi Okafor", "PER"),
        ("Lima", "LOC"),
    ]


def test_a_language_without_one_is_refused():
    encoder = {"@architectures": "spacy_crf_ner.ReadyBiLstm.v1", "lang": "de"}
    with pytest.raises(InputError, match="no ready encoder for 'de'"):
        spacy.blank("de").add_pipe("crf_ner", config={"model": {"tok2vec": encoder}})
