"""Turning an entity recogniser's config into a classifier's, or one for both on one encoder."""

from spacy.util import registry
from thinc.api import Config

from spacy_crf_ner.encoders.bilstm.features import FEATURE_SETS
from spacy_crf_ner.pipeline.textcat.ngrams import NGRAM_RATE
from spacy_crf_ner.training.config.choosing import has_character_tokens
from spacy_crf_ner.training.preparation import PreparedData

_ARCHITECTURE = "spacy_crf_ner.Classifier.v1"
# Classes alone need few features, since the n-grams see the rest.
_OF_WORDS = ("form", "prefix4", "suffix3", "brief_shape")
_LISTENER = {"@architectures": "spacy.Tok2VecListener.v1", "upstream": "tok2vec", "width": 0}


def classifier_name(data: PreparedData) -> str:
    return "textcat_multilabel" if data.multilabel else "textcat"


def add_classifier(config: Config, data: PreparedData, *, balance: bool, share: bool) -> None:
    """`crf_ner` stays only if the data has entities. Then `share` gives the two one encoder."""
    components, name = config["components"], classifier_name(data)
    recogniser = components["crf_ner"]["model"]
    encoder = dict(recogniser["tok2vec"])
    model = {
        "@architectures": _ARCHITECTURE,
        "exclusive_classes": not data.multilabel,
        "balance": float(balance),
        "tok2vec": encoder,
    }
    if "name" in encoder:
        model.update(pooling="mean", lr_scale=20.0)
        encoder["head_lr_scale"] = recogniser["lr_scale"]
    components[name] = {"factory": name, "model": model}
    if not data.labels:
        del components["crf_ner"]
        config["corpora"]["train"].pop("augmenter")
        for setting in ("swap", "touch", "invent", "recase"):
            config["training"]["batcher"].pop(setting, None)
        encoder.update(joined=0.0, small=0.0)
        if "vectors" in encoder:  # A BiLSTM that learns from nothing.
            features = FEATURE_SETS["characters"] if has_character_tokens(config) else _OF_WORDS
            encoder.update(width=64, features=list(features))
    elif share:
        recogniser["tok2vec"], model["tok2vec"] = dict(_LISTENER), dict(_LISTENER)
        config["components"] = {
            "tok2vec": {"factory": "tok2vec", "model": encoder},
            **components,
            "clear_tensor": {"factory": "clear_tensor"},
        }
        config["nlp"]["batch_size"] = 128  # This many Docs hold their vectors at once.
    config["nlp"]["pipeline"] = list(config["components"])
    # For a text with one class, micro F is accuracy.
    chosen, other = (
        ("cats_macro_f", "cats_micro_f") if balance else ("cats_micro_f", "cats_macro_f")
    )
    config["training"]["score_weights"] = {"cats_score": None, chosen: 1.0, other: 0.0}


def follow_settings(config: Config) -> None:
    """Fill in what depends on settings that the user may have changed."""
    rate = config["training"]["optimizer"]["learn_rate"]
    peak = rate.get("initial_rate") if isinstance(rate, dict) else rate
    for component in config["components"].values():
        model = component.get("model", {})
        if model.get("@architectures") == _ARCHITECTURE and isinstance(peak, float) and peak:
            model.setdefault("ngram_lr_scale", NGRAM_RATE / peak)
    if "model" in config["components"].get("tok2vec", {}):
        _fit_listeners(config)


def _fit_listeners(config: Config) -> None:
    """Give listeners the shared encoder's width, which only a transformer's checkpoint knows."""
    block = config.interpolate()["components"]["tok2vec"]["model"]
    encoder = registry.resolve({"model": block})["model"].initialize()
    for component in config["components"].values():
        if "upstream" in (listener := component.get("model", {}).get("tok2vec", {})):
            listener["width"] = encoder.get_dim("nO")
