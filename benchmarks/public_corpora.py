"""The splits of the public corpora, in a folder laid out as `assets/public` is."""

import argparse
from pathlib import Path
from typing import NamedTuple

from spacy_crf_ner.corpora.reading import read_corpus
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
}


def parser(description: str | None) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("corpus", choices=CORPORA)
    arguments.add_argument("--corpora", type=Path, default=Path("assets/public"))
    return arguments


def read_split(arguments: argparse.Namespace, split: str) -> list[Record]:
    corpus = CORPORA[arguments.corpus]
    path = arguments.corpora / arguments.corpus / getattr(corpus, split)
    return list(read_corpus([path], corpus.lang))
