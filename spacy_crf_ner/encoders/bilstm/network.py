"""The BiLSTM encoder's settings, and how it predicts on the CPU."""

from typing import Any

import numpy as np

from spacy_crf_ner.encoders.bilstm.features import Features
from spacy_crf_ner.encoders.bilstm.lookup import find_places
from spacy_crf_ner.encoders.windowed import Tok2Vec, with_windows
from spacy_crf_ner.errors import InputError
from spacy_crf_ner.nn.network import Network
from spacy_crf_ner.nn.predictors import BiLstm, Linear
from spacy_crf_ner.nn.saving import Arrays, Description
from spacy_crf_ner.nn.tables import KEYS, KeyIndex, Table
from spacy_crf_ner.text.windows import Windows


class BiLstmPredictor:
    def __init__(self, description: Description, arrays: Arrays, *, int16: bool) -> None:
        self._features = Features(description["features"])
        self._index, self._table = KeyIndex(arrays[f"table.{KEYS}"]), Table(arrays, "table.weight")
        self._vectors = description["vectors"] and _Vectors(description["vectors"], arrays)
        self._lstm = BiLstm(arrays, "lstm.", int16=int16)

    def __call__(self, windows: Windows) -> np.ndarray:
        keys = self._features(windows)
        starts = np.arange(0, keys.size + 1, keys.shape[1])
        rows = self._table.sums(self._index.find(keys.ravel()), starts)
        if self._vectors:
            rows += self._vectors(windows)
        return self._lstm(rows, windows)


class _Vectors:
    """`vectors.StaticVectors`, without torch."""

    def __init__(self, shape: Description, arrays: Arrays) -> None:
        self._is_spelled = shape.get("is_spelled", False)
        self._index, self._rows = KeyIndex(arrays[f"vectors.{KEYS}"]), arrays["vectors.table_rows"]
        self._table = Table(arrays, "vectors.table")
        self._project = Linear(arrays["vectors.projection.weight"])

    def __call__(self, windows: Windows) -> np.ndarray:
        rows = self._rows.take(find_places(self._index, windows, is_spelled=self._is_spelled))
        return self._project(self._table.rows(rows.ravel()).reshape(len(rows), -1))


class BiLstmNetwork(Network[BiLstmPredictor]):
    def __init__(self, *, int16: bool, **settings: Any) -> None:
        super().__init__(**settings)
        self._int16 = int16

    def make_module(self) -> Any:
        from spacy_crf_ner.encoders.bilstm.module import BiLstmModule

        return BiLstmModule(**self.settings)

    def make_predictor(self, description: Description, arrays: Arrays) -> BiLstmPredictor:
        return BiLstmPredictor(description, arrays, int16=self._int16)

    def load(self, description: Description, arrays: Arrays) -> None:
        """The kernels check no bounds, so the shapes must be those that the settings give."""
        shape, rows = shape_of(arrays), 1 + len(arrays[f"table.{KEYS}"])
        is_as_set = shape.items() <= self.settings.items()
        if not is_as_set or arrays["table.weight"].shape != (rows, shape["embed_width"]):
            raise ValueError("The BiLSTM was saved with another width, depth or embed_width.")
        super().load(description, arrays)


def shape_of(arrays: Arrays) -> dict[str, int]:
    """The settings with which these weights were made."""
    gates, embed_width = arrays["lstm.layers.0.0.weight_ih_l0"].shape
    depth = sum(name.endswith(".0.weight_ih_l0") for name in arrays)
    if gates % 4:
        raise ValueError("The BiLSTM's weights do not hold four gates of one width.")
    return {"width": gates // 4, "depth": depth, "embed_width": embed_width}


def build_bilstm(
    width: int = 128,
    depth: int = 1,
    embed_width: int = 64,
    features: list[str] | None = None,
    max_features: int = 1_000_000,
    vectors: str | None = None,
    feature_dropout: float = 0.15,
    word_dropout: float = 0.0,
    adversarial: float = 0.1,
    embed_lr_scale: float = 5.0,
    joined: float = 0.1,
    small: float = 0.05,
    int16: bool = True,
) -> Tok2Vec:
    """A BiLSTM over features of the words' own text. It needs no download.

    width, depth: The LSTM's width in each direction, and its layers.
    embed_width: The width of each feature's vector.
    features: As in `features.py`. By default, the set that suits the training text.
    max_features: The table stops growing at this many distinct features.
    vectors: A spaCy pipeline or Hub model to take pretrained vectors from, read by `initialize`.
    feature_dropout, word_dropout: The shares of features, and of whole words, hidden in training.
    adversarial: A `crf_ner` that owns this encoder learns each batch again, with the embeddings
        moved against it by this share of their length. 0 skips that.
    embed_lr_scale: The learning rate of the features, as a multiple of the optimizer's.
    joined, small: The shares of batches in which sentences run on, or are cut into small windows.
    int16: On the CPU, predict with 16-bit products. False uses float32, as a GPU does.
    """
    if min(width, depth, embed_width) < 1:
        raise InputError("A BiLSTM's width, depth and embed_width must each be at least 1.")
    network = BiLstmNetwork(
        width=width,
        depth=depth,
        embed_width=embed_width,
        features=features,
        max_features=max_features,
        vectors=vectors,
        feature_dropout=feature_dropout,
        word_dropout=word_dropout,
        adversarial=adversarial,
        embed_lr_scale=embed_lr_scale,
        int16=int16,
    )
    return with_windows("bilstm", network, joined=joined, small=small)
