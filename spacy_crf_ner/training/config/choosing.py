"""Choosing a training config: a template, a schedule for the corpus's size, and overrides."""

import math
from typing import Any

from spacy.schemas import ConfigSchemaNlp, ConfigSchemaTraining
from thinc.api import Config

from spacy_crf_ner.configs.templates import as_text, load_template
from spacy_crf_ner.errors import InputError
from spacy_crf_ner.nesting import SPANS_KEY
from spacy_crf_ner.pipeline.tokenizers import tokenizer_name
from spacy_crf_ner.training.preparation import PreparedData

BILSTM, READY, TRANSFORMER = "bilstm", "ready", "transformer"  # The templates.
_BATCH_FILL = 0.9  # Padding and uneven lengths leave batches about a tenth short.
_FEWEST_STEPS = 200  # A label that is added to a trained model takes about this many to appear.
_SCHEMAS: dict[str, Any] = {"training": ConfigSchemaTraining, "nlp": ConfigSchemaNlp}
_SECTIONS = ("paths", "system", "nlp", "components", "corpora", "training", "initialize")


def fresh_config(lang: str, encoder: str, vectors: str | None, *, ready: bool = False) -> Config:
    """The config of a new pipeline, before its schedule is set."""
    config = load_template(template_name(encoder, ready=ready))
    config["nlp"].update(lang=lang, tokenizer={"@tokenizers": tokenizer_name(lang)})
    tok2vec = config["components"]["crf_ner"]["model"]["tok2vec"]
    if encoder != BILSTM:
        if vectors:
            raise InputError("--vectors is for the BiLSTM. A transformer has its own vectors.")
        tok2vec["name"] = as_text(encoder)
        return config
    tok2vec.update({"lang": lang} if ready else {"vectors": vectors and as_text(vectors)})
    if has_character_tokens(config):
        # Swapping gains nothing there, and fills the table with bigrams that never occur.
        batcher = config["training"]["batcher"]
        if ready:
            tok2vec.update(word_dropout=0.05, adversarial=0.0)
            batcher.update(swap=0.0, invent=0.0, recase=0.0)
        else:  # Characters have no capitals to tell a name by, so they need more touching.
            tok2vec.update(word_dropout=0.05, adversarial=0.05)
            batcher.update(swap=0.0, touch=0.2)
    return config


def make_nested(config: Config, layers: int) -> None:
    """Train that many layers, and choose the checkpoint by the spans at every depth."""
    if "model" in (component := config["components"].get("crf_ner", {})):
        component["model"]["layers"] = layers
    weights = config["training"].setdefault("score_weights", {})
    weights |= {"ents_f": 0.0, "ents_p": None, "ents_r": None}
    weights |= {f"spans_{SPANS_KEY}_{key}": float(key == "f") for key in "fpr"}


def has_character_tokens(config: Config) -> bool:
    return "Character" in config["nlp"]["tokenizer"]["@tokenizers"]


def template_name(encoder: str, *, ready: bool = False) -> str:
    return TRANSFORMER if encoder != BILSTM else READY if ready else BILSTM


def apply_overrides(config: Config, overrides: dict[str, Any]) -> None:
    """Set `--section.key value` settings. Naming another function replaces its whole block."""
    for name in sorted(overrides, key=lambda name: "@" not in name):
        *sections, key = name.split(".")
        if sections[0] not in _SECTIONS:
            raise InputError(f"Unknown setting --{name}. The sections are {', '.join(_SECTIONS)}.")
        schema = _SCHEMAS.get(sections[0])
        if schema and [*sections, key][1] not in schema.model_fields:
            known = ", ".join(schema.model_fields)
            raise InputError(f"Unknown setting --{name}. [{sections[0]}] has {known}.")
        if sections[0] == "components":
            _check_component(config, name)
        block = config
        for section in sections:
            block = block.setdefault(section, {})
            if not isinstance(block, dict):
                raise InputError(f"Unknown setting --{name}: {section!r} is not a section.")
        if key.startswith("@") and block.get(key) != overrides[name]:
            block.clear()
        block[key] = overrides[name]


def _check_component(config: Config, setting: str) -> None:
    """spaCy would ignore these settings without a word."""
    name, components = setting.split(".")[1], config["components"]
    if name not in components:
        raise InputError(
            f"Unknown setting --{setting}. The components are {', '.join(components)}."
        )
    if "source" in components[name]:
        raise InputError(
            f"--{setting} cannot change a component that comes from --from. Run-time settings "
            "can be given to spacy.load."
        )


def schedule(
    template: str, data: PreparedData, overrides: dict[str, Any], effort: float = 1.0
) -> dict[str, Any]:
    """Settings that fit batch size, steps, warm-up and evaluations to the corpus's size.

    Those that `overrides` gives are kept, and the rest follow from them.
    """

    def given[Number: (int, float)](name: str, default: Number) -> int | Number:
        value = overrides.get(f"training.{name}", 0)
        if not isinstance(value, int):
            raise InputError(f"--training.{name} takes a whole number; got {value!r}.")
        if value < 1 and f"training.{name}" in overrides and name != "max_epochs":
            raise InputError(f"--training.{name} must be at least 1. Leave it out for the default.")
        return value if value > 0 else default

    tokens = data.tokens
    if template == BILSTM:
        size = _between(200, 1000 * (tokens / 1e6) ** 0.25, 1000)
        epochs = _between(8, 12 * (1e6 / tokens) ** 0.25, 60)
        evaluations, warmup = 10, 0.03
    elif template == READY:
        size = _between(250, 1000 * (tokens / 1e6) ** 0.25, 1000)
        epochs = _between(6, max(7 * (1e6 / tokens) ** 0.25, 160_000 / tokens), 50)
        if data.labels and data.classes:  # A shared encoder learns each batch once, not twice.
            epochs *= 1.7
        # Saving this encoder takes as long as learning 10,000 tokens.
        evaluations, warmup = round(_between(2, epochs * tokens / 100_000, 10)), 0.05
    else:
        # A class is one label for a whole text, so it takes more steps to learn.
        size = _between(128, tokens / 50, 280 if data.classes else 400)
        epochs = _between(1, (1000 if data.classes else 700) / tokens**0.5, 20)
        evaluations, warmup = 3, 0.1
    epochs, evaluations = effort * epochs, math.ceil(effort * evaluations)
    size = given("batcher.size", round(size))
    batches = min(data.texts, tokens / (_BATCH_FILL * size))
    if template == BILSTM:
        epochs = max(epochs, effort * _FEWEST_STEPS / batches)
    steps = given("max_epochs", epochs) * batches
    every = given("eval_frequency", math.ceil(given("max_steps", math.ceil(steps)) / evaluations))
    # spaCy evaluates only at multiples of `every`, so the last step should be one.
    steps = given("max_steps", math.ceil(steps / every) * every)
    return {
        "training.batcher.size": size,
        "training.max_steps": steps,
        "training.eval_frequency": every,
        "training.optimizer.learn_rate.warmup_steps": math.ceil(warmup * steps),
        "training.optimizer.learn_rate.total_steps": steps + 1,
    }


def _between(least: float, value: float, most: float) -> float:
    return min(most, max(least, value))
