"""The training run: spaCy's updates, with checkpoints that can be resumed.

It makes the same updates as `spacy train` does with the same config. spaCy's own `train()` is not
used, because it deletes `model-best` when it starts and cannot resume.
"""

import os
import sys
import time
from collections.abc import Container
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from itertools import islice
from typing import Any

from spacy.language import Language
from spacy.schemas import ConfigSchemaTraining
from spacy.training import loop
from spacy.util import fix_random_seed, load_config, registry, resolve_dot_names
from thinc.api import Model

from spacy_crf_ner.encoders.transformer.network import PieceNetwork
from spacy_crf_ner.export.pruning import has_table, shrink
from spacy_crf_ner.nn.layer import NetworkShim, network_of, networks_in
from spacy_crf_ner.nn.network import Network
from spacy_crf_ner.nn.threads import one_thread
from spacy_crf_ner.pipeline.loading import crf_components, load_pipeline
from spacy_crf_ner.pipeline.textcat.model import classifiers
from spacy_crf_ner.training.checkpoint import restore_checkpoint
from spacy_crf_ner.training.held_out import refit_ngrams, teach_entities
from spacy_crf_ner.training.history import HISTORY_KEY, STEPS_KEY, Evaluation
from spacy_crf_ner.training.run_folder import RunFolder

_SECONDS_BETWEEN_CHECKPOINTS = 300


@dataclass
class _Progress:
    steps: int = 0
    seconds: float = 0.0
    history: list[Evaluation] = field(default_factory=list)
    losses: dict[str, float] = field(default_factory=dict)  # Since the last evaluation.
    tokens: int = 0  # Likewise.

    @property
    def best(self) -> Evaluation:
        """Of equal scores the latest, as in spaCy."""
        return max(reversed(self.history), key=lambda evaluation: evaluation["score"])

    @property
    def steps_without_gain(self) -> int:
        return self.steps - max(self.history, key=lambda evaluation: evaluation["score"])["step"]


