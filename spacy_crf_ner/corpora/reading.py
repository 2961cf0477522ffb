"""Files and folders to records, whatever their format."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType

from spacy_crf_ner.corpora import columns, docbin
from spacy_crf_ner.corpora.cleaning import clean
from spacy_crf_ner.corpora.options import ReadOptions
from spacy_crf_ner.corpora.record import Record
from spacy_crf_ner.corpora.source import Source
from spacy_crf_ner.corpora.summary import Summary
from spacy_crf_ner.errors import InputError

__all__ = ["ReadOptions", "read_corpus"]

# Each module has `recognises(source)` and `read(source)`. The most distinctive are asked first.
READERS: dict[str, ModuleType] = {"spacy": docbin, "columns": columns}


def read_corpus(
    paths: Iterable[Path | str],
    lang: str,
    options: ReadOptions | None = None,
    summary: Summary | None = None,
) -> Iterator[Record]:
    """Read files and folders lazily, in order. `summary` is whole once the records are used up.

    `lang` decides how tokens are joined into text. Whatever is wrong with the input raises
    `InputError`.
    """
    options, summary = options or ReadOptions(), summary or Summary()
    files = [file for path in paths for file in _list_files(Path(path))]
    for path in files:
        source = Source(path, lang, options, summary)
        name = options.format or _recognise(source)
        summary.found("format", name)
        for raw in READERS[name].read(source):
            if record := clean(raw, source):
                summary.count(record)
                yield record


def _list_files(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    if not path.exists():
        raise InputError(f"{path}: there is no such file or folder.")
    return sorted(path.rglob("*.spacy"))


def _recognise(source: Source) -> str:
    for name, reader in READERS.items():
        if reader.recognises(source):
            return name
    raise source.error(1, "the format is not recognised. Name it with --format.")
