"""Starting from a pipeline: tuning its `crf_ner`, or putting one in place of its `ner`."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

from spacy.language import Language
from thinc.api import Config

from spacy_crf_ner.corpora.record import Record, Span
from spacy_crf_ner.errors import InputError
from spacy_crf_ner.pipeline.component import CrfNer
from spacy_crf_ner.training.configuration import BILSTM, as_text

_TUNING_RATE = 0.25  # Of a fresh run's learning rate, so that less is forgotten.


def tuned_component(source: Language) -> CrfNer | None:
    """The `crf_ner` that training would continue, if the pipeline has one."""
    components = [component for _, component in source.components if isinstance(component, CrfNer)]
    if len(components) > 1:
        raise InputError("--from takes a pipeline with one crf_ner. For more, write a config.")
    return components[0] if components else None


def encoder_kind(component: CrfNer) -> str:
    is_transformer = any("transformer" in node.name for node in component.model.walk())
    return "transformer" if is_transformer else BILSTM


def build_on(config: Config, source: Language, source_name: str) -> None:
    """Make `config` keep the source's tokenizer and vocabulary, and freeze its other components."""
    name = as_text(source_name)
    tuned = tuned_component(source)
    stock = [each for each in source.component_names if source.get_pipe_meta(each).factory == "ner"]
    fresh = config["components"].pop("crf_ner")
    names = list(source.component_names)
    if tuned is None:
        place = names.index(stock[0]) if stock else len(names)
        names[place : place + 1] = ["crf_ner"]
    own = "crf_ner" if tuned is None else tuned.name
    config["components"].update({each: {"source": name} for each in names})
    if tuned is None:
        config["components"][own] = fresh
    else:
        config["training"]["optimizer"]["learn_rate"]["initial_rate"] *= _TUNING_RATE
        if any(node.name.endswith("listener") for node in tuned.model.walk()):
            config["components"][own]["replace_listeners"] = ["model.tok2vec"]

    frozen = [each for each in names if each != own]
    config["nlp"].update(
        lang=source.lang,
        tokenizer=source.config["nlp"]["tokenizer"],
        pipeline=names,
        disabled=[each for each in source.disabled if each in frozen],
    )
    unused = (
        key for each in frozen for key in source.get_pipe_meta(each).default_score_weights or ()
    )
    weights = {key: None for key in unused if not key.startswith("ents_")}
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
        [replace(each, spans=tuple(sorted([*each.spans, *guess(each)]))) for each in train],
        [replace(each, unknown=each.unknown or tuple(s[:2] for s in guess(each))) for each in dev],
    )
