"""The templates of training configs, and values to put in them."""

from importlib import resources
from pathlib import Path

from spacy.util import load_config_from_str
from thinc.api import Config

from spacy_crf_ner.errors import InputError

TEMPLATES = ("bilstm", "ready", "transformer")


def load_template(name: str) -> Config:
    text = resources.files("spacy_crf_ner.configs").joinpath(f"{name}.cfg").read_text("utf-8")
    return load_config_from_str(text)


def as_text(value: str | Path) -> str:
    """A name or path as a config value. `${...}` in one would be read as a variable."""
    text = value.as_posix() if isinstance(value, Path) else value
    if "$" in text:
        raise InputError(f"{text}: spaCy's configs cannot hold a '$' in a name or path. Rename it.")
    return text
