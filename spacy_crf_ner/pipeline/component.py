"""The `crf_ner` component."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from safetensors import SafetensorError
from spacy.language import Language
from spacy.pipeline import Tok2Vec, TrainablePipe
from spacy.pipeline.tok2vec import Tok2VecListener
from spacy.tokens import Doc, Span
from spacy.training import Example, validate_examples, validate_get_examples
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer, set_dropout_rate, to_numpy
from thinc.types import Floats2d

from spacy_crf_ner.encoders.devices import predict_in_batches, selected, tokens_at_once
from spacy_crf_ner.encoders.torch_layer import network_of
from spacy_crf_ner.encoders.windowed import WindowEncoder, attacks_on, window_encoder, word_rows
from spacy_crf_ner.encoders.windows import (
    Window,
    WindowPlan,
    batch_in_order,
    cut_windows,
)
from spacy_crf_ner.encoders.words import Words, read_words
from spacy_crf_ner.errors import InputError
from spacy_crf_ner.pipeline.alternatives import best_readings
from spacy_crf_ner.pipeline.confidence import register_extension, set_confidence
from spacy_crf_ner.pipeline.decoder import Decoder, Found, ScoredWindow, decode, slice_scores
from spacy_crf_ner.pipeline.gold import Survey
from spacy_crf_ner.pipeline.head import CrfHead
from spacy_crf_ner.pipeline.loss import Targets
from spacy_crf_ner.pipeline.presets import Presets
from spacy_crf_ner.pipeline.requirements import declare_requirements

SAVED_FORMAT = 1
_SAMPLE_SIZE = 100
_UNCALIBRATED = {"temperature": 1.0, "entity_bonus": 0.0}


class ScoredDoc(NamedTuple):
    words: Words
    windows: list[ScoredWindow]


class Decision(NamedTuple):
    presets: Presets
    entities: list[Found]  # The new ones, over tokens.


class CrfNer(TrainablePipe):
    """Finds named entities with a CRF, and gives each its probability.

        nlp.add_pipe("crf_ner", config={"threshold": 0.5})
        ...
        for ent in nlp("Pat Jones visited Seoul.").ents:
            print(ent.text, ent.label_, ent._.confidence)

    The keyword arguments are run-time settings. They are not saved with the weights, so
    `spacy.load(path, config=...)` can change them.
    """

    def __init__(
        self,
        vocab: Vocab,
        model: Model[list[Doc], Floats2d],
        name: str = "crf_ner",
        *,
        threshold: float = 0.0,
        lookahead: int | None = None,
        newline_ends_sentence: bool = False,
        overwrite: bool = False,
        scorer: Callable[..., dict[str, Any]] | None = None,
        nlp: Language | None = None,
    ) -> None:
        super().__init__(vocab, model, name, format=SAVED_FORMAT, labels=[], **_UNCALIBRATED)
        if not 0 <= threshold <= 1:
            raise InputError(f"threshold is a probability from 0 to 1; got {threshold}")
        self.threshold = threshold
        self.lookahead = lookahead
        self.newline_ends_sentence = newline_ends_sentence
        self.overwrite = overwrite
        self.scorer = scorer
        self._nlp = nlp  # Where a shared encoder is found.
        WindowPlan.for_lookahead(lookahead)
        if not isinstance(model.layers[0], Tok2VecListener):  # spaCy links those later.
            self.window_plan()
        register_extension()

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.cfg["labels"])

    @property
    def label_data(self) -> list[str]:
        return list(self.labels)

    @property
    def is_resizable(self) -> bool:
        return True

    @property
    def head(self) -> CrfHead:
        return network_of(self.model.layers[1])

    @property
    def encoder(self) -> WindowEncoder | None:
        """Our encoder, own or listened to, or None if the tok2vec needs whole Docs."""
        tok2vec = self.model.layers[0]
        is_shared = isinstance(tok2vec, Tok2VecListener)
        for _, component in self._nlp.components if self._nlp and is_shared else ():
            if isinstance(component, Tok2Vec) and tok2vec in component.listeners:
                return window_encoder(component.model)
        return window_encoder(tok2vec)

    def window_plan(self) -> WindowPlan:
        if self.lookahead is not None and self.encoder is None:
            raise InputError(
                f"lookahead needs {self.name!r} to have a BiLSTM or transformer encoder from "
                "spacy_crf_ner. Its tok2vec reads whole Docs."
            )
        return WindowPlan.for_lookahead(self.lookahead)

    def add_label(self, label: str) -> int:
        """Add a label, to a trained model too. Returns 0 if it was there, and 1 otherwise."""
        if not isinstance(label, str) or not label:
            raise InputError(f"A label is a string that is not empty; got {label!r}")
        if label in self.labels:
            return 0
        self.cfg["labels"].append(label)
        self.vocab.strings.add(label, allow_transient=False)
        if self.head.width is not None:
            self.head.grow(len(self.labels))
        return 1

    # Prediction

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for docs in batch_in_order(stream, len, tokens_at_once(self.head.device), most=batch_size):
            yield from super().pipe(docs, batch_size=len(docs))

    def predict(self, docs: Iterable[Doc]) -> list[Decision]:
        docs = list(docs)
        return self.find_entities(docs, self.score_docs(docs))

    def find_entities(self, docs: Sequence[Doc], scored: list[ScoredDoc]) -> list[Decision]:
        presets = [
            Presets(replaced=doc.ents) if self.overwrite else Presets.of(doc) for doc in docs
        ]
        decoders = [Decoder() for _ in docs]
        for decoder, fixed, (words, windows) in zip(decoders, presets, scored, strict=True):
            decoder.push(fixed.constrain(words, windows))
        decoded = zip(presets, scored, self.decode(decoders), strict=True)
        return [Decision(fixed, fixed.place(each.words, found)) for fixed, each, found in decoded]

    def set_annotations(self, docs: Iterable[Doc], predictions: list[Decision]) -> None:
        for doc, (presets, entities) in zip(docs, predictions, strict=True):
            spans = self._spans(doc, entities)
            presets.write(doc, spans)
            for span, entity in zip(spans, entities, strict=True):
                set_confidence(span, entity.confidence)

    def alternatives(self, doc: Doc, n: int = 5) -> list[tuple[list[Span], float]]:
        """The `n` most probable sets of entities for the whole Doc, best first.

        Each holds the entities that other components set. `threshold` does not apply.
        """
        presets = Presets() if self.overwrite else Presets.of(doc, keep_own=False)
        [(words, windows)] = self.score_docs([doc])
        moves = self.head.decoding_moves(self.cfg["entity_bonus"])
        cores = [window.core for window in presets.constrain(words, windows)]
        scores = np.concatenate(cores or [np.empty((0, len(moves.start)))])
        readings = best_readings(words, scores, moves, n=n, temperature=self.cfg["temperature"])
        return [
            (sorted([*presets.entities, *self._spans(doc, presets.place(words, found))]), value)
            for found, value in readings
        ]

    def score_docs(self, docs: Sequence[Doc]) -> list[ScoredDoc]:
        self._require_weights()
        plan = self.window_plan()
        words = [read_words(doc, newline_ends_sentence=self.newline_ends_sentence) for doc in docs]
        windows = [cut_windows(each, plan) for each in words]
        flat = [window for each in windows for window in each]
        if flat and (self.encoder is None or self._is_encoded(docs)):
            with selected(self.head.device):
                scores = to_numpy(self.model.predict(list(docs)))[word_rows(docs, words)]
            scored = slice_scores(flat, scores, with_previews=False)
            if self.encoder is not None:
                # A Doc's tensor lacks the vectors of right contexts, which a stream would see.
                again = self.score_windows([each for each in flat if not each.ends_sentence])
                pairs = zip(flat, scored, strict=True)
                scored = (each if cut.ends_sentence else next(again) for cut, each in pairs)
        else:
            scored = self.score_windows(flat)
        per_doc = zip(words, windows, strict=True)
        return [ScoredDoc(each, list(islice(scored, len(own)))) for each, own in per_doc]

    def score_windows(self, windows: Sequence[Window]) -> Iterator[ScoredWindow]:
        """Scores on the CPU, in order. Needs our own encoder, unless there are no windows."""
        self._require_weights()
        encoder, head = self.encoder, self.model.layers[1]

        def score(batch: list[Window]) -> np.ndarray:
            assert encoder is not None
            # The decoder looks through the right context, so that is scored as core too.
            widened = [Window(texts, gaps, start, len(texts)) for texts, gaps, start, _ in batch]
            return to_numpy(head.predict(encoder.predict(widened)))

        for batch, scores in predict_in_batches(score, windows, self.head.device):
            yield from slice_scores(batch, scores, with_previews=True)

    def decode(self, decoders: Sequence[Decoder]) -> list[list[Found]]:
        moves = self.head.move_arrays(self.cfg["entity_bonus"])
        return decode(
            decoders, moves, temperature=self.cfg["temperature"], threshold=self.threshold
        )

    def _is_encoded(self, docs: Sequence[Doc]) -> bool:
        """Whether a shared encoder has left on the Docs the vectors of the windows that we cut."""
        return (
            window_encoder(self.model.layers[0]) is None
            and self.lookahead is None
            and not self.newline_ends_sentence
            and all(np.shape(doc.tensor) == (len(doc), self.head.width) for doc in docs if len(doc))
        )

    def _spans(self, doc: Doc, entities: list[Found]) -> list[Span]:
        labels = self.cfg["labels"]
        return [Span(doc, start, end, labels[label]) for start, end, label, _ in entities]

    def _require_weights(self) -> None:
        if self.head.width is None:
            raise InputError(
                f"[E109] {self.name!r} has no weights. Call nlp.initialize() and train it, or load "
                "a trained pipeline."
            )

    # Training

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: list[str] | None = None,
    ) -> None:
        """Make fresh weights for `labels` and the labels of the examples."""
        validate_get_examples(get_examples, "CrfNer.initialize")
        survey = Survey(get_examples())
        survey.check_alignment()
        for label in [*(labels or ()), *sorted(survey.labels)]:
            self.add_label(label)
        if survey.is_annotated and not self.labels:
            raise InputError(
                "The training examples hold no entities. If they come later in a streamed corpus, "
                f"list them in the config: [initialize.components.{self.name}] labels = [...]"
            )
        self.cfg.update(_UNCALIBRATED)
        self.head.n_labels = len(self.labels)
        docs = (example.predicted for example in get_examples())
        self.model.initialize(X=list(islice(filter(len, docs), _SAMPLE_SIZE)))
        if nlp is not None:
            declare_requirements(nlp)

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """Learn from a batch. Labels that are new to the model are added."""
        examples = list(examples)
        validate_examples(examples, "CrfNer.update")
        self._require_weights()
        for label in sorted({span.label_ for each in examples for span in each.reference.ents}):
            self.add_label(label)
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        if not any(len(example) for example in examples):
            return losses
        self.cfg["entity_bonus"] = 0.0  # It made up for other weights.
        set_dropout_rate(self.model, drop)
        targets = Targets(examples, self.labels, self.head)
        with attacks_on(self.model.layers[0]) as attacks:
            scores, backprop = self.model.begin_update([each.predicted for each in examples])
        loss, gradient = targets.loss_and_gradient(scores)
        backprop(gradient)
        for encode_again in attacks:
            targets.backward(self.head(encode_again()))
        if sgd not in (None, False):
            self.finish_update(sgd)
        losses[self.name] += loss
        return losses

    def get_loss(self, examples: Iterable[Example], scores: Floats2d) -> tuple[float, Floats2d]:
        """The loss, and its gradient at each token's scores."""
        return Targets(list(examples), self.labels, self.head).loss_and_gradient(scores)

    # Loading

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        with self._checked_load(str(path)):
            return super().from_disk(path, exclude=exclude)

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        with self._checked_load("the given bytes"):
            return super().from_bytes(bytes_data, exclude=exclude)

    @contextmanager
    def _checked_load(self, source: str) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (OSError, ValueError, KeyError, RuntimeError, SafetensorError) as error:
            raise InputError(
                f"Cannot load {self.name!r} from {source}. It is incomplete or damaged, or does "
                f"not match the pipeline's config. The cause: {str(error).strip()[:300]}"
            ) from error
        finally:
            if self.cfg["format"] > SAVED_FORMAT:
                raise InputError(
                    f"{source} is in saved format {self.cfg['format']}, and this release reads up "
                    f"to {SAVED_FORMAT}. Upgrade spacy-crf-ner."
                )
        if self.head.width is not None and self.head.n_labels != len(self.labels):
            raise InputError(f"Cannot load {self.name!r} from {source}: its labels are missing.")
