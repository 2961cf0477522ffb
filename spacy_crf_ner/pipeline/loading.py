"""Loading a pipeline that a user has named."""

from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language
from thinc.api import set_gpu_allocator
from thinc.compat import has_cupy_gpu, has_torch

from spacy_crf_ner.errors import InputError
from spacy_crf_ner.pipeline.ner.component import CrfNer
from spacy_crf_ner.ready.loading import locate


def load_pipeline(name: str | Path, **settings: Any) -> Language:
    """`spacy.load`, with one clear error, and run-time `settings` for each `crf_ner` in it.

    "en", "zh" and "ko" are the ready pipelines. A setting of None stays as it was saved.
    """
    try:
        nlp = spacy.load(locate(name))
    except InputError:
        raise
    except Exception as error:  # A damaged folder fails in whichever parser meets it first.
        cause = " ".join(str(error).split())[:300] or type(error).__name__
        raise InputError(
            f"Cannot load the pipeline {str(name)!r}. Give en, zh or ko, an installed package, or "
            f"a complete folder such as training/model-best. The cause: {cause}"
        ) from error
    for component in crf_components(nlp):
        for key, value in settings.items():
            if value is not None:
                setattr(component, key, value)
    return nlp


def crf_components(nlp: Language) -> list[CrfNer]:
    """The enabled `crf_ner` components, under whatever names."""
    return [component for _, component in nlp.pipeline if isinstance(component, CrfNer)]


def finds_nested(nlp: Language) -> bool:
    return any(component.is_nested for component in crf_components(nlp))


def select_device(gpu_id: int) -> None:
    """Use that GPU for pipelines made from now on. A negative id is the CPU."""
    if gpu_id < 0:
        return
    if not (has_cupy_gpu and has_torch):
        raise InputError(
            f"--gpu-id {gpu_id} needs an NVIDIA GPU and CuPy. Install the extra for your CUDA "
            "version: pip install 'spacy-crf-ner[cuda12]' or 'spacy-crf-ner[cuda13]'."
        )
    spacy.require_gpu(gpu_id)
    set_gpu_allocator("pytorch")  # With a pool each, CuPy and torch would starve one another.
