"""Starting from a pipeline: tuning its `crf_ner` and classifier, or adding those it lacks."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from spacy.language import Language
from thinc.api import Config, Model

from spacy_crf_ner.configs.templates import as_text
from spacy_crf_ner.corpora.record import Record, Span
from spacy_crf_ner.encoders.transformer.int8.network import NO_TRAINING, Int8Network
from spacy_crf_ner.encoders.windowed import window_encoder
from spacy_crf_ner.errors import InputError
from spacy_crf_ner.nesting import outer_first
from spacy_crf_ner.nn.layer import network_of
from spacy_crf_ner.pipeline.ner.component import CrfNer
from spacy_crf_ner.pipeline.textcat.model import classifiers
from spacy_crf_ner.ready.loading import locate
from spacy_crf_ner.training.config.choosing import BILSTM
from spacy_crf_ner.training.config.classifying import classifier_name
from spacy_crf_ner.training.preparation import PreparedData

_TUNING_RATE = 0.25  # Of a fresh run's learning rate, so that less is forgotten.


def tuned_component(source: Language) -> CrfNer | None:
    """The `crf_ner` that training would continue, if the pipeline has one."""
    components = [component for _, component in source.components if isinstance(component, CrfNer)]
    if len(components) > 1:
        raise InputError("--from takes a pipeline with one crf_ner. For more, write a config.")
    return components[0] if components else None


def tuned_components(source: Language, data: PreparedData) -> dict[str, Any]:
    """The components that training continues, under the names that fresh ones would have."""
    tuned: dict[str, Any] = {}
    if data.labels and (component := tuned_component(source)):
        tuned["crf_ner"] = component
    for name, classifier in source.components if data.classes else ():
        if (factory := source.get_pipe_meta(name).factory) in ("textcat", "textcat_multilabel"):
            new = sorted(set(data.classes) - set(classifier.labels))  # type: ignore[attr-defined]
            if new or (data.multilabel and factory == "textcat") or name not in classifiers(source):
                raise InputError(
                    f"--from cannot tune {name!r}: it takes only a classifier of ours, with the "
                    f"classes that it has (new here: {', '.join(new[:5]) or 'none'}), and as many "
                    "to a text. Train a new pipeline on the old and new corpora together."
                )
            tuned[classifier_name(data)] = classifier
    for component in tuned.values():
        for encoder in filter(None, map(window_encoder, _layers(source, component))):
            if isinstance(network_of(encoder), Int8Network):
                raise InputError(NO_TRAINING)
    return tuned


def encoder_kind(source: Language, components: Iterable[Any]) -> str:
    names = (layer.name for component in components for layer in _layers(source, component))
    return "transformer" if any("transformer" in name for name in names) else BILSTM


def _layers(source: Language, component: Any) -> list[Model[Any, Any]]:
    owners = (component, *_upstream(source, component).values())
    return [layer for owner in owners for layer in owner.model.walk()]


def _upstream(source: Language, component: Any) -> dict[str, Any]:
    """The shared encoder that a component listens to, if there is one."""
    return {
        name: each
        for name, each in source.components
        if component.name in getattr(each, "listening_components", ())
    }


def build_on(config: Config, source: Language, source_name: str, tuned: dict[str, Any]) -> None:
    """Make `config` keep the source's tokenizer and vocabulary, and freeze its other components."""
    name = as_text(locate(source_name))
    stock = [each for each in source.component_names if source.get_pipe_meta(each).factory == "ner"]
    fresh = {role: block for role, block in config["components"].items() if role not in tuned}
    names = list(source.component_names)
    for role in fresh:
        place = names.index(stock[0]) if stock and role == "crf_ner" else len(names)
        names[place : place + 1] = [role]
    config["components"] = {each: {"source": name} for each in names} | fresh
    trained = {*fresh, *(component.name for component in tuned.values())}
    for component in tuned.values():
        for upstream, encoder in _upstream(source, component).items():
            if trained.issuperset(encoder.listening_components):
                trained.add(upstream)
            else:  # The frozen listeners need the encoder as it is.
                config["components"][component.name]["replace_listeners"] = ["model.tok2vec"]
    if tuned:
        config["training"]["optimizer"]["learn_rate"]["initial_rate"] *= _TUNING_RATE

    frozen = [each for each in names if each not in trained]
    config["nlp"].update(
        lang=source.lang,
        tokenizer=source.config["nlp"]["tokenizer"],
        pipeline=names,
        disabled=[each for each in source.disabled if each in frozen],
    )
    unused = (
        key for each in frozen for key in source.get_pipe_meta(each).default_score_weights or ()
    )
    scores_entities = "crf_ner" in {*fresh, *tuned}
    weights = {key: None for key in unused if not (scores_entities and key.startswith("ents_"))}
    weights |= config["training"].get("score_weights", {})
    config["training"].update(frozen_components=frozen, score_weights=weights)
    config["initialize"] = {
        "before_init": {
            "@callbacks": "spacy.copy_from_base_model.v1",
            "tokenizer": name,
            "vocab": name,
        }
    }


def lost_labels(source: Language, labels: Iterable[str]) -> list[str]:
    """The labels of the replaced `ner` that the corpus does not have."""
    if tuned_component(source) is not None:
        return []
    stock = (
        pipe for name, pipe in source.components if source.get_pipe_meta(name).factory == "ner"
    )
    return sorted(set(getattr(next(stock, None), "labels", ())) - set(labels))


def fill_in_labels(
    train: list[Record], dev: list[Record], source: Language, say: Callable[[str], None]
) -> tuple[list[Record], list[Record]]:
    """Let the source mark those of its labels that a file never uses.

    A file that marks only a new label would otherwise teach that the old entities are O. In the
    dev set the source's guesses are no gold, and only make their text unknown.
    """
    component = tuned_component(source)
    assert component is not None
    marked: defaultdict[str, set[str]] = defaultdict(set)
    for record in train + dev:
        marked[record.place.path].update(span.label for span in record.spans)
    absent = {path: set(component.labels) - labels for path, labels in marked.items() if labels}
    for path, labels in absent.items():
        if labels:
            say(f"{path} never marks {', '.join(sorted(labels))}, so the pipeline does.")

    def guess(record: Record) -> list[Span]:
        if not (labels := absent.get(record.place.path)):
            return []
        taken = {at for span in record.spans for at in range(span.start, span.end)}
        spans = (Span(ent.start_char, ent.end_char, ent.label_) for ent in source(record.text).ents)
        return [s for s in spans if s.label in labels and taken.isdisjoint(range(s.start, s.end))]

    return (
        [replace(each, spans=outer_first([*each.spans, *guess(each)])) for each in train],
        [replace(each, unknown=each.unknown or tuple(s[:2] for s in guess(each))) for each in dev],
    )
