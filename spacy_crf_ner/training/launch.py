"""From what a user asks of `spacy crf train` to a pipeline that is ready to be trained."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import spacy
import srsly
from confection import ConfigValidationError
from spacy.language import Language
from spacy.training.initialize import init_nlp
from thinc.api import Config

from spacy_crf_ner.configs.templates import as_text
from spacy_crf_ner.corpora.options import ReadOptions
from spacy_crf_ner.corpora.reading import read_corpus
from spacy_crf_ner.corpora.record import Record
from spacy_crf_ner.corpora.summary import Summary
from spacy_crf_ner.errors import InputError
from spacy_crf_ner.pipeline.loading import load_pipeline, select_device
from spacy_crf_ner.pipeline.requirements import declare_requirements
from spacy_crf_ner.pipeline.tokenizers import blank_pipeline
from spacy_crf_ner.training.config import classifying, finetuning
from spacy_crf_ner.training.config.choosing import (
    BILSTM,
    READY,
    apply_overrides,
    fresh_config,
    make_nested,
    schedule,
    template_name,
)
from spacy_crf_ner.training.config.starting import starts_ready
from spacy_crf_ner.training.history import Evaluation
from spacy_crf_ner.training.preparation import PreparedData, choose_dev_set, write_data
from spacy_crf_ner.training.run import Run
from spacy_crf_ner.training.run_folder import RunFolder

Say = Callable[[str], None]
Gather = Callable[
    [Language, Iterable[Record], Iterable[Record] | None], tuple[list[Record], list[Record]]
]


@dataclass(frozen=True, kw_only=True)
class Request:
    """The arguments of `spacy crf train`."""

    corpus: Sequence[Path]
    output: Path
    lang: str | None = None
    dev: Sequence[Path] = ()
    encoder: str | None = None
    vectors: str | None = None
    source: str | None = None
    from_scratch: bool = False
    balance: bool = False
    resume: bool = False
    gpu_id: int = -1
    options: ReadOptions = field(default_factory=ReadOptions)
    overrides: dict[str, Any] = field(default_factory=dict)
    effort: float = 1.0  # The share of the usual epochs and evaluations.
    gather: Gather | None = None  # Makes the training and dev records from those that are given.

    @property
    def is_streamed(self) -> bool:
        return self.overrides.get("training.max_epochs") == -1


class _Corpus(NamedTuple):
    """The files that a run trains on."""

    folder: Path
    contents: PreparedData
    dev_is_train: bool


def train(request: Request, say: Say = print) -> Evaluation | None:
    """Train into `request.output`. Returns the best evaluation; None if nothing was left to do."""
    select_device(request.gpu_id)
    with RunFolder.claim(request.output) as folder:
        if request.resume and folder.has_finished:
            say(f"The run in {folder.path} has already finished.")
            return None
        resuming = request.resume and folder.unfinished.exists()
        folder.check_ownership(resuming=resuming)
        if resuming:
            say(f"Resuming the run in {folder.path}, with the data and settings it started with.")
        with _config_errors():
            nlp = _reopen(folder, request.gpu_id) if resuming else _start(request, folder, say)
            run = Run(nlp, folder)
        return run.train()


def _start(request: Request, folder: RunFolder, say: Say) -> Language:
    """Nothing in the folder changes until the corpus is read and the pipeline initialised."""
    if not request.corpus and not request.gather:
        raise InputError(f"Name a corpus to train on. {folder.path} holds no run to resume.")
    source = load_pipeline(request.source) if request.source else None
    lang = _language(request, source)
    as_text(folder.path)  # Refuses a name that a config cannot hold, before the long work.
    with folder.scratch() as scratch:
        corpus = _write_corpus(request, source, lang, scratch / "data", say)
        config = _complete_config(request, source, corpus, say)
        nlp = init_nlp(config, use_gpu=request.gpu_id)
        declare_requirements(nlp, source.meta.get("requirements", ()) if source else ())
        _point_at(nlp.config, folder.data)
        saved = _config_to_save(nlp, config)
        if folder.was_interrupted_in(saved, corpus.folder):
            say(f"Resuming the same run, which was interrupted in {folder.path}.")
            return _reopen(folder, request.gpu_id)
        if folder.checkpoint.exists():
            say(f"Another, interrupted run is now in {folder.set_aside()}. Resume or delete it.")
        folder.begin(saved, corpus.folder)
    return nlp


def _write_corpus(
    request: Request, source: Language | None, lang: str, folder: Path, say: Say
) -> _Corpus:
    nlp = source or blank_pipeline(lang)
    train, dev = _read_records(request, nlp, say)
    if source is not None and finetuning.tuned_component(source) and not request.is_streamed:
        train, dev = finetuning.fill_in_labels(list(train), dev, source, say)
    return _Corpus(folder, write_data(train, dev, nlp, folder, say), dev is train)


def _read_records(
    request: Request, nlp: Language, say: Say
) -> tuple[Iterable[Record], list[Record]]:
    """The training and dev records."""

    def read(paths: Sequence[Path], role: str) -> Iterator[Record]:
        summary = Summary()
        yield from read_corpus(paths, nlp.lang or "xx", request.options, summary)
        say(f"{role}: {', '.join(map(str, paths))}\n{summary}\n")

    train = read(request.corpus, "Training corpus") if request.corpus else ()
    dev = read(request.dev, "Dev corpus") if request.dev else None
    if request.gather:
        return request.gather(nlp, train, dev)
    return choose_dev_set(train, dev, streamed=request.is_streamed, say=say)


def _complete_config(
    request: Request, source: Language | None, corpus: _Corpus, say: Say
) -> Config:
    """The chosen config, fitted to the corpus, with the user's settings on top."""
    config, template = _choose_config(request, source, corpus.contents, say)
    if request.is_streamed:
        _list_labels(config, corpus.contents, corpus.folder)
    elif corpus.dev_is_train:
        del config["training"]["before_to_disk"]  # Calibrated on these, it would be too sure.
    elif not request.dev and (corpus.contents.classes or template == READY):
        config["paths"]["held_out"] = "${paths.dev}"
    apply_overrides(config, schedule(template, corpus.contents, request.overrides, request.effort))
    apply_overrides(config, request.overrides)
    _point_at(config, corpus.folder)
    classifying.follow_settings(config)
    return config


