"""A pooled encoder and a linear n-gram model, whose scores are added."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from thinc.api import Model, NumpyOps, get_torch_default_device, to_numpy
from thinc.types import Floats2d

from spacy_crf_ner.batching import batch_in_order
from spacy_crf_ner.errors import InputError, import_extra
from spacy_crf_ner.nn.devices import selected, tokens_at_once
from spacy_crf_ner.nn.layer import network_layer, network_of
from spacy_crf_ner.nn.network import Network
from spacy_crf_ner.nn.predictors import Linear
from spacy_crf_ner.nn.saving import SAVED_FORMAT, Arrays, Description, check_format
from spacy_crf_ner.pipeline.textcat.ngrams import NgramPredictor
from spacy_crf_ner.pipeline.textcat.pooling import pool
from spacy_crf_ner.text.docs import text_of

GROUPS = "groups"  # If classes were merged or dropped: each trained one's new number, or -1.
NOT_TRAINABLE = "This classifier's classes were merged or dropped. Train the original instead."
_NAME = "crf_classifier"
_OPS = NumpyOps()  # `textcat` reads the scores one by one, and would wait on a GPU for each.


class ClassPredictor(Linear):
    def __init__(self, arrays: Arrays) -> None:
        super().__init__(arrays["linear.weight"], arrays["linear.bias"])
        self.mix = arrays["mix"]  # What each half is multiplied by.


class ClassHead(Network[ClassPredictor]):
    """Its description holds the classifier's saved format. Format 1 had no number."""

    def make_module(self) -> Any:
        from spacy_crf_ner.pipeline.textcat.head_module import ClassHeadModule

        return ClassHeadModule(**self.settings)

    def make_predictor(self, description: Description, arrays: Arrays) -> ClassPredictor:
        return ClassPredictor(arrays)

    def load(self, description: Description, arrays: Arrays) -> None:
        check_format(description.get("format", 1), "This classifier")
        super().load(description | {"format": SAVED_FORMAT}, arrays)


class NgramNetwork(Network[NgramPredictor]):
    def make_module(self) -> Any:
        from spacy_crf_ner.pipeline.textcat.ngram_module import NgramModule

        return NgramModule(**self.settings)

    def make_predictor(self, description: Description, arrays: Arrays) -> NgramPredictor:
        return NgramPredictor(arrays)


def build_classifier(
    tok2vec: Model[list[Doc], list[Floats2d]],
    exclusive_classes: bool = True,
    balance: float = 0.0,
    pooling: str = "max",
    lr_scale: float = 1.0,
    ngram_lr_scale: float = 400.0,
    max_ngrams: int = 500_000,
) -> Model[list[Doc], Floats2d]:
    """A probability for each class.

    tok2vec: One of our encoders, any other spaCy tok2vec, or a listener.
    exclusive_classes: True for `textcat`, and False for `textcat_multilabel`.
    balance: From 0, where each text counts alike in training, to 1, where each class does.
    pooling: "max" or "mean", over all the words of a text.
    lr_scale, ngram_lr_scale: The head's and the n-grams' rates, as multiples of the optimizer's.
    max_ngrams: The table stops growing at this many distinct n-grams.
    """
    if not 0 <= balance <= 1 or pooling not in ("max", "mean"):
        raise InputError(
            f'balance is from 0 to 1, and pooling is "max" or "mean"; got {balance} and {pooling!r}'
        )
    head = network_layer("class_head", ClassHead(lr_scale=lr_scale))
    ngrams = network_layer("ngrams", NgramNetwork(max_ngrams=max_ngrams, lr_scale=ngram_lr_scale))
    return Model(
        _NAME,
        _forward,
        init=_initialize,
        layers=[tok2vec, head, ngrams],
        dims={"nO": None},
        ops=_OPS,
        refs={"tok2vec": tok2vec},
        attrs={"multi_label": not exclusive_classes, "balance": balance, "pooling": pooling},
    )


def score_halves(model: Model[Any, Any], docs: Sequence[Doc]) -> np.ndarray:
    """`[docs, classes, 2]`: the encoder's logits and the n-grams' margins."""
    head, ngrams = map(network_of, model.layers[1:])
    parts = []
    for batch in batch_in_order(docs, len, tokens_at_once(head.device)):
        with selected(head.device):
            pooled = pool(model.layers[0], batch, model.attrs["pooling"])
            if pooled.shape[1] != (head.description or {})["width"]:
                raise InputError("The classifier was trained on an encoder of another width.")
            halves = head.predict(pooled), ngrams.predict(list(map(text_of, batch)))
        parts.append(np.stack(list(map(to_numpy, halves)), 2))
    return np.concatenate(parts)


def classifiers(nlp: Language) -> dict[str, Any]:
    """The enabled components that have this model, by name."""
    models = {name: getattr(component, "model", None) for name, component in nlp.pipeline}
    names = [name for name, model in models.items() if getattr(model, "name", None) == _NAME]
    return {name: nlp.get_pipe(name) for name in names}


def _initialize(model: Model[Any, Any], X: list[Doc] | None = None, Y: Any = None) -> None:
    tok2vec, head, ngrams = model.layers
    tok2vec.initialize(X=X)
    classes = Y.shape[1]
    model.set_dim("nO", classes, force=True)
    shape = {"width": tok2vec.get_dim("nO"), "classes": classes, "format": SAVED_FORMAT}
    for layer, description in (head, shape), (ngrams, {"classes": classes, "rows": 1}):
        network_of(layer).module.rebuild(description)
        network_of(layer).module.to(get_torch_default_device())


def _forward(model: Model[Any, Any], docs: list[Doc], is_train: bool) -> tuple[Any, Callable]:
    head = network_of(model.layers[1])
    if head.description is None:
        raise InputError("[E109] The classifier has no weights. Call nlp.initialize() and train.")
    if is_train:
        if GROUPS in model.attrs:
            raise InputError(NOT_TRAINABLE)
        import_extra("torch", extra="train")
        from spacy_crf_ner.pipeline.textcat.learning import begin_update

        return begin_update(model, docs)
    logits = score_halves(model, docs) @ head.predictor.mix
    if GROUPS in model.attrs:
        logits = _grouped(logits, np.array(model.attrs[GROUPS]), model.attrs["multi_label"])
    scores = _OPS.sigmoid(logits) if model.attrs["multi_label"] else _OPS.softmax(logits)
    # `textcat` gives zeros to an empty Doc that comes alone, so one in a batch gets them too.
    return scores * np.array([[len(doc) > 0] for doc in docs]), lambda gradient: []


def _grouped(logits: np.ndarray, groups: np.ndarray, multi_label: bool) -> np.ndarray:
    """The probabilities of exclusive classes add up. Of others, the highest stands for all."""
    join = (np.maximum if multi_label else np.logaddexp).reduce
    return np.stack([join(logits[:, groups == each], 1) for each in range(groups.max() + 1)], 1)
