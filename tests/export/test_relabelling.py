import pytest
import spacy
from spacy.training import Example

import spacy_crf_ner
from spacy_crf_ner import EntityStream, redact
from spacy_crf_ner.errors import InputError
from spacy_crf_ner.export.relabelling import relabel

TEXT = "On Friday, Pat Jones of Acme flew from Jordan to Lake Victoria and Heathrow."
NAMES = {"PERSON": "PER", "GPE": "PLACE", "LOC": "PLACE", "FAC": "PLACE"}


def test_the_same_entities_come_back_under_new_names(run_command, tmp_path, entities_of):
    labels = ",".join(f"{old}={new}" for old, new in NAMES.items())
    assert (
        "PLACE, PER"
        in run_command("relabel", "en", "--labels", labels, "-o", tmp_path / "new").stdout
    )
    old, nlp = spacy_crf_ner.load("en")(TEXT), spacy.load(tmp_path / "new")
    expected = [(e.text, NAMES[e.label_]) for e in old.ents if e.label_ in NAMES]
    assert 3 < len(expected) < len(old.ents)
    assert [(e.text, e.label_) for e in nlp(TEXT).ents] == expected
    assert nlp.meta["labels"] == {"crf_ner": ["PLACE", "PER"]}
    stream = EntityStream(nlp)
    found = [
        (e.start, e.end, e.label, e.text, e.confidence) for e in stream.feed(TEXT) + stream.close()
    ]
    assert found == entities_of(nlp(TEXT))


def test_a_merged_label_is_as_probable_as_its_parts_together():
    nlp, text = spacy_crf_ner.load("en"), "We saw Jordan Park"
    readings = nlp.get_pipe("crf_ner").alternatives(nlp.make_doc(text), 2000)
    [before] = nlp(text).ents
    parts = ("PERSON", "GPE", "LOC", "FAC", "ORG")
    total = sum(
        probability
        for spans, probability in readings
        if any(span.text == before.text and span.label_ in parts for span in spans)
    )
    relabel(nlp, dict.fromkeys(parts, "NAME"))
    [after] = nlp(text).ents
    assert after._.confidence == pytest.approx(total, abs=0.003)
    assert total > before._.confidence + 0.05


def test_redaction_masks_a_merged_label_if_it_masked_any_part():
    nlp = spacy_crf_ner.load("en")
    relabel(nlp, {"PERSON": "X", "NORP": "X", "DATE": "WHEN"})
    assert "".join(redact(nlp, "Pat Jones left on Friday.")) == "[X] left on Friday."


def test_a_relabelled_pipeline_trains_on(load):
    nlp = load()
    relabel(nlp, {"PER": "NAME", "ORG": "NAME"})
    gold = {"entities": [(0, 9, "NAME"), (18, 23, "CITY")]}
    examples = [Example.from_dict(nlp.make_doc("Pat Jones visited Seoul."), gold)]
    optimizer = nlp.resume_training()
    for _ in range(80):
        nlp.update(examples, sgd=optimizer)
    assert [e.label_ for e in nlp(examples[0].text).ents] == ["NAME", "CITY"]


def test_classes_are_merged_and_dropped(classifier_path, tmp_path):
    nlp, text = spacy.load(classifier_path("faq-en.csv")), "Where is my order?"
    old = nlp(text).cats
    first, second, third, *_ = old
    relabel(nlp, {first: "both", second: "both", third: "other"})
    nlp.to_disk(tmp_path)
    kept = old[first] + old[second] + old[third]
    expected = {"both": (old[first] + old[second]) / kept, "other": old[third] / kept}
    assert spacy.load(tmp_path)(text).cats == pytest.approx(expected, abs=1e-5)
    with pytest.raises(InputError, match="merged or dropped"):
        nlp.update([Example.from_dict(nlp.make_doc(text), {"cats": {"both": 1.0, "other": 0.0}})])


def test_a_misspelt_label_is_refused(run_command, model_path, tmp_path):
    result = run_command("relabel", model_path(), "--labels", "PERSN=X,LOC", "-o", tmp_path / "new")
    assert "has no label PERSN" in result.stderr
    assert not (tmp_path / "new").exists()
