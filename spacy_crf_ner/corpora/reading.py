"""Files and folders to records, whatever their format."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from spacy_crf_ner.corpora.cleaning import clean
from spacy_crf_ner.corpora.folders import list_sources
from spacy_crf_ner.corpora.formats import plain
from spacy_crf_ner.corpora.formats.detection import BINARY_FORMATS, READERS, recognise
from spacy_crf_ner.corpora.options import FORMATS, ReadOptions
from spacy_crf_ner.corpora.record import Record
from spacy_crf_ner.corpora.source import Source, plain_name
from spacy_crf_ner.corpora.summary import Summary
from spacy_crf_ner.errors import InputError

__all__ = ["ReadOptions", "read_corpus"]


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
    given = (Source(Path(path), lang, options, summary) for path in paths)
    files = [file.path for source in given for file in list_sources(source)]
    files = _without_second_halves(files)
    documents_before = summary.documents
    seen_labels: set[str] = set()
    for path in files:
        source = Source(path, lang, options, summary)
        source.check_gzip()
        name = _choose_format(source)
        summary.found("format", name)
        if name not in BINARY_FORMATS:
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


def _without_second_halves(files: list[Path]) -> list[Path]:
    """A shell's `*` names both files of a brat pair, and each stands for the `.ann`."""
    pairs: dict[Path | int, Path] = {
        path if plain_name(path).lower().endswith(".ann") else at: path
        for at, path in enumerate(files)
    }
    return list(pairs.values())


def _check_labels(listed: set[str], seen: set[str], summary: Summary) -> None:
    if listed.isdisjoint(seen):
        raise InputError(
            f"--labels lists none of the corpus's labels, which are {', '.join(sorted(seen)[:50])}."
        )
    if missing := listed - seen:
        summary.found("labels", f"not in the corpus: {', '.join(sorted(missing))}")


def _choose_format(source: Source) -> str:
    if name := source.options.format or recognise(source):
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
