"""The corpus files that a folder stands for. The summary counts every file that is passed over."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from spacy_crf_ner.corpora.classes import CLASS_FILES
from spacy_crf_ner.corpora.formats import brat, slots
from spacy_crf_ner.corpora.formats.detection import (
    READERS,
    UNREAD_SUFFIXES,
    recognise,
    refuse_unread_format,
)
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
    *(".json", ".jsonl", ".ndjson", ".spacy", ".ann", *UNREAD_SUFFIXES),
)
_RECORDS_TRIED = 200


def list_sources(given: Source) -> list[Source]:
    """A folder stands for its `.spacy` and `seq.in` files, or else brat's, or else all."""
    path = given.path
    if path.is_file():
        return [brat.annotations_of(given) or given]
    if not path.is_dir():
        cause = "a corpus is read more than once, so save it to a file"
        raise InputError(
            f"{path}: {cause if path.exists() else 'there is no such file or folder'}."
        )
    files = list(_walk(given))
    if chosen := [f for f in files if f.path.suffix == ".spacy" or f.path.name == slots.WORDS]:
        for file in files:
            if file.path.suffix != ".spacy" and not slots.is_read_with_words(file.path):
                file.notice(1, "files beside .spacy or seq.in files, not read")
        return chosen
    if pairs := [f for f in files if f.suffix == ".ann" and brat.recognises(f)]:
        for file in files:
            if not brat.annotations_of(file):
                file.notice(1, "files beside brat's pairs of .txt and .ann, not read")
        return pairs
    # First, or the texts and settings beside such a file would be blamed.
    for file in files:
        if file.path.suffix.lower() in UNREAD_SUFFIXES:
            refuse_unread_format(file)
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
    name, suffix = file.path.name, file.path.suffix.lower()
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
