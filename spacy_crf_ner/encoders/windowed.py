"""`with_windows` makes a spaCy tok2vec of a network that encodes windows."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate, pairwise
from typing import Any

import torch
from spacy.language import Language
from spacy.tokens import Doc
from thinc.api import Model, get_torch_default_device
from thinc.types import Floats2d

from spacy_crf_ner.encoders.devices import predict_in_batches, selected
from spacy_crf_ner.encoders.torch_layer import Network, network_of, torch_layer
from spacy_crf_ner.encoders.windows import Window, WindowPlan, cut_windows
from spacy_crf_ner.encoders.words import Words, read_words
from spacy_crf_ner.errors import InputError

Tok2Vec = Model[list[Doc], list[Floats2d]]
WindowEncoder = Model[list[Window], Floats2d]

_NAME = "with_windows"
# Few cores and short right contexts, like those of `lookahead` at a fraction of the cost.
_SMALL_WINDOWS = WindowPlan(left=12, core=12, right=4)


class WindowNetwork(Network):
    """Maps windows to `[core words, width]`. A window's rows depend on that window alone."""

    width: int
    requirements: tuple[str, ...] = ()  # What a packaged pipeline must install to run it.
    attacks: list[Callable[[], torch.Tensor]] | None = None  # See `attacks_on`.


def with_windows(name: str, network: WindowNetwork, *, joined: float, small: float) -> Tok2Vec:
    """In training, sentences run on in a share `joined` of batches, and are cut in `small`."""
    return Model(
        _NAME,
        _forward,
        init=_initialize,
        layers=[torch_layer(name, network)],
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


@contextmanager
def attacks_on(tok2vec: Model[Any, Any]) -> Iterator[list[Callable[[], torch.Tensor]]]:
    """For adversarial training. An encoder of ours may add a function for a pass made in here.

    Called after backpropagation, it encodes the words again, from inputs moved to raise the loss.
    """
    if (encoder := window_encoder(tok2vec)) is None:
        yield []
        return
    network = network_of(encoder)
    network.attacks = []
    try:
        yield network.attacks
    finally:
        network.attacks = None


def word_rows(docs: Sequence[Doc], words: Sequence[Words]) -> list[int]:
    """Where the words are among the tokens of all the Docs, laid end to end."""
    rows: list[int] = []
    offset = 0
    for doc, doc_words in zip(docs, words, strict=True):
        rows += [offset + position for position in doc_words.positions]
        offset += len(doc)
    return rows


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
    network.to(get_torch_default_device()).eval()
    model.set_dim("nO", network.width, force=True)


def _forward(model: Tok2Vec, docs: list[Doc], is_train: bool) -> tuple[list[Floats2d], Callable]:
    with selected(network_of(model.layers[0]).device):
        return _encode(model, docs, is_train)


def _encode(model: Tok2Vec, docs: list[Doc], is_train: bool) -> tuple[list[Floats2d], Callable]:
    ops, encoder = model.ops, model.layers[0]
    words = [read_words(doc) for doc in docs]
    vectors = ops.alloc2f(sum(map(len, docs)), model.get_dim("nO"))
    rows = ops.asarray1i(word_rows(docs, words))
    if not is_train:
        cut = (window for each in words for window in cut_windows(each, WindowPlan()))
        for _, encoded in predict_in_batches(encoder.predict, cut, network_of(encoder).device):
            vectors[rows[: len(encoded)]], rows = encoded, rows[len(encoded) :]
    elif len(rows):
        windows = _training_windows(words, model.attrs["joined"], model.attrs["small"])
        vectors[rows], backprop_windows = encoder(windows, is_train)

    def backprop(gradients: list[Floats2d]) -> list[Doc]:
        if len(rows):
            backprop_windows(ops.xp.concatenate(gradients)[rows])
        return []

    return _split(vectors, docs), backprop


def _training_windows(words: list[Words], joined: float, small: float) -> list[Window]:
    """Windows that make a missed sentence end, and `lookahead`, familiar to the model.

    One draw decides for the whole batch, which keeps its windows alike in length.
    """
    # Python's generator is left to order the examples, so that a resumed run can replay it.
    draw = torch.rand((), device="cpu").item()
    plan = _SMALL_WINDOWS if draw < small else WindowPlan()
    windows = [window for each in words for window in cut_windows(each, plan)]
    if draw < 1 - joined:
        return windows
    pairs: list[Window] = []
    for first, second in zip(windows[::2], windows[1::2], strict=False):
        pairs += [_join(first, second)] if _can_join(first, second) else [first, second]
    return pairs + windows[len(windows) // 2 * 2 :]


def _can_join(first: Window, second: Window) -> bool:
    fits = len(first.texts) + len(second.texts) <= 2 * WindowPlan().core
    return fits and first.ends_sentence and second.core_start == 0


def _join(first: Window, second: Window) -> Window:
    spaced = [*first.spaced, any(first.spaced[1:]), *second.spaced[1:]]
    core_end = len(first.texts) + second.core_end
    return Window(first.texts + second.texts, spaced, first.core_start, core_end)
