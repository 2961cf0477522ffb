"""Scores, reports, findings and tasks. Each file holds its checksum, so no other is overwritten."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from spacy_crf_ner.atomic import replacing
from spacy_crf_ner.checksums import BLANK_SEAL, has_broken_seal, has_seal, seal
from spacy_crf_ner.errors import InputError

# The scores and the report of release 0.1, which have no checksum.
_RELEASED = re.compile(
    rb'\{\s+"ents_p": .*"characters_per_second": [^,]+\}\s*'
    rb"|\s*<!doctype html>.*>Made by <code>spacy crf evaluate</code>.*</html>\s*",
    re.DOTALL,
)
# JSON allows these in a string, but some readers end a line at them.
_LINE_ENDS = {point: f"\\u{point:04x}" for point in (0x85, 0x2028, 0x2029)}


@contextmanager
def result_files(
    outputs: Iterable[Path | None], inputs: Iterable[Path | str]
) -> Iterator[dict[Path, Path]]:
    """For each output that is given, a draft that takes its place on success."""
    paths, read = list(filter(None, outputs)), list(filter(Path.exists, map(Path, inputs)))
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("--output and --report name the same file. Give each its own.")
    for path in filter(Path.exists, paths):
        if not path.is_file():
            raise InputError(f"{path} is not a file. --output and --report each take a file name.")
        if any(map(path.samefile, read)):
            raise InputError(f"{path} is part of the corpus. Write to another file.")
    with ExitStack() as stack:
        yield {path: stack.enter_context(replacing(path, _check_replaceable)) for path in paths}


def short_name(path: Path) -> str:
    """A name and its folder, since `model-best` or `test.txt` alone says little."""
    return Path(path.parent.name, path.name).as_posix()


def write_objects(
    objects: Sequence[dict[str, Any]], path: Path, *, seal_in: str = "", as_array: bool = False
) -> None:
    """One object a line. The last holds the checksum, in its field `seal_in` if that is set."""
    if not objects:
        path.write_bytes(b"[]" * as_array)
        return
    (objects[-1][seal_in] if seal_in else objects[-1])["checksum"] = BLANK_SEAL
    lines = (json.dumps(each, ensure_ascii=False).translate(_LINE_ENDS) for each in objects)
    _write("[\n{}\n]".format(",\n".join(lines)) if as_array else "\n".join(lines), path)


def write_scores(scores: dict[str, Any], path: Path) -> None:
    _write(json.dumps(scores | {"checksum": BLANK_SEAL}, indent=2, ensure_ascii=False), path)


def write_report(page: str, path: Path) -> None:
    _write(f"{page.rstrip()}\n<!-- {BLANK_SEAL} -->", path)


def _check_replaceable(path: Path) -> None:
    data = path.read_bytes() if path.exists() else b""
    is_released = not has_seal(data) and _RELEASED.fullmatch(data)
    is_sealed = has_seal(data[-200:]) and not has_broken_seal(data)
    if data not in (b"", b"[]") and not (is_sealed or is_released):
        raise InputError(
            f"This command would replace {path}, which it did not write, or which was changed "
            "since. Move it away, or write to another file."
        )


def _write(text: str, path: Path) -> None:
    path.write_bytes(seal(f"{text}\n".encode(errors="replace")))
