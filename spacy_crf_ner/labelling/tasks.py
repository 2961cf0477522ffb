"""Suggestions as the tasks that Label Studio, doccano and Prodigy import."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc, Span

from spacy_crf_ner.evaluation.predictions import choose_classes
from spacy_crf_ner.labelling.suggesting import Suggestion
from spacy_crf_ner.pipeline.loading import crf_components, finds_nested
from spacy_crf_ner.pipeline.ner.gold import spans_of
from spacy_crf_ner.pipeline.textcat.model import classifiers

type Task = dict[str, Any]


class _Guess(NamedTuple):
    """A field is None if the pipeline has no such labels."""

    doc: Doc
    spans: Sequence[Span] | None
    classes: list[str] | None


def make_tasks(nlp: Language, suggestions: Sequence[Suggestion], tool: str) -> Iterator[Task]:
    for doc, place, doubt in suggestions:
        spans = spans_of(doc, finds_nested(nlp)) if crf_components(nlp) else None
        meta = {"source": str(place), "doubt": round(doubt, 3)}
        yield _TOOLS[tool](_Guess(doc, spans, _classes(nlp, doc))) | {"meta": meta}


def _classes(nlp: Language, doc: Doc) -> list[str] | None:
    if not (heads := classifiers(nlp).values()):
        return None
    chosen: list[str] = []
    for head in heads:
        threshold = head.cfg["threshold"] if head.model.attrs["multi_label"] else None
        chosen += choose_classes({label: doc.cats[label] for label in head.labels}, threshold)
    return chosen


def _label_studio(guess: _Guess) -> Task:
    """The names are those of its template for named entities, with "class" for the choices."""
    results: list[Task] = []
    for span in guess.spans or ():
        value = {"start": span.start_char, "end": span.end_char, "text": span.text}
        results.append(_result("label", "labels", value | {"labels": [span.label_]}))
    if guess.classes:
        results.append(_result("class", "choices", {"choices": guess.classes}))
    numbered = [{"id": f"guess{number}"} | each for number, each in enumerate(results)]
    prediction = {"model_version": "spacy-crf-ner", "result": numbered}
    return {"data": {"text": guess.doc.text}, "predictions": [prediction]}


def _result(control: str, kind: str, value: Task) -> Task:
    return {"from_name": control, "to_name": "text", "type": kind, "value": value}


def _doccano(guess: _Guess) -> Task:
    """For a project of sequence labelling, of text classification, or of intents and slots."""
    spans = [[span.start_char, span.end_char, span.label_] for span in guess.spans or ()]
    if guess.spans is not None and guess.classes is not None:
        return {"text": guess.doc.text, "entities": spans, "cats": guess.classes}
    return {"text": guess.doc.text, "label": spans if guess.classes is None else guess.classes}


def _prodigy(guess: _Guess) -> Task:
    """With its own tokens, so that no span falls inside one of Prodigy's."""
    doc = guess.doc
    task: Task = {"text": doc.text}
    if guess.spans is not None:
        task["tokens"] = [
            {
                "text": t.text,
                "start": t.idx,
                "end": t.idx + len(t),
                "id": t.i,
                "ws": bool(t.whitespace_),
            }
            for t in doc
        ]
        task["spans"] = [
            {"start": span.start_char, "end": span.end_char, "label": span.label_}
            | {"token_start": span.start, "token_end": span.end - 1}
            for span in guess.spans
        ]
    if guess.classes is not None:
        task["options"] = [{"id": name, "text": name} for name in doc.cats]
        task["accept"] = guess.classes
    return task


_TOOLS: dict[str, Callable[[_Guess], Task]] = {
    "label-studio": _label_studio,
    "doccano": _doccano,
    "prodigy": _prodigy,
}
