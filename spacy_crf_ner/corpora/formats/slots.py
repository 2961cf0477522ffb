"""Intents with slots: `seq.in`, `seq.out` and `label`, one utterance a line in each."""

from collections.abc import Iterator
from itertools import zip_longest

from spacy_crf_ner.corpora.classes import read_classified
from spacy_crf_ner.corpora.formats.tagged import Sentence, read_tagged
from spacy_crf_ner.corpora.record import Record
from spacy_crf_ner.corpora.source import Source

WORDS, TAGS, INTENTS = FILES = ("seq.in", "seq.out", "label")


def recognises(source: Source) -> bool:
    return source.name == WORDS


def is_read_with_words(file: Source) -> bool:
    return file.name in FILES and file.beside(WORDS) is not None


def read(source: Source) -> Iterator[Record]:
    if not any(map(source.beside, (TAGS, INTENTS))):
        raise source.error(1, f"there is neither {TAGS} nor {INTENTS} beside this file.")
    return read_classified(source, lambda source: read_tagged(source, _sentences))


def _sentences(source: Source) -> Iterator[Sentence]:
    files = {WORDS: source} | {name: file for name in FILES[1:] if (file := source.beside(name))}
    for number, lines in enumerate(zip_longest(*(file.lines() for file in files.values())), 1):
        row = {name: line[1].strip() for name, line in zip(files, lines, strict=True) if line}
        if not any(row.values()):
            continue
        if short := [name for name in files if name not in row]:
            raise files[short[0]].error(number, "this file has fewer lines than those beside it.")
        words = row[WORDS].split()
        tags = row[TAGS].split() if TAGS in row else ["O"] * len(words)
        if len(words) == 1 < len(tags):
            words = list(words[0])
        if len(words) != len(tags):
            raise files[TAGS].error(
                number, f"{len(tags)} tags stand for {len(words)} words in {WORDS}. Mend either."
            )
        yield Sentence(
            number, words, tags, categories={row[INTENTS]: 1.0} if row.get(INTENTS) else {}
        )