def _config_to_save(nlp: Language, given: Config) -> Config:
    """Sourced components stay references, so that the saved config starts where we do."""
    sourced = {name: part for name, part in given["components"].items() if "source" in part}
    saved = nlp.config.copy()
    saved["components"].update(sourced)
    return saved


def _language(request: Request, source: Language | None) -> str:
    lang = source.lang if source else request.lang
    if not lang:
        raise InputError("Name the corpus's language with --lang, such as en, zh or ko.")
    if request.lang and blank_pipeline(request.lang).lang != lang and source:
        raise InputError(f"--lang is {request.lang}, but {request.source} is a {lang} pipeline.")
    return lang


def _choose_config(
    request: Request, source: Language | None, data: PreparedData, say: Say
) -> tuple[Config, str]:
    """A config that trains what the corpus has labels for, and the name of its template."""
    if request.balance and not data.classes:
        raise InputError("--balance is for classes, and the training corpus has none.")
    tuned = finetuning.tuned_components(source, data) if source else {}
    kept = _kept_encoder(request, source, data, tuned) if source and tuned else None
    lang, encoder = _language(request, source), kept or request.encoder or BILSTM
    ready = (
        encoder == BILSTM
        and not (tuned or request.from_scratch)
        and starts_ready(lang, source, vectors=request.vectors, settings=request.overrides, say=say)
    )
    config = fresh_config(lang, encoder, request.vectors, ready=ready)
    if data.classes:
        classifying.add_classifier(config, data, balance=request.balance, share=source is None)
    if request.options.nested and data.labels:
        make_nested(config, max(2, data.depth))
    if source is not None and request.source:
        finetuning.build_on(config, source, request.source, tuned)
        if data.labels and (lost := finetuning.lost_labels(source, data.labels)):
            say(f"Labels of the replaced ner that are lost: {', '.join(lost)}")
    return config, template_name(encoder, ready=ready)


def _kept_encoder(
    request: Request, source: Language, data: PreparedData, tuned: dict[str, Any]
) -> str:
    """The kind of encoder that is tuned, if the request asks for nothing that it rules out."""
    if request.balance and tuned.keys() - {"crf_ner"}:
        raise InputError(f"--balance cannot change the classifier of {request.source}.")
    if request.encoder or request.vectors or request.from_scratch:
        raise InputError(
            f"{request.source} has its encoder. Leave out --encoder, --vectors and --from-scratch."
        )
    if request.options.nested and "crf_ner" in tuned and not tuned["crf_ner"].is_nested:
        raise InputError(f"{request.source} is flat. To train with --nested, leave out --from.")
    kept = finetuning.encoder_kind(source, tuned.values())
    if kept != BILSTM and len(tuned) < bool(data.labels) + bool(data.classes):
        raise InputError(
            f"{request.source} can be tuned for entities or for classes, and the corpus has both. "
            "Train a new pipeline with --encoder, or drop one kind of label."
        )
    return kept


def _list_labels(config: Config, data: PreparedData, folder: Path) -> None:
    """spaCy looks for labels only in the first examples of a streamed corpus."""
    for name, component in config["components"].items():
        if component.get("factory") in ("crf_ner", "textcat", "textcat_multilabel"):
            key = "labels" if name == "crf_ner" else "classes"
            srsly.write_json(folder / f"{key}.json", getattr(data, key))
            config["paths"][key] = ""
            labels = {"@readers": "spacy.read_labels.v1", "path": f"${{paths.{key}}}"}
            blocks = config.setdefault("initialize", {}).setdefault("components", {})
            blocks[name] = {"labels": labels}


def _reopen(folder: RunFolder, gpu_id: int) -> Language:
    if folder.checkpoint.exists():
        nlp = load_pipeline(folder.checkpoint / "model")
        _point_at(nlp.config, folder.data)
        return nlp
    config = spacy.util.load_config(folder.config)
    _point_at(config, folder.data)
    return init_nlp(config, use_gpu=gpu_id)


def _point_at(config: Config, data: Path) -> None:
    config["paths"].update(train=as_text(data / "train"), dev=as_text(data / "dev"))
    for key in config["paths"].keys() & {"labels", "classes"}:
        config["paths"][key] = as_text(data / f"{key}.json")


@contextmanager
def _config_errors() -> Iterator[None]:
    try:
        yield
    except (ConfigValidationError, spacy.util.RegistryError) as error:
        raise InputError(f"The settings are not valid. {str(error).strip()}") from error
