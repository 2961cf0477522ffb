"""Files and folders to records, whatever their format."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType

from spacy_crf_ner.corpora import (
    columns,
    docbin,
    json_records,
    labelled,
    marks,
    plain,
    slash,
    slots,
)
from spacy_crf_ner.corpora.classes import CLASS_FILES
from spacy_crf_ner.corpora.cleaning import clean
from spacy_crf_ner.corpora.options import FORMATS, ReadOptions
from spacy_crf_ner.corpora.record import Place, Record
from spacy_crf_ner.corpora.source import Source
from spacy_crf_ner.corpora.summary import Summary
from spacy_crf_ner.corpora.tables import check_width
from spacy_crf_ner.errors import InputError

__all__ = ["ReadOptions", "read_corpus"]

# Each module has `recognises(source)` and `read(source)`. The most distinctive are asked first.
READERS: dict[str, ModuleType] = {
    "spacy": docbin,
    "slots": slots,
    "json": json_records,
    "marks": marks,
    "slash": slash,
    "columns": columns,
    "labelled": labelled,
}
_NOT_CORPORA = ("readme", "license", "licence", *CLASS_FILES)
_TAG = re.compile(r"(?<![^\W_])(?:O|[BIMLEUS][-_]\w[\w.-]{0,63}|[A-Z]{2,20}[-_][BI])(?![\w-])")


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
    files = [file for path in paths for file in _list_files(Path(path), summary)]
    documents_before = summary.documents
    seen_labels: set[str] = set()
    for path in files:
        source = Source(path, lang, options, summary)
        name = options.format or _recognise(source)
        summary.found("format", name)
        if name != "spacy":
            summary.found("encoding", source.encoding)
        for raw in READERS.get(name, plain).read(source):
            if options.labels is not None:
                seen_labels.update(raw.categories, (span.label for span in raw.spans))
            if record := clean(raw, source):
                summary.count(record)
                yield record
    if options.labels is not None and seen_labels:
        _check_labels(set(options.labels), seen_labels, summary)
    if summary.documents == documents_before:
        raise InputError(f"{', '.join(map(str, files))}: there is no record to read.\n{summary}")


def _check_labels(listed: set[str], seen: set[str], summary: Summary) -> None:
    if listed.isdisjoint(seen):
        raise InputError(
            f"--labels lists none of the corpus's labels, which are {', '.join(sorted(seen)[:50])}."
        )
    if missing := listed - seen:
        summary.found("labels", f"not in the corpus: {', '.join(sorted(missing))}")


def _list_files(path: Path, summary: Summary) -> list[Path]:
    """A folder stands for its `.spacy` and `seq.in` files or, having none, for all its files."""
    if path.is_file():
        return [path]
    if not path.is_dir():
        cause = "a corpus is read more than once, so save it to a file"
        raise InputError(
            f"{path}: {cause if path.exists() else 'there is no such file or folder'}."
        )
    files = [
        file
        for file in sorted(path.rglob("*"))
        if file.is_file()
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
        and not file.name.lower().startswith(_NOT_CORPORA)
    ]
    if not files:
        raise InputError(f"{path}: this folder holds no corpus files.")
    chosen = [file for file in files if file.suffix == ".spacy" or file.name == slots.WORDS]
    for file in files:
        if chosen and file.suffix != ".spacy" and file.name not in slots.FILES:
            summary.notice("files beside .spacy or seq.in files, not read", Place(str(file), 1))
    return chosen or files


def _check_table(source: Source) -> None:
    """Refuse what would pass for columns or for labelled text without being either."""
    for number, line in enumerate(source.sample, 1):
        check_width(source, number, line.rstrip().count("\t") + 1)
    # Each row of a token has as many tags as the next. Each row of a sentence does not.
    tags = [len(_TAG.findall(line)) for line in source.sample[:500] if line.strip()]
    several = Counter(count for count in tags if count >= 4)
    if several.total() > 0.4 * len(tags) and max(several.values()) < 0.7 * several.total():
        raise source.error(
            next(at for at, line in enumerate(source.sample, 1) if len(_TAG.findall(line)) >= 4),
            "this line holds the tags of a whole sentence, in a layout that is not read. Save "
            'such rows as JSON lines of {"tokens": [...], "tags": [...]}, or give the --format.',
        )


def _recognise(source: Source) -> str:
    for name, reader in READERS.items():
        if reader is labelled and source.options.text_only:
            break  # Plain lines can pass for a class and a text, and would lose words.
        if reader is columns:
            _check_table(source)
        if reader.recognises(source):
            return name
    if not any(line.strip() for line in source.sample):
        raise source.error(1, "this file is empty.")
    if source.options.text_only:
        return "plain"
    raise source.error(
        1,
        f"this is none of the known formats ({', '.join(FORMATS)}). If it is one, say which with "
        "--format, and where its labels are with --columns. Numbered tags need --tag-names, and "
        "'label text' lines that read like plain sentences need --format labelled.",
    )
