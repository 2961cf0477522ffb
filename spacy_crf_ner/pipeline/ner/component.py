"""The `crf_ner` component."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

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

from spacy_crf_ner.batching import batch_in_order
from spacy_crf_ner.encoders.bilstm.from_ready import ReadyNetwork
from spacy_crf_ner.encoders.windowed import (
    WindowEncoder,
    window_encoder,
)
from spacy_crf_ner.errors import InputError
from spacy_crf_ner.nn.devices import selected, tokens_at_once
from spacy_crf_ner.nn.layer import network_of
from spacy_crf_ner.nn.saving import SAVED_FORMAT, check_format
from spacy_crf_ner.pipeline.ner.alternatives import best_readings
from spacy_crf_ner.pipeline.ner.confidence import register_extension
from spacy_crf_ner.pipeline.ner.gold import Survey, spans_of
from spacy_crf_ner.pipeline.ner.head import CrfHead, head_of
from spacy_crf_ner.pipeline.ner.head_start import USUAL_TEMPERATURE, guess_head
from spacy_crf_ner.pipeline.ner.label_numbers import LabelNumbers, number_labels
from spacy_crf_ner.pipeline.ner.presets import Presets, to_spans, write_entities
from spacy_crf_ner.pipeline.ner.reading import ScannerSource, unit_of
from spacy_crf_ner.pipeline.ner.recognizer import Place, Recognizer
from spacy_crf_ner.pipeline.ner.scores import Scores, lay_out_scores
from spacy_crf_ner.pipeline.requirements import declare_requirements
from spacy_crf_ner.text.docs import read_tokens, text_of
from spacy_crf_ner.text.scanner import Scanned, Scanner
from spacy_crf_ner.text.windows import CORE_END, CORE_START, WindowPlan, cut_windows

if TYPE_CHECKING:
    from spacy_crf_ner.pipeline.ner.targets import Targets

_SAMPLE_SIZE = 100
_NO_BONUS = {"entity_bonus": 0.0, "inner_bonus": 0.0}
_UNCALIBRATED = {"temperature": 1.0, **_NO_BONUS}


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
        self._nlp = nlp  # Where a shared encoder is found.
        self._scanners = None if nlp is None else ScannerSource(nlp)
        self.threshold = threshold
        self.lookahead = lookahead
        self.newline_ends_sentence = newline_ends_sentence
        self.overwrite = overwrite
        self.scorer = scorer
        if not isinstance(model.layers[0], Tok2VecListener):  # spaCy links those later.
            self.window_plan()
        register_extension()

    @property
    def threshold(self) -> float:
        return self._threshold

    @threshold.setter
    def threshold(self, value: float) -> None:
        if not 0 <= value <= 1:
            raise InputError(f"threshold is a probability from 0 to 1; got {value}")
        self._threshold = value

    @property
    def lookahead(self) -> int | None:
        return self._lookahead

    @lookahead.setter
    def lookahead(self, value: int | None) -> None:
        self._plan, self._lookahead = WindowPlan.for_lookahead(value), value

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.numbers.of)

    @property
    def numbers(self) -> LabelNumbers:
        return number_labels(tuple(self.cfg["labels"]))

    @property
    def is_nested(self) -> bool:
        return self.head.layers > 1

    @property
    def label_data(self) -> list[str]:
        return list(self.labels)

    @property
    def is_resizable(self) -> bool:
        return True

    def set_output(self, nO: int) -> None:
        """spaCy's way to make room for labels. `add_label` makes it, so it never needs calling."""
        if nO < len(self.labels):
            raise InputError(f"{self.name!r} has {len(self.labels)} labels, and cannot drop any.")

    @property
    def head(self) -> CrfHead:
        return head_of(self.model)

    @property
    def encoder(self) -> WindowEncoder | None:
        """Our encoder, own or listened to, or None if the tok2vec needs whole Docs."""
        tok2vec = self.model.layers[0]
        is_shared = isinstance(tok2vec, Tok2VecListener)
        for _, component in self._nlp.components if self._nlp and is_shared else ():
            if isinstance(component, Tok2Vec) and tok2vec in component.listeners:
                return window_encoder(component.model)
        return window_encoder(tok2vec)

    @property
    def ready_lang(self) -> str | None:
        """The ready pipeline from which the encoder started, if it did."""
        network = self.encoder and network_of(self.encoder)
        return network.lang if isinstance(network, ReadyNetwork) else None

    def window_plan(self) -> WindowPlan:
        if self.lookahead is not None and self.encoder is None:
            raise InputError(
                f"lookahead needs {self.name!r} to have a BiLSTM or transformer encoder from "
                "spacy_crf_ner. Its tok2vec reads whole Docs."
            )
        return self._plan

    @property
    def scanner(self) -> Scanner | None:
        """What makes the model's words from raw text, or None if they are a Doc's tokens."""
        if self._nlp is None or self._scanners is None or self.encoder is None:
            return None
        return self._scanners.scanner(self.cfg.get("reads") or unit_of(self._nlp.tokenizer))

    def recognizer(self) -> Recognizer:
        self._require_weights()
        encoder = self.encoder
        return Recognizer(
            scanner=self.scanner,
            encoder=None if encoder is None else network_of(encoder),
            head=self.head,
            labels=self.numbers,
            moves=self.head.move_arrays(self.cfg["entity_bonus"], self.cfg.get("inner_bonus", 0.0)),
            plan=self.window_plan(),
            temperature=float(self.cfg["temperature"]),
            threshold=self.threshold,
            newline_ends_sentence=self.newline_ends_sentence,
            ties_compounds=self.cfg.get("ties_compounds", False),
        )

    def add_label(self, label: str) -> int:
        """Add a label, to a trained model too. Returns 0 if it was there, and 1 otherwise."""
        if not isinstance(label, str) or not label:
            raise InputError(f"A label is a string that is not empty; got {label!r}")
        if label in self.labels:
            return 0
        self.cfg["labels"].append(label)
        self.vocab.strings.add(label, allow_transient=False)
        if self.head.width is not None:
            self.head.module.grow(len(self.cfg["labels"]))
        return 1

    # Prediction

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for docs in batch_in_order(stream, len, tokens_at_once(self.head.device), most=batch_size):
            yield from super().pipe(docs, batch_size=len(docs))

    def predict(self, docs: Iterable[Doc]) -> list[list[Place]]:
        docs, recognizer = list(docs), self.recognizer()
        presets = [Presets() if self.overwrite else Presets.of(doc) for doc in docs]
        scanned, scores = self.score_docs(recognizer, docs, presets)
        places = recognizer.place(scanned, recognizer.decode(scores))
        return [fixed.around(own) for fixed, own in zip(presets, places, strict=True)]

    def set_annotations(self, docs: Iterable[Doc], predictions: list[list[Place]]) -> None:
        for doc, places in zip(docs, predictions, strict=True):
            write_entities(doc, places, overwrite=self.overwrite, nested=self.is_nested)

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        return super().score(examples, nested=self.is_nested, **kwargs)

    def alternatives(self, doc: Doc, n: int = 5) -> list[tuple[list[Span], float]]:
        """The `n` most probable sets of entities for the whole Doc, best first.

        Each holds the entities that other components set. `threshold` does not apply. A nested
        model gives its outermost entities.
        """

        def presets() -> Presets:
            return Presets() if self.overwrite else Presets.of(doc, keep_own=False)

        recognizer, fixed = self.recognizer(), presets()
        scanned, scores = self.score_docs(recognizer, [doc], [fixed])
        if not len(scanned.words):
            return [(list(fixed.entities), 1.0)]
        readings = [
            (fixed.around(recognizer.place(scanned, found)[0]), probability)
            for found, probability in best_readings(recognizer, list(scores), n)
        ]
        to_spans(doc, [place for places, _ in readings for place in places])  # Splits tokens once.
        kept = presets().entities
        return [(sorted([*kept, *to_spans(doc, places)]), value) for places, value in readings]

    def score_docs(
        self, recognizer: Recognizer, docs: list[Doc], presets: Sequence[Presets] = ()
    ) -> tuple[Scanned, Iterable[Scores]]:
        """The Docs' words and their scores, with those that are taken barred from entities."""
        scanned, token_rows = self._read(recognizer, docs)
        if any(fixed.taken is not None for fixed in presets):
            for fixed, words in zip(presets, scanned.by_text(), strict=True):
                fixed.bar(words)
        windows = cut_windows(scanned.words, recognizer.plan)
        # A Doc's tensor lacks the vectors of right contexts, which a stream would see.
        is_encoded = token_rows is not None and len(scanned.words) == windows.lengths().sum()
        if not len(windows) or (recognizer.encoder is not None and not is_encoded):
            return scanned, recognizer.score(windows)
        with selected(self.head.device):
            rows = to_numpy(self.model.predict(docs))[token_rows]
        batches, start = [], 0
        for batch in windows.batches(tokens_at_once(self.head.device)):
            own = batch.rows(CORE_START)
            batches.append(
                lay_out_scores(batch, rows[own + (start - own[0])], layers=self.head.layers)
            )
            start += batch.lengths(CORE_START, CORE_END).sum()
        return scanned, batches

    def _read(self, recognizer: Recognizer, docs: list[Doc]) -> tuple[Scanned, np.ndarray | None]:
        """The words and, if the tok2vec has a vector for each among its tokens', their rows."""
        scanned = recognizer.scanner and recognizer.scan(list(map(text_of, docs)))
        is_encoded = recognizer.encoder is None or self._is_encoded(docs)
        if scanned and not is_encoded:
            return scanned, None
        tokens, rows = read_tokens(docs, "ends" if self.newline_ends_sentence else "judged")
        if scanned and not np.array_equal(scanned.words.spans, tokens.words.spans):
            return scanned, None
        return tokens, rows if is_encoded else None

    def _is_encoded(self, docs: Sequence[Doc]) -> bool:
        """Whether a shared encoder has left on the Docs the vectors of the windows that we cut."""
        return (
            window_encoder(self.model.layers[0]) is None
            and self.lookahead is None
            and not self.newline_ends_sentence
            and all(np.shape(doc.tensor) == (len(doc), self.head.width) for doc in docs if len(doc))
        )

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
        self._note_unit()
        survey = Survey(
            get_examples(), lambda doc: self._read_to_train([doc])[0].words, layers=self.head.layers
        )
        survey.check_alignment()
        for label in [*(labels or ()), *sorted(survey.labels)]:
            self.add_label(label)
        if survey.is_annotated and not self.labels:
            raise InputError(
                "The training examples hold no entities. If they come later in a streamed corpus, "
                f"list them in the config: [initialize.components.{self.name}] labels = [...]"
            )
        self.cfg.update(_UNCALIBRATED, ties_compounds=False)
        self.head.module.n_labels = len(self.cfg["labels"])
        docs = (example.predicted for example in get_examples())
        self.model.initialize(X=list(islice(filter(len, docs), _SAMPLE_SIZE)))
        if self.ready_lang:
            self.head.module.start_from(guess_head(self.ready_lang, self.numbers, get_examples()))
            self.cfg["temperature"] = USUAL_TEMPERATURE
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
        spans = [span for each in examples for span in spans_of(each.reference, self.is_nested)]
        for label in sorted({span.label_ for span in spans}):
            self.add_label(label)
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        docs = [each.predicted for each in examples]
        scanned, token_rows = self._read_to_train(docs)
        if not len(scanned.words):
            return losses
        # These made up for other weights.
        self.cfg.update(_NO_BONUS, ties_compounds=False)
        set_dropout_rate(self.model, drop)
        targets = self._targets(examples, scanned)
        from spacy_crf_ner.pipeline.ner import learning

        if token_rows is None or window_encoder(self.model.layers[0]):
            loss = learning.learn_from_words(self.model, scanned.words, targets)
        else:
            loss = learning.learn_from_tokens(self.model, docs, token_rows, targets)
        if sgd not in (None, False):
            self.finish_update(sgd)
        losses[self.name] += loss
        return losses

    def get_loss(self, examples: Iterable[Example], scores: Floats2d) -> tuple[float, Floats2d]:
        """The loss, and its gradient at each token's scores."""
        examples = list(examples)
        scanned, token_rows = read_tokens([each.predicted for each in examples])
        rows = self.model.ops.asarray1i(token_rows)
        targets = self._targets(examples, scanned)
        loss, gradient = targets.loss_and_gradient(scores[rows])
        whole = self.model.ops.xp.zeros_like(scores)
        whole[rows] = gradient
        return loss, whole

    def _targets(self, examples: list[Example], scanned: Scanned) -> "Targets":
        head = self.head.module  # Names the extra, if torch is missing.
        from spacy_crf_ner.pipeline.ner.targets import Targets

        return Targets(examples, scanned, self.numbers, head)

    def _read_to_train(self, docs: list[Doc]) -> tuple[Scanned, np.ndarray | None]:
        """A tok2vec that is shared, or not ours, learns from a gradient for each token."""
        if window_encoder(self.model.layers[0]) and (scanner := self.scanner):
            return scanner.scan(list(map(text_of, docs))), None
        return read_tokens(docs)

    def _note_unit(self) -> None:
        if self._nlp is not None:
            self.cfg["reads"] = unit_of(self._nlp.tokenizer)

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
            check_format(self.cfg["format"], source)
        if "reads" not in self.cfg:  # Format 1 read whatever its pipeline's tokenizer made.
            self._note_unit()
        self.cfg["format"] = SAVED_FORMAT
        if (saved := self.head.description) and saved["n_labels"] != len(self.cfg["labels"]):
            raise InputError(f"Cannot load {self.name!r} from {source}: its labels are missing.")
