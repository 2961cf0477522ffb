"""What the benchmarks on few labelled sentences share."""

import argparse
import random
from pathlib import Path

import spacy
from public_corpora import CORPORA, read_split
from spacy.language import Language

from spacy_crf_ner.corpora.record import Record
from spacy_crf_ner.evaluation.result import Result, evaluate
from spacy_crf_ner.training.launch import Request, train
from spacy_crf_ner.training.preparation import choose_dev_set


def shuffled_sentences(arguments: argparse.Namespace, seed: int) -> list[Record]:
    """The distinct training sentences."""
    records = list({each.text: each for each in read_split(arguments, "train")}.values())
    random.Random(seed).shuffle(records)
    return records


def train_on(records: list[Record], arguments: argparse.Namespace, output: Path) -> Language:
    """As `spacy crf train` does with no dev set. A finished run in `output` is not repeated."""

    def gather(*_: object) -> tuple[list[Record], list[Record]]:
        own, dev = choose_dev_set(records, None, streamed=False, say=lambda _: None)
        return list(own), dev

    quiet = {"training.logger.@loggers": "spacy_crf_ner.SilentLogger.v1"}
    lang = CORPORA[arguments.corpus].lang
    request = Request(
        corpus=(), output=output, lang=lang, gather=gather, overrides=quiet, resume=True
    )
    train(request, lambda _: None)
    return spacy.load(output / "model-best")


def score(nlp: Language, arguments: argparse.Namespace, split: str = "test") -> Result:
    return evaluate(nlp, read_split(arguments, split))
