"""The model: a tok2vec, then a linear layer that scores tags, and the CRF's transitions."""

from collections.abc import Callable
from typing import Any

import numpy as np
from spacy.tokens import Doc
from thinc.api import Model
from thinc.types import Floats2d

from spacy_crf_ner.encoders.windowed import encode_docs
from spacy_crf_ner.errors import InputError
from spacy_crf_ner.nn.layer import network_layer, network_of
from spacy_crf_ner.nn.network import Network
from spacy_crf_ner.nn.predictors import Linear
from spacy_crf_ner.nn.saving import Arrays, Description
from spacy_crf_ner.tags import OUTSIDE, count_tags, legal_moves

# Scores for moving between tags, into a sentence and out of it, in float64; -inf where illegal.
MoveArrays = tuple[np.ndarray, np.ndarray, np.ndarray]

MOST_LAYERS = 8


class HeadPredictor(Linear):
    def __init__(self, description: Description, arrays: Arrays) -> None:
        super().__init__(arrays["weight"], arrays["bias"])
        legal = legal_moves(description["n_labels"])
        masks = (legal.transitions, legal.start, legal.end)
        transitions, self._start, self._end = (np.where(mask, 0.0, -np.inf) for mask in masks)
        self._transitions = transitions + arrays["transitions"].reshape(-1, *transitions.shape)
        self._moves: dict[tuple[float, float], tuple[MoveArrays, ...]] = {}

    def moves(self, bonuses: tuple[float, float]) -> tuple[MoveArrays, ...]:
        """Each move that opens an entity gains a bonus: the outermost layer's, or the others'."""
        if bonuses not in self._moves:
            opens = self._start == 0
            opens[OUTSIDE] = False
            openings = (opens * bonuses[layer > 0] for layer in range(len(self._transitions)))
            self._moves[bonuses] = tuple(
                (transitions + opening, self._start + opening, self._end)
                for transitions, opening in zip(self._transitions, openings, strict=True)
            )
        return self._moves[bonuses]


class CrfHead(Network[HeadPredictor]):
    """The layers' tags lie side by side in its scores, and their transitions one below another."""

    @property
    def layers(self) -> int:
        return self.settings["layers"]

    @property
    def width(self) -> int | None:
        """Of the vectors that it takes, or None if it has no weights."""
        return (self.description or {}).get("width")

    def make_module(self) -> Any:
        from spacy_crf_ner.pipeline.ner.head_module import CrfHeadModule

        return CrfHeadModule(**self.settings)

    def make_predictor(self, description: Description, arrays: Arrays) -> HeadPredictor:
        return HeadPredictor(description, arrays)

    def load(self, description: Description, arrays: Arrays) -> None:
        tags = count_tags(description["n_labels"])
        shapes = (self.layers * tags, description["width"]), (self.layers * tags, tags)
        if (arrays["weight"].shape, arrays["transitions"].shape) != shapes:
            raise ValueError("The CRF's weights do not fit its labels, width and layers.")
        super().load(description, arrays)

    def move_arrays(
        self, entity_bonus: float = 0.0, inner_bonus: float = 0.0
    ) -> tuple[MoveArrays, ...]:
        """For each layer, from the outermost inwards."""
        return self.predictor.moves((entity_bonus, inner_bonus))

    def predict(self, inputs: Any) -> Any:
        self.check_width(inputs)
        return super().predict(inputs)

    def check_width(self, vectors: Any) -> None:
        if vectors.shape[1] != self.width:
            raise InputError(
                f"The CRF takes vectors of width {self.width}, and its encoder gives "
                f"{vectors.shape[1]}. To source it without its shared encoder, first call "
                "nlp.replace_listeners on the source."
            )


def build_crf(
    tok2vec: Model[list[Doc], list[Floats2d]],
    learn_transitions: bool = True,
    lr_scale: float = 1.0,
    layers: int = 1,
) -> Model[list[Doc], Floats2d]:
    """Scores each BILUO tag at each token.

    tok2vec: One of our encoders, any other spaCy tok2vec, or a listener.
    learn_transitions: False trains a softmax at each token. Decoding still allows only legal tags.
    lr_scale: The learning rate of this layer, as a multiple of the optimizer's.
    layers: How deep entities may nest. Each depth has a CRF of its own on the one encoder.
    """
    if not 1 <= layers <= MOST_LAYERS:
        raise InputError(f"layers is from 1 to {MOST_LAYERS}; got {layers}")
    network = CrfHead(learn_transitions=learn_transitions, lr_scale=lr_scale, layers=layers)
    head = network_layer("crf_head", network)
    return Model(
        "crf", _forward, init=_initialize, layers=[tok2vec, head], refs={"tok2vec": tok2vec}
    )


def head_of(model: Model[Any, Any]) -> CrfHead:
    head = network_of(model.layers[1])
    assert isinstance(head, CrfHead)
    return head


def _initialize(model: Model[Any, Any], X: list[Doc] | None = None, Y: Any = None) -> None:
    tok2vec, layer = model.layers
    tok2vec.initialize(X=X)
    width = tok2vec.maybe_get_dim("nO") if "nO" in tok2vec.dim_names else None
    head = network_of(layer).module
    head.rebuild({"width": width or tok2vec.predict(X)[0].shape[1], "n_labels": head.n_labels})


def _forward(model: Model[Any, Any], docs: list[Doc], is_train: bool) -> tuple[Floats2d, Callable]:
    tok2vec, head = model.layers
    vectors, backprop_tok2vec = encode_docs(tok2vec, docs, is_train)
    scores, backprop_head = head(vectors, is_train)
    return scores, lambda gradient: backprop_tok2vec(backprop_head(gradient))
