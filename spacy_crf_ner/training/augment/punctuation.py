"""Pre-tokenised training text as people type it."""

import random
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import replace

from spacy.language import Language
from spacy.training import Example

from spacy_crf_ner.corpora.docs import to_doc
from spacy_crf_ner.corpora.formats.docbin import from_doc
from spacy_crf_ner.corpora.record import Place, Record, Span
from spacy_crf_ner.nesting import SPANS_KEY
from spacy_crf_ner.pipeline.ner import marginals
from spacy_crf_ner.text.languages import UNSPACED_LANGUAGES

# Each pattern matches the one space to remove.
_BEFORE_CLOSER = r"(?<=\S) (?=(?:[.,;:!?%…]+|[)\]}”]|['’](?i:s|m|d|re|ve|ll)|(?i:n['’]t))(?:\s|$))"
_AFTER_OPENER = r"(?<=(?<!\S)[(\[{“¿¡$£]) (?=\S)"
_STANDING_APART = re.compile(f"{_BEFORE_CLOSER}|{_AFTER_OPENER}")
_LONE_QUOTE = re.compile(r'(?<!\S)"(?!\S)')


def make_punctuation_augmenter(
    level: float = 0.5, seed: int = 0
) -> Callable[[Language, Example], Iterator[Example]]:
    """An augmenter that attaches punctuation in a share `level` of the examples that need it.

    Token-per-line corpora read as `Jones , of ( Acme )`, but the model will be given
    `Jones, of (Acme)`. Text with no punctuation standing apart is left alone, as is Chinese.
    """
    generator = random.Random(seed)

    def augment(nlp: Language, example: Example) -> Iterator[Example]:
        reference = example.reference
        if nlp.lang in UNSPACED_LANGUAGES or generator.random() >= level:
            yield example
        elif marginals.KEY not in reference.user_data and _loose_spaces(reference.text):
            record = from_doc(reference, Place("<example>", 0), nested=SPANS_KEY in reference.spans)
            record = attach_punctuation(record)
            yield Example(nlp.make_doc(record.text), to_doc(record, nlp))
        else:
            yield example

    return augment


def attach_punctuation(record: Record) -> Record:
    """The record without the spaces that set its punctuation apart, and its spans moved to suit."""
    spaces = _loose_spaces(record.text)
    removed = set(spaces)

    def move(offset: int) -> int:
        return offset - bisect_left(spaces, offset)

    return replace(
        record,
        text="".join(char for at, char in enumerate(record.text) if at not in removed),
        spans=tuple(Span(move(start), move(end), label) for start, end, label in record.spans),
        unknown=tuple((move(start), move(end)) for start, end in record.unknown),
    )


def _loose_spaces(text: str) -> list[int]:
    spaces = {match.start() for match in _STANDING_APART.finditer(text)}
    quotes = [match.start() for match in _LONE_QUOTE.finditer(text)]
    # Only pairs tell an opening quote from a closing one.
    if len(quotes) % 2 == 0:
        spaces.update(at - 1 if index % 2 else at + 1 for index, at in enumerate(quotes))
    return sorted(at for at in spaces if text[at] == " ")
