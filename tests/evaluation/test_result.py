import json
from dataclasses import replace

import pytest
import spacy
from spacy.training import Example

from spacy_crf_ner.corpora.docs import to_doc
from spacy_crf_ner.corpora.reading import read_corpus
from spacy_crf_ner.corpora.record import Record, Span
from spacy_crf_ner.errors import InputError
from spacy_crf_ner.evaluation.notes import notes
from spacy_crf_ner.evaluation.result import evaluate
from spacy_crf_ner.pipeline.tokenizers import blank_pipeline


def examples_of(nlp, records):
    return [Example(nlp.make_doc(record.text), to_doc(record, nlp)) for record in records]


def test_json(every_kind):
    values = json.loads(json.dumps(every_kind[1].to_json(), allow_nan=False))
    assert (values["ents_p"], values["ents_r"]) == pytest.approx((2 / 6, 2 / 5))
    assert values["ents_per_type"]["PER"] == pytest.approx({"p": 2 / 3, "r": 1.0, "f": 0.8})
    assert values["ents_macro_f"] == pytest.approx(0.8 / 3)
    assert values["ents_support_per_type"] == {"LOC": 2, "ORG": 1, "PER": 2}
    assert values["ents_ece"] == pytest.approx((2 * 0.47 + 0.15 + 0.65 + 0.55 + 0.35) / 6)
    assert values["ents_errors"] == dict.fromkeys(
        ["missed", "spurious", "wrong_label", "wrong_boundary"], 1
    )
    assert (values["documents"], values["words"]) == (4, 13)


def test_scores_agree_with_those_of_training(crf):
    nlp, records = crf
    records = [
        *records,
        Record("Kim went to Rome.", (Span(0, 3, "PER"),), unknown=((0, 17),)),
        Record("Kim went to Seoul.", unknown=((1, 2),)),
        Record("Ana went to Seoulville.", (Span(12, 17, "LOC"),)),
        Record("Ana went to Rome.", categories={"a": 1.0}, unknown=((0, 17),)),
    ]
    ours, training = evaluate(nlp, records).to_json(), nlp.evaluate(examples_of(nlp, records))
    assert 0 < ours["ents_f"] < 1
    assert ours["ents_unjudged"] == 2
    assert ours["ents_misaligned"] == 1
    for key in ("ents_p", "ents_r", "ents_f"):
        assert ours[key] == pytest.approx(training[key])
    per_type = training["ents_per_type"]
    assert ours["ents_per_type"] == {label: pytest.approx(row) for label, row in per_type.items()}


@pytest.mark.parametrize(
    ("lang", "tested", "support"),
    [
        ("zh", "peoples-daily/example.test", 7707),
        ("en", "wnut17/emerging.test.annotated", 1079),
    ],
)
def test_real_corpora_score_as_a_set_comparison(corpora, lang, tested, support):
    records = list(read_corpus([corpora / tested], lang))
    # A list of a third of the names makes right and wrong predictions, with no training.
    names = {
        record.text[start:end]: label
        for record in records[::3]
        for start, end, label in record.spans
    }
    nlp = blank_pipeline(lang)
    patterns = [{"label": label, "pattern": name} for name, label in names.items()]
    nlp.add_pipe("entity_ruler").add_patterns(patterns)
    gold = {(number, *span) for number, record in enumerate(records) for span in record.spans}
    found = {
        (number, span.start_char, span.end_char, span.label_)
        for number, doc in enumerate(nlp.pipe(record.text for record in records))
        for span in doc.ents
    }
    right = len(gold & found)
    assert 0 < right < len(found)
    assert evaluate(nlp, records).entities.micro == pytest.approx(
        (right / len(found), right / support, 2 * right / (len(found) + support), support)
    )


@pytest.mark.parametrize("factory", ["textcat", "textcat_multilabel"])
def test_stock_components_score_as_in_spacy(factory):
    nlp = spacy.blank("en")
    nlp.add_pipe("ner")
    nlp.add_pipe(factory)
    records = [
        Record(f"Ana {word}", (Span(0, 3, "PER"),), {"a": float(is_a), "b": float(not is_a)})
        for word, is_a in [("sang", True), ("ran", False), ("ran", False), ("ran", True)]
    ]
    optimizer = nlp.initialize(lambda: examples_of(nlp, records))
    for _ in range(8):
        nlp.update(examples_of(nlp, records), sgd=optimizer)
    ours, theirs = evaluate(nlp, records).to_json(), nlp.evaluate(examples_of(nlp, records))
    assert 0 < ours["cats_micro_f"] < 1
    for key in ("ents_f", "cats_micro_p", "cats_micro_r", "cats_macro_f"):
        assert ours[key] == pytest.approx(theirs[key])
    assert ours["ents_ece"] is None


def test_a_misaligned_span_is_a_miss_and_is_reported(script):
    result = evaluate(*script(("⟦Ana¦PER⟧ of ⟦Seoul¦PER⟧City", "⟦Ana¦PER⟧ of SeoulCity")))
    assert result.entities.micro.recall == 0.5
    [note] = notes(result)
    assert note.endswith("count as misses: 1 of 2. The first: “Seoul” at test.bio:1.")


def test_labels_that_the_corpus_lacks(script):
    nlp, records = script(("⟦Ana¦PER⟧ left today", "⟦Ana¦PER⟧ left ⟦today¦DATE⟧"))
    result = evaluate(nlp, records)
    assert result.entities.micro.precision == 0.5
    assert "not in the corpus: DATE." in next(notes(result))
    assert evaluate(nlp, records, labels={"PER"}).entities.micro.precision == 1


def test_a_task_that_the_pipeline_lacks():
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "PER", "pattern": "Ana"}])
    record = Record("Ana", (Span(0, 3, "PER"),), {"a": 1.0})
    result = evaluate(nlp, [record])
    assert result.categories is None
    assert "categories are not scored" in next(notes(result))
    with pytest.raises(InputError, match="labelled with categories, and the pipeline sets none"):
        evaluate(nlp, [replace(record, spans=(), unknown=((0, 3),))])
    with pytest.raises(InputError, match="labelled with entities, and the pipeline sets none"):
        evaluate(spacy.blank("en"), [replace(record, categories={})])


def test_no_entity_anywhere_and_no_records(script):
    nlp, records = script(("Hello", "Hello"))
    assert evaluate(nlp, records).to_json()["ents_f"] is None
    with pytest.raises(InputError, match="no records"):
        evaluate(nlp, [])
