"""The corpus files that a folder stands for. The summary counts every file that is passed over."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import compress, islice
from typing import NamedTuple

from spacy_crf_ner.corpora.classes import CLASS_FILES
from spacy_crf_ner.corpora.formats import brat, rasa, slots
from spacy_crf_ner.corpora.formats.detection import READERS, recognise
from spacy_crf_ner.corpora.formats.labelled import reader as labelled
from spacy_crf_ner.corpora.formats.labelled.layout import find_table
from spacy_crf_ner.corpora.source import Source
from spacy_crf_ner.errors import InputError

_PAPER_WORDS = ("readme", "license", "licence")
# `Readme.txt`, `readme_zh.txt` and `LICENSE-MIT`, but not `license_plates.txt`.
_USUAL_PAPER = re.compile(
    r"(?i:(?:readme|licen[cs]e)(?:[-_.][a-z]{2})?(?:\.txt)?)|(?:README|LICEN[CS]E)(?:[-_.].*)?"
)
_PROSE_SUFFIXES = (".md", ".markdown", ".rst", ".html", ".pdf", ".doc", ".docx", ".rtf")
_CORPUS_SUFFIXES = (
    *(".bio", ".bioes", ".bmes", ".iob", ".iob2", ".conll", ".conllu", ".csv", ".tsv"),
    *(".json", ".jsonl", ".ndjson", ".spacy", ".ann", ".parquet", *rasa.SUFFIXES),
)
_RECORDS_TRIED = 200


class _Kind(NamedTuple):
    """Files that their tool keeps among others. `is_part` finds those that are read with them."""

    name: str
    is_corpus: Callable[[Source], bool]
    is_part: Callable[[Source], object] = lambda _: False


_LEADING_KINDS = (
    _Kind(
        ".spacy or seq.in",
        lambda file: file.path.suffix == ".spacy" or slots.recognises(file),
        slots.is_read_with_words,
    ),
    _Kind("Parquet", lambda file: file.path.suffix.lower() == ".parquet"),
    _Kind(
        "brat", lambda file: file.suffix == ".ann" and brat.recognises(file), brat.annotations_of
    ),
    _Kind("Rasa's NLU", rasa.holds_examples),
)


def list_sources(given: Source) -> list[Source]:
    """A folder stands for its files of the first leading kind or, having none, for all."""
    path = given.path
    if path.is_file():
        return [brat.annotations_of(given) or given]
    if not path.is_dir():
        cause = "a corpus is read more than once, so save it to a file"
        raise InputError(
            f"{path}: {cause if path.exists() else 'there is no such file or folder'}."
        )
    files = list(_walk(given))
    for kind in _LEADING_KINDS:
        # On a copy, or every file would keep the lines that it was judged by.
        found = [kind.is_corpus(replace(file)) for file in files]
        if chosen := list(compress(files, found)):
            for file, is_chosen in zip(files, found, strict=True):
                if not (is_chosen or kind.is_part(file)):
                    file.notice(1, f"files beside {kind.name} files, not read")
            return chosen
    for file in files:
        if file.path.name.lower() in CLASS_FILES:
            file.notice(1, "lists of class names, not read as corpora")
        elif _is_paper(file):
            file.notice(1, "READMEs and licences, not read")
        else:
            chosen.append(file)
    if not chosen:
        raise InputError(
            f"{path}: this folder holds no corpus files. To read one that is hidden, or named like "
            "a README or licence, give its path."
        )
    return chosen


def _walk(folder: Source) -> Iterator[Source]:
    for path in sorted(folder.path.iterdir()):
        entry = replace(folder, path=path)
        if path.name.startswith("."):
            entry.notice(1, "hidden files and folders, not read")
        elif path.is_file():
            yield entry
        elif path.is_dir() and not path.is_symlink():
            yield from _walk(entry)
        else:
            entry.notice(1, "links to folders, broken links and pipes, not read")


def _is_paper(file: Source) -> bool:
    """Whether a file is a README or a licence. Where its name could be a corpus's, look inside."""
    name, suffix = file.name, file.suffix
    if not name.lower().startswith(_PAPER_WORDS) or suffix in _CORPUS_SUFFIXES:
        return False
    if suffix in _PROSE_SUFFIXES:
        return True
    trial = replace(file, options=replace(file.options, format=None, strict=False))
    if _USUAL_PAPER.fullmatch(name):
        return not _is_plainly_a_corpus(trial)
    return not (file.options.format or file.options.text_only or recognise(trial.rehearsal()))


def _is_plainly_a_corpus(file: Source) -> bool:
    """A README may quote its corpus, and its bullets can pass for classes."""
    try:
        trial = file.rehearsal()
        if (name := recognise(trial)) is None:
            return False
        if READERS[name] is labelled and (table := find_table(trial)) and table.separator == " ":
            return False
        records = list(islice(READERS[name].read(trial), _RECORDS_TRIED))
    except InputError:
        return False
    has_titles = any("title line" in kind for kind in trial.summary.repairs)
    marked = sum(bool(record.spans or record.categories) for record in records)
    return not has_titles and marked > len(records) / 4
