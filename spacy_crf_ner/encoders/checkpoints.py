"""Pretrained transformers from the Hugging Face Hub or a folder. None of their code is run."""

from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from spacy_crf_ner.errors import InputError, import_extra


def load_checkpoint(name: str) -> tuple[Any, Any]:
    """The `transformers` model, in float32 and without a task head, and its tokenizer."""
    import_extra("spacy_transformers", extra="transformers")
    from spacy_transformers.layers.transformer_model import huggingface_from_pretrained
    from transformers import BertTokenizer
    from transformers.utils import logging

    _refuse_tensorflow(Path(name))
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()  # It would list the unused weights of the task head.
    try:
        safe = {"trust_remote_code": False}
        loaded = huggingface_from_pretrained(name, safe, safe | {"dtype": "float32"})
        tokenizer = loaded.tokenizer
        if _is_empty(tokenizer):  # Chinese ALBERT checkpoints ship BERT's vocabulary.
            tokenizer = BertTokenizer.from_pretrained(name)
    except (ImportError, OSError, ValueError, KeyError, RuntimeError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"Cannot load the transformer {name!r}. Give a model's name on the Hugging Face Hub, "
            f"or a complete folder saved by `save_pretrained`. The cause: {cause}"
        ) from error
    finally:
        logging.set_verbosity(verbosity)
    if _is_empty(tokenizer) or not hasattr(tokenizer, "backend_tokenizer"):
        raise InputError(
            f"The transformer {name!r} has no tokenizer that the `tokenizers` library can run, "
            "such as a tokenizer.json or BERT's vocab.txt."
        )
    if loaded.transformer.config.is_encoder_decoder:
        raise InputError(f"{name!r} is an encoder-decoder model. Use an encoder such as BERT.")
    return loaded.transformer.float(), tokenizer


def _is_empty(tokenizer: Any) -> bool:
    return len(tokenizer) <= len(tokenizer.all_special_ids)


def _refuse_tensorflow(folder: Path) -> None:
    def holds(*patterns: str) -> bool:
        return any(any(folder.glob(pattern)) for pattern in patterns)

    if holds("*.ckpt*", "*.h5", "saved_model.pb") and not holds("*.safetensors", "*.bin"):
        raise InputError(
            f"{folder} holds a TensorFlow checkpoint, which cannot be loaded. Use the model's name "
            "on the Hugging Face Hub, such as google-bert/bert-base-chinese, or a PyTorch copy."
        )
