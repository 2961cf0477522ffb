"""Pretrained transformers from the Hugging Face Hub or a folder. None of their code is run."""

from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from spacy_crf_ner.errors import InputError, import_extra


def load_checkpoint(name: str) -> tuple[Any, Any]:
    """The `transformers` model, in float32 and without a task head, and its tokenizer."""
    import_extra("spacy_transformers", extra="transformers")
    from spacy_transformers.layers.transformer_model import huggingface_from_pretrained
    from transformers.utils import logging

    _refuse_tensorflow(Path(name))
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()  # It would list the unused weights of the task head.
    try:
        loaded = huggingface_from_pretrained(
            name, {"trust_remote_code": False}, {"trust_remote_code": False, "dtype": "float32"}
        )
    except (OSError, ValueError, KeyError, RuntimeError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"Cannot load the transformer {name!r}. Give a model's name on the Hugging Face Hub, "
            f"or a complete folder saved by `save_pretrained`. The cause: {cause}"
        ) from error
    finally:
        logging.set_verbosity(verbosity)
    if len(loaded.tokenizer) <= len(loaded.tokenizer.all_special_ids):
        raise InputError(
            f"The transformer {name!r} has no tokenizer files, such as tokenizer.json."
        )
    if loaded.transformer.config.is_encoder_decoder:
        raise InputError(f"{name!r} is an encoder-decoder model. Use an encoder such as BERT.")
    return loaded.transformer.float(), loaded.tokenizer


def _refuse_tensorflow(folder: Path) -> None:
    def holds(*patterns: str) -> bool:
        return any(any(folder.glob(pattern)) for pattern in patterns)

    if holds("*.ckpt*", "*.h5", "saved_model.pb") and not holds("*.safetensors", "*.bin"):
        raise InputError(
            f"{folder} holds a TensorFlow checkpoint, which cannot be loaded. Use the model's name "
            "on the Hugging Face Hub, such as google-bert/bert-base-chinese, or a PyTorch copy."
        )
