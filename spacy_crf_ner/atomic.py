"""Output that appears whole or not at all."""

import ctypes
import glob
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from spacy_crf_ner.errors import InputError

_AT_FDCWD = -100
_RENAME_EXCHANGE = 2


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write a file or folder to, which takes the place of `path` on success."""
    path = path.resolve()
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise InputError(f"{path} is neither a file nor a folder, so it cannot be replaced.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=_draft_prefix(path), dir=path.parent) as folder:
        draft = Path(folder, path.name)
        yield draft
        _move_into_place(draft, path)


def remove_drafts(path: Path) -> None:
    """Remove what a killed `replacing(path)` left behind."""
    for folder in path.parent.glob(glob.escape(_draft_prefix(path)) + "*"):
        shutil.rmtree(folder)


def _draft_prefix(path: Path) -> str:
    return f".{path.name}.draft-"


def _move_into_place(draft: Path, path: Path) -> None:
    if not (draft.is_dir() and path.is_dir()):
        draft.replace(path)
    elif not _exchange(draft, path):
        earlier = path.rename(draft.with_name(f"{draft.name}.earlier"))
        try:
            draft.rename(path)
        except BaseException:
            earlier.rename(path)
            raise


def _exchange(first: Path, second: Path) -> bool:
    """Swap two folders in one step, where the system can, so that no kill falls in between."""
    if sys.platform != "linux":
        return False
    rename = getattr(ctypes.CDLL(None), "renameat2", None)
    arguments = (_AT_FDCWD, os.fsencode(first), _AT_FDCWD, os.fsencode(second), _RENAME_EXCHANGE)
    return rename is not None and rename(*arguments) == 0
