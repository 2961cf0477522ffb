"""Filling in a page that loads nothing else."""

import base64
import hashlib
from importlib.resources import files
from typing import Any

from spacy_crf_ner.errors import import_extra


def load_template(name: str, **constants: Any) -> Any:
    """All values are escaped, unless the template marks them as safe."""
    jinja2 = import_extra("jinja2", extra="train")
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(read_asset),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.filters["percent"] = lambda share: f"{100 * share:.1f}"
    environment.filters["number"] = lambda value: f"{value:,.0f}"
    environment.filters["policy_hash"] = _policy_hash
    environment.globals |= constants
    return environment.get_template(name)


def read_asset(name: str) -> str:
    return files("spacy_crf_ner.evaluation.report").joinpath(name).read_text(encoding="utf-8")


def _policy_hash(source: str) -> str:
    """How a content-security policy names the one inline script or style that it allows."""
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
