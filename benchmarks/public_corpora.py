"""The splits of the public corpora, in a folder laid out as `assets/public` is."""

import argparse
from bisect import bisect
from pathlib import Path
from typing import NamedTuple

from spacy_crf_ner.corpora.formats.columns.layout import DOCSTART
from spacy_crf_ner.corpora.reading import ReadOptions, read_corpus
from spacy_crf_ner.corpora.record import Record


class Corpus(NamedTuple):
    lang: str
    train: str
    dev: str | None  # None holds out a tenth of `train`.
    test: str
    joint: str  # What goes between sentences to make a document.


CORPORA = {
    "peoples-daily": Corpus("zh", "example.train", "example.dev", "example.test", ""),
    "resume": Corpus("zh", "train.char.bmes", "dev.char.bmes", "test.char.bmes", ""),
    "korean-hclt2016": Corpus("ko", "original/train.txt", None, "original/dev.txt", " "),
    "wnut17": Corpus(
        "en", "wnut17train.conll", "emerging.dev.conll", "emerging.test.annotated", "\n\n"
    ),
    "wikigold": Corpus("en", *["wikigold.conll.txt"] * 3, " "),
    "snips": Corpus("en", "train", "dev", "test", "\n\n"),
    "crossner/music": Corpus("en", "train.txt", "dev.txt", "test.txt", " "),
    "crossner/ai": Corpus("en", "train.txt", "dev.txt", "test.txt", " "),
    "germeval2014": Corpus("de", "germ.train.iob2", "germ.dev.iob2", "germ.test.iob2", " "),
    "litbank": Corpus("en", "train", "dev", "test", "\n\n"),
}
# In turn, for a corpus in one file.
_SPLIT_OF_DOCUMENT = "test", "dev", "train", "train", "train"


def parser(description: str | None) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("corpus", choices=CORPORA)
    arguments.add_argument("--corpora", type=Path, default=Path("assets/public"))
    return arguments


def read_split(arguments: argparse.Namespace, split: str, *, nested: bool = False) -> list[Record]:
    corpus = CORPORA[arguments.corpus]
    path = arguments.corpora / arguments.corpus / getattr(corpus, split)
    records = list(read_corpus([path], corpus.lang, ReadOptions(nested=nested)))
    if corpus.train != corpus.test:
        return records
    lines = enumerate(path.read_text("utf-8").splitlines(), 1)
    breaks = [number for number, line in lines if DOCSTART.match(line)]
    return [r for r in records if _SPLIT_OF_DOCUMENT[bisect(breaks, r.place.line) % 5] == split]
