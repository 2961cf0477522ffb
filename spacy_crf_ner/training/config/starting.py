"""Whether a new pipeline starts from a ready encoder."""

from collections.abc import Callable, Iterable

from spacy.language import Language

from spacy_crf_ner.pipeline.ner.reading import unit_of
from spacy_crf_ner.pipeline.tokenizers import blank_pipeline
from spacy_crf_ner.ready.loading import LANGUAGES

_SHAPES = ("width", "depth", "embed_width", "features", "vectors", "@architectures")


def starts_ready(
    lang: str,
    source: Language | None,
    *,
    vectors: str | None,
    settings: Iterable[str],
    say: Callable[[str], None],
) -> bool:
    """It does unless the user asks for an encoder that the ready one cannot be. Says which."""
    if lang not in LANGUAGES:
        return False
    causes = ["--vectors"] * bool(vectors) + [f"--{name}" for name in settings if _reshapes(name)]
    if source and unit_of(source.tokenizer) != unit_of(blank_pipeline(lang).tokenizer):
        causes.append("the pipeline's tokenizer")
    if causes:
        say(f"Starting from scratch, because {causes[0]} does not fit the ready encoder.")
    else:
        say(
            f"Starting from the ready {lang} encoder, whose weights are under CC BY-SA 4.0. "
            "--from-scratch starts from nothing."
        )
    return not causes


def _reshapes(setting: str) -> bool:
    if setting.startswith("components."):
        return setting.rpartition(".")[2] in _SHAPES
    return setting.startswith(("nlp.tokenizer.", "nlp.lang"))
