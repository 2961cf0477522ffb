"""Errors that name a mistake the user can fix."""

import importlib
from types import ModuleType


class InputError(ValueError):
    """Bad input. The commands print its message alone and exit with status 1."""


class MissingExtraError(InputError, ImportError):
    """An optional dependency is not installed."""


def import_extra(module: str, *, extra: str) -> ModuleType:
    """Import an optional dependency, or name the extra that brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"This needs the '{extra}' extra (no module named {error.name!r}). "
            f"Install it with: pip install 'spacy-crf-ner[{extra}]'"
        ) from error
