"""Saving a pipeline whole, in place of nothing but an untouched earlier output."""

import hashlib
from pathlib import Path

from spacy.language import Language

from spacy_crf_ner.atomic import remove_drafts, replacing
from spacy_crf_ner.errors import InputError

_CHECKSUMS = "SHA256SUMS"


def check_output(folder: Path) -> None:
    """Refuse a folder that holds anything that `save_pipeline` did not write, or that changed."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. --output takes a folder.")
    listing = folder / _CHECKSUMS
    written = listing.read_bytes().splitlines() if listing.is_file() else []
    for path in filter(Path.is_file, folder.rglob("*")):
        is_listing = path == listing and (folder / "meta.json").is_file()
        if not is_listing and not (written and _checksum(path, folder) in written):
            raise InputError(f"Writing to {folder} would delete {path}. Give another --output.")


def save_pipeline(nlp: Language, folder: Path) -> None:
    remove_drafts(folder.resolve())
    with replacing(folder) as draft:
        nlp.to_disk(draft)
        lines = [_checksum(path, draft) for path in sorted(draft.rglob("*")) if path.is_file()]
        (draft / _CHECKSUMS).write_bytes(b"\n".join([*lines, b""]))
        check_output(folder)  # Last of all, since files may have come meanwhile.


def _checksum(path: Path, folder: Path) -> bytes:
    """The file's line as `sha256sum` prints it."""
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return f"{digest}  {path.relative_to(folder).as_posix()}".encode(errors="replace")
