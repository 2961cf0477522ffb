"""The HTML report: one page that loads nothing else."""

from collections.abc import Mapping, Sequence
from typing import Any

from spacy.language import Language

from spacy_crf_ner.evaluation.calibration import calibration_bins
from spacy_crf_ner.evaluation.mistakes import Kind
from spacy_crf_ner.evaluation.notes import notes
from spacy_crf_ner.evaluation.report import plots
from spacy_crf_ner.evaluation.report.excerpts import pack_mistakes
from spacy_crf_ner.evaluation.report.matrices import MOST_LABELS, confusion_view, transition_matrix
from spacy_crf_ner.evaluation.report.templates import load_template, read_asset
from spacy_crf_ner.evaluation.result import Result
from spacy_crf_ner.pipeline.loading import crf_components

_LISTED_THRESHOLDS = (0.5, 0.7, 0.9, 0.99)


def render_report(
    result: Result,
    nlp: Language,
    *,
    pipeline: str,
    corpus: str,
    history: Sequence[Mapping[str, Any]] = (),
) -> str:
    """`pipeline` and `corpus` are names for the heading. `history` is `read_history(nlp.meta)`.

    A section is left out if the pipeline lacks what it shows.
    """
    entities, categories = result.entities, result.categories
    scored = [
        *(entities.per_label if entities else ()),
        *(categories.per_label if categories else ()),
    ]
    labels = list(dict.fromkeys(scored))
    style, script = read_asset("report.css"), read_asset("report.js")
    return load_template("report.html.jinja", Kind=Kind, MOST_LABELS=MOST_LABELS).render(
        pipeline=pipeline,
        corpus=corpus,
        lang=nlp.lang,
        components=nlp.pipe_names,
        result=result,
        notes=list(notes(result)),
        labels=labels,
        numbers={label: number for number, label in enumerate(labels)},
        mistakes=pack_mistakes(result, labels, nlp.lang),
        confidence=_confidence(result, nlp),
        training=_training(history),
        style=style,
        script=script,
        **_matrices(result, nlp),
    )


def _matrices(result: Result, nlp: Language) -> dict[str, Any]:
    of_classes = [mistake for mistake in result.mistakes if mistake.kind is Kind.CLASS]
    of_entities = [mistake for mistake in result.mistakes if mistake.kind is not Kind.CLASS]
    views: dict[str, Any] = {"entity_confusions": None, "class_confusions": None, "transitions": []}
    if scores := result.entities:
        views["entity_confusions"] = confusion_view(scores, of_entities, Kind.LABEL)
        support = {label: score.support for label, score in scores.per_label.items()}
        views["transitions"] = [
            (component, transition_matrix(component, support)) for component in crf_components(nlp)
        ]
    if result.categories and not result.multilabel:
        views["class_confusions"] = confusion_view(result.categories, of_classes, Kind.CLASS)
    return views


def _confidence(result: Result, nlp: Language) -> dict[str, Any] | None:
    verdicts = result.verdicts
    bins = calibration_bins(*verdicts.rated)
    if not bins:
        return None
    # What the pipeline's own threshold dropped is gone, so the curves start there.
    current = max((component.threshold for component in crf_components(nlp)), default=0.0)
    thresholds = [current, *(step / 100 for step in range(100) if step / 100 > current)]
    points = [point for point in map(verdicts.at_threshold, thresholds) if point.kept]
    points = points or [verdicts.at_threshold(current)]
    best = max(points, key=lambda point: point.f1)
    listed = {current, best.threshold, *_LISTED_THRESHOLDS}
    return {
        "threshold_plot": plots.threshold_plot(points),
        "calibration_plot": plots.calibration_plot(bins),
        "points": [point for point in points if point.threshold in listed],
        "current": current,
        "best": best.threshold,
        "rated": sum(each.size for each in bins),
    }


def _training(history: Sequence[Mapping[str, Any]]) -> dict[str, Any] | None:
    if not history:
        return None
    return {
        "loss_plot": plots.loss_plot(history),
        "score_plot": plots.dev_score_plot(history),
        "best": max(reversed(history), key=lambda row: row["score"]),
        "last": history[-1],
    }
