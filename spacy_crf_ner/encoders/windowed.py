"""`with_windows` makes a spaCy tok2vec of a network that encodes windows."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from thinc.api import Model, get_torch_default_device
from thinc.types import Floats2d

from spacy_crf_ner.errors import InputError
from spacy_crf_ner.nn.devices import predict_in_batches, selected
from spacy_crf_ner.nn.layer import network_layer, network_of
from spacy_crf_ner.nn.network import Network
from spacy_crf_ner.text.docs import read_tokens
from spacy_crf_ner.text.windows import (
    WindowPlan,
    Windows,
    cut_windows,
)

Tok2Vec = Model[list[Doc], list[Floats2d]]
WindowEncoder = Model[Windows, Floats2d]

_NAME = "with_windows"


def with_windows(name: str, network: Network, *, joined: float, small: float) -> Tok2Vec:
    """In training, sentences run on in a share `joined` of batches, and are cut in `small`."""
    return Model(
        _NAME,
        _forward,
        init=_initialize,
        layers=[network_layer(name, network)],
        dims={"nO": None},
        attrs={"joined": joined, "small": small},
    )


def window_encoder(tok2vec: Model[Any, Any]) -> WindowEncoder | None:
    """The layer inside one of our encoders, or None for a tok2vec that needs whole Docs."""
    return tok2vec.layers[0] if tok2vec.name == _NAME else None


def window_encoders(nlp: Language) -> list[WindowEncoder]:
    """Those of all the pipeline's components, enabled or not."""
    models = (getattr(component, "model", None) for _, component in nlp.components)
    nodes = {node.id: node for model in models if isinstance(model, Model) for node in model.walk()}
    return [layer for node in nodes.values() if (layer := window_encoder(node)) is not None]


def encode_tokens(
    tok2vec: Tok2Vec, docs: list[Doc], rows: np.ndarray, is_train: bool
) -> tuple[Floats2d, Callable]:
    """Any tok2vec's vectors for the tokens at `rows`, among all the Docs' laid end to end."""
    vectors, backprop_tokens = encode_docs(tok2vec, docs, is_train)
    own = tok2vec.ops.asarray1i(rows)  # type: ignore[arg-type]

    def backprop(gradient: Floats2d) -> Any:
        whole = tok2vec.ops.xp.zeros_like(vectors)
        whole[own] = gradient
        return backprop_tokens(whole)

    return vectors[own], backprop


def encode_docs(tok2vec: Tok2Vec, docs: list[Doc], is_train: bool) -> tuple[Floats2d, Callable]:
    """Any tok2vec's vectors for the tokens of all the Docs, laid end to end."""
    per_doc, backprop = tok2vec(docs, is_train)
    vectors = tok2vec.ops.xp.concatenate([each for each in per_doc if len(each)])
    if not is_train and not vectors.any():
        raise InputError(
            "The encoder returned only zeros. If it is a listener, enable the tok2vec or "
            "transformer component that it listens to, and place that component before it."
        )
    return vectors, lambda gradient: backprop(_split(gradient, docs))


def _split(rows: Floats2d, docs: Sequence[Doc]) -> list[Floats2d]:
    """thinc's `unflatten` would wait on a GPU for each length."""
    edges = accumulate(map(len, docs), initial=0)
    return [rows[start:end] for start, end in pairwise(edges)]


def _initialize(model: Tok2Vec, X: list[Doc] | None = None, Y: Any = None) -> None:
    network = network_of(model.layers[0])
    network.initialize(X or [])
    module = network.module.to(get_torch_default_device()).eval()
    model.set_dim("nO", module.width, force=True)


def _forward(model: Tok2Vec, docs: list[Doc], is_train: bool) -> tuple[list[Floats2d], Callable]:
    with selected(network_of(model.layers[0]).device):
        return _encode(model, docs, is_train)


def _encode(model: Tok2Vec, docs: list[Doc], is_train: bool) -> tuple[list[Floats2d], Callable]:
    ops, encoder = model.ops, model.layers[0]
    (words, _), token_rows = read_tokens(docs)
    vectors = ops.alloc2f(sum(map(len, docs)), model.get_dim("nO"))
    rows = ops.asarray1i(token_rows)  # type: ignore[arg-type]
    if not is_train:
        windows = cut_windows(words, WindowPlan())
        for _, encoded in predict_in_batches(encoder.predict, windows, network_of(encoder).device):
            vectors[rows[: len(encoded)]], rows = ops.asarray2f(encoded), rows[len(encoded) :]
    elif len(rows):
        from spacy_crf_ner.encoders.practice import training_windows

        vectors[rows], backprop_windows = encoder(training_windows(words, **model.attrs), True)

    def backprop(gradients: list[Floats2d]) -> list[Doc]:
        if len(rows):
            backprop_windows(ops.xp.concatenate(gradients)[rows])
        return []

    return _split(vectors, docs), backprop