class Run:
    def __init__(self, nlp: Language, folder: RunFolder) -> None:
        """`nlp` is freshly initialised or, if the folder has a checkpoint, loaded from it."""
        self._nlp, self._folder = nlp, folder
        config = nlp.config.interpolate()
        if config["training"]["seed"] is not None:
            fix_random_seed(config["training"]["seed"])
        self._settings = settings = registry.resolve(
            config["training"], schema=ConfigSchemaTraining
        )
        self._optimizer = settings["optimizer"]
        names = [settings["train_corpus"], settings["dev_corpus"]]
        train, dev = self._corpora = resolve_dot_names(config, names)
        self._evaluate = loop.create_evaluation_callback(nlp, dev, settings["score_weights"])
        self._progress = _Progress()
        if folder.checkpoint.exists():
            self._progress = _Progress(
                **restore_checkpoint(folder.checkpoint, nlp, self._optimizer)
            )
        self._peak_rate = 0.0
        for _ in range(self._progress.steps):
            self._optimizer.step_schedules()
            self._peak_rate = max(self._peak_rate, self._optimizer.learn_rate)
        batches = loop.create_train_batches(nlp, train, settings["batcher"], settings["max_epochs"])
        last = settings["max_steps"] + 1 if settings["max_steps"] else None
        self._batches = islice(batches, self._progress.steps, last)

    def train(self) -> Evaluation:
        """Train to the end, and return the evaluation of the best model."""
        keeps_threads = "OMP_NUM_THREADS" in os.environ or _has_a_transformer(self._nlp)
        with nullcontext() if keeps_threads else one_thread():
            return self._train()

    def _train(self) -> Evaluation:
        settings, progress = self._settings, self._progress
        # Evaluation and stopping are done here, where the steps of earlier processes count too.
        updates = loop.train_while_improving(
            self._nlp,
            self._optimizer,
            self._batches,
            lambda: (0.0, {}),
            dropout=settings["dropout"],
            accumulate_gradient=settings["accumulate_gradient"],
            exclude=settings["frozen_components"],
            annotating_components=settings["annotating_components"],
            before_update=settings["before_update"],
            eval_frequency=sys.maxsize,
            patience=0,
            max_steps=0,
        )
        with self._nlp.select_pipes(disable=settings["frozen_components"]):
            log_step, finalize_logger = settings["logger"](self._nlp, sys.stdout, sys.stderr)
        started = time.monotonic() - progress.seconds
        saved_at = progress.seconds
        info: dict[str, Any] = {"epoch": 0}
        try:
            for batch, info, _ in updates:
                self._count(batch, info["losses"], time.monotonic() - started)
                step = progress.steps - 1
                is_due = step > 0 and step % settings["eval_frequency"] == 0
                log_step(self._assess(info) if is_due else None)
                if is_due and 0 < settings["patience"] <= progress.steps_without_gain:
                    break
                if is_due or progress.seconds - saved_at > _SECONDS_BETWEEN_CHECKPOINTS:
                    self._folder.save_checkpoint(self._nlp, self._optimizer, asdict(progress))
                    saved_at = progress.seconds
            if progress.tokens:
                log_step(self._assess(info))
        finally:
            finalize_logger()
        self._polish_best()
        self._folder.finish({HISTORY_KEY: progress.history})
        return progress.best

    def _polish_best(self) -> None:
        """What is done only to the final pipeline."""
        config = self._nlp.config
        has_held_out = config["paths"].get("held_out")
        is_shrunk = config["system"].get("prune", True) and any(
            map(has_table, _networks(self._nlp))
        )
        if has_held_out or is_shrunk:
            best = load_pipeline(self._folder.best_so_far)
            if has_held_out:
                self._learn_held_out(best)
            if is_shrunk:
                self._shrink(best)
            self._folder.save_best(best)

    def _shrink(self, best: Language) -> None:
        weights, frozen = self._settings["score_weights"], self._settings["frozen_components"]
        evaluate = loop.create_evaluation_callback(best, self._corpora[1], weights)
        shrink(_networks(best, but=frozen), lambda: evaluate()[0])

    def _learn_held_out(self, best: Language) -> None:
        components = load_config(self._folder.config)["components"]
        tuned = [name for name, component in components.items() if "source" in component]
        seen, held_out = self._corpora[0](best), list(self._corpora[1](best))
        settings, rate = self._settings, self._peak_rate
        if classifiers(best).keys() - settings["frozen_components"]:
            refit_ngrams(best, [*seen, *held_out], rate=rate, tuned=tuned)
            return
        fix_random_seed(0)  # A resumed run ends as a whole one does.
        batcher, dropout = settings["batcher"], settings["dropout"]
        for component in crf_components(best):
            teach_entities(component, seen, held_out, batcher=batcher, rate=rate, dropout=dropout)

    def _count(self, batch: list[Any], losses: dict[str, float], seconds: float) -> None:
        progress = self._progress
        self._peak_rate = max(self._peak_rate, self._optimizer.learn_rate)
        progress.steps += 1
        progress.seconds = seconds
        progress.tokens += sum(map(len, batch))
        for name in list(losses):
            progress.losses[name] = progress.losses.get(name, 0.0) + float(losses.pop(name))
        self._nlp.meta[STEPS_KEY] = progress.steps

    def _assess(self, info: dict[str, Any]) -> dict[str, Any]:
        """Evaluate, keep the model if it is the best, and return what loggers expect."""
        nlp, progress = self._nlp, self._progress
        with nlp.use_params(self._optimizer.averages):
            score, scores = self._evaluate()
            evaluation = Evaluation(
                step=progress.steps,
                epoch=info["epoch"],
                loss=sum(progress.losses.values()) / max(1, progress.tokens),
                score=score,
                seconds=round(progress.seconds, 1),
            )
            progress.history.append(evaluation)
            info = info | {
                "step": progress.steps - 1,
                "score": score,
                "other_scores": scores,
                "losses": progress.losses,
                "seconds": int(progress.seconds),
            }
            progress.losses, progress.tokens = {}, 0
            if progress.best is evaluation:
                loop.update_meta(self._settings, nlp, info)
                nlp.meta[HISTORY_KEY] = progress.history
                before_to_disk = loop.create_before_to_disk_callback(
                    self._settings["before_to_disk"]
                )
                self._folder.save_best(before_to_disk(nlp))
        return info


def _networks(nlp: Language, *, but: Container[str] = ()) -> list[Network]:
    models = (getattr(each, "model", None) for name, each in nlp.pipeline if name not in but)
    return [each for model in models if isinstance(model, Model) for each in networks_in(model)]


def _has_a_transformer(nlp: Language) -> bool:
    """Ours, or any network from another library. Only these have work enough for many threads."""
    models = (getattr(component, "model", None) for _, component in nlp.pipeline)
    return any(
        not isinstance(node.shims[0], NetworkShim) or isinstance(network_of(node), PieceNetwork)
        for model in models
        if isinstance(model, Model)
        for node in model.walk()
        if node.shims
    )
