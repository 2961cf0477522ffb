"""What annotation tools export once a person has corrected a model's guesses."""

import json

import pytest

from spacy_crf_ner.errors import InputError

TEXT = "Ask Pat Jones in Rome"
GUESS, GOLD = (0, 7, "ORG"), (4, 13, "PER")
PAT = [("Pat Jones", "PER")]


def span(start, end, label, **more):
    return {"start": start, "end": end, "text": TEXT[start:end], "label": label, **more}


def region(start, end, label):
    return {"start": start, "end": end, "text": TEXT[start:end], "labels": [label]}


def result(*spans):
    return [{"type": "labels", "origin": "manual", "value": region(*each)} for each in spans]


PREDICTION = {"id": 7, "model_version": "a", "score": 0.5, "result": result(GUESS)}


def task(predictions, *annotations):
    return {
        "id": 1,
        "data": {"text": TEXT},
        "annotations": [{"result": each, "prediction": PREDICTION} for each in annotations],
        "drafts": [{"result": result(GUESS)}],
        "predictions": predictions,
    }


@pytest.mark.parametrize("predictions", [[PREDICTION], [7], []])
def test_label_studio_gives_annotations_and_never_predictions(read, predictions):
    tasks = [task(predictions), task(predictions, result(GOLD)), task(predictions, [])]
    found = read(json.dumps(tasks), strict=True)
    assert (len(found.records), found.entities, found.noticed("not annotated")) == (2, PAT, 1)
    assert found.records[1].marks_entities


def test_label_studio_tasks_that_nobody_reviewed_are_no_corpus(read):
    with pytest.raises(InputError, match=r"(?s)no record to read.*not annotated"):
        read(json.dumps([{"data": {"text": TEXT}, "predictions": [PREDICTION]}]))


def test_label_studio_s_minimal_export(read):
    def row(number, annotation, **results):
        return {"text": TEXT, "id": number, **results, "annotator": 1, "annotation_id": annotation}

    found = read(json.dumps([row(1, None), row(2, 5, label=[region(*GOLD)]), row(3, 6)]))
    assert (len(found.records), found.entities, found.noticed("not annotated")) == (2, PAT, 1)


@pytest.mark.parametrize("view", ["ner_manual", "spans_manual"])
def test_prodigy_gives_accepted_spans(read, view):
    extras = {
        "tokens": [{"text": "Ask", "start": 0, "end": 3, "id": 0, "ws": True}],
        "meta": {"score": 0.4},
        "accept": ["unseen"],
        "_input_hash": -5,
        "_view_id": view,
    }
    gold = span(*GOLD, token_start=1, token_end=2, score=0.9, source="model")
    answers = [
        {"spans": [gold], "answer": "accept"},
        {"answer": "accept"},
        {"spans": [span(*GUESS)], "answer": "reject"},
        {"spans": [span(*GUESS)], "answer": "ignore"},
    ]
    found = read(json.dumps([{"text": TEXT, **extras, **each} for each in answers]), strict=True)
    assert (found.entities, found.classes, found.noticed("rejected")) == (PAT, [[], []], 2)
    assert found.records[1].marks_entities


def test_prodigy_s_choice_does_not_confirm_the_spans_that_it_shows(read):
    answer = {"spans": [span(*GUESS)], "accept": ["ask"], "answer": "accept", "_view_id": "choice"}
    found = read(json.dumps({"text": TEXT, **answer}))
    assert (found.entities, found.classes) == ([], [["ask"]])


@pytest.mark.parametrize("imported", [{}, {"spans": [GUESS]}, {"entities": [GUESS]}])
def test_doccano_gives_the_list_that_was_edited(read, imported):
    extras = {"id": 1, "text": TEXT, "confidence": 0.4, "meta": {"line": 3}, **imported}
    records = [{**extras, "label": label, "Comments": ["hm"]} for label in ([GOLD], [])]
    found = read(json.dumps(records), strict=True)
    assert (found.entities, found.classes) == (PAT, [[], []])


def test_doccano_s_projects_with_relations_or_intents(read):
    entity = {"id": 3, "label": "PER", "start_offset": 4, "end_offset": 13}
    start = {"id": 1, "text": TEXT, "label": [GUESS]}
    related = {**start, "entities": [entity], "relations": [], "Comments": []}
    assert read(json.dumps(related)).entities == PAT
    found = read(json.dumps({**start, "entities": [GOLD], "cats": ["ask"], "Comments": []}))
    assert (found.entities, found.classes) == (PAT, [["ask"]])
