"""A BiLSTM that starts from a ready pipeline's weights."""

from typing import Any

from spacy.tokens import Doc

from spacy_crf_ner.encoders.bilstm.features import has_characters
from spacy_crf_ner.encoders.bilstm.network import BiLstmNetwork, shape_of
from spacy_crf_ner.encoders.windowed import Tok2Vec, with_windows
from spacy_crf_ner.errors import InputError
from spacy_crf_ner.nn.layer import network_of
from spacy_crf_ner.nn.saving import Arrays, Description
from spacy_crf_ner.ready.loading import LANGUAGES, load


class ReadyNetwork(BiLstmNetwork):
    """It takes its shape from its weights, so a saved one does not need the ready pipeline."""

    def __init__(self, lang: str, **settings: Any) -> None:
        super().__init__(features=None, vectors=None, **settings)
        self.lang = lang

    def initialize(self, docs: list[Doc]) -> None:
        ready: Any = load(self.lang).get_pipe("crf_ner")
        if docs and ready.cfg["reads"] == "characters" and not has_characters(docs):
            raise InputError(
                f"The ready {self.lang} encoder reads characters. Set [nlp.tokenizer] @tokenizers "
                '= "spacy_crf_ner.CharacterTokenizer.v1", or use spacy_crf_ner.BiLstm.v1.'
            )
        network = network_of(ready.encoder)
        self.load(network.description or {}, network.arrays())

    def load(self, description: Description, arrays: Arrays) -> None:
        self.settings |= shape_of(arrays)
        super().load(description, arrays)

    def make_module(self) -> Any:
        if "width" not in self.settings:
            raise InputError("[E109] The encoder has no weights. Call nlp.initialize() first.")
        return super().make_module()


def build_ready_bilstm(
    lang: str,
    max_features: int = 1_000_000,
    feature_dropout: float = 0.15,
    word_dropout: float = 0.0,
    adversarial: float = 0.2,
    embed_lr_scale: float = 5.0,
    joined: float = 0.1,
    small: float = 0.05,
    int16: bool = True,
) -> Tok2Vec:
    """The encoder of the ready pipeline for `lang`, copied by `initialize`, to be trained further.

    The other settings are those of `build_bilstm`.
    """
    if lang not in LANGUAGES:
        raise InputError(
            f"There is no ready encoder for {lang!r}, only for {', '.join(LANGUAGES)}. "
            "spacy_crf_ner.BiLstm.v1 learns any language from nothing."
        )
    network = ReadyNetwork(
        lang,
        max_features=max_features,
        feature_dropout=feature_dropout,
        word_dropout=word_dropout,
        adversarial=adversarial,
        embed_lr_scale=embed_lr_scale,
        int16=int16,
    )
    return with_windows("bilstm", network, joined=joined, small=small)
