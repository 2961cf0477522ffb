"""Showing the model names as tables, logs and code have them, which corpora of prose never do.

Other words get the same treatment, so that the model does not take the marks for a sign of a name.
"""

import random
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

from spacy.attrs import ENT_IOB
from spacy.tokens import Doc, Span
from spacy.training import Example

from spacy_crf_ner.training.augment.inner_spans import copy_inner_spans

# Tokens, whether a space follows each, and the entity that they are.
Piece = tuple[list[str], list[bool], Span | None]

# What may stand on each side. # is a number.
_PAIRS = [
    "' '",
    "' '",
    '" "',
    "( )",
    "[ ]",
    "[ ](#)",
    "< >",
    "{ }",
    "/ /",
    "\\ \\",
    "“ ”",
    "| |",
    ", ,",
]
_BEFORE = ["#", "#", "#", "#.", "#,", "#:", "#-", ":", "=", "/", "\\", "@", "-", ">", ";", "."]
_AFTER = ["#", "#", "#", ",#", ":#", "-#", ":", "/", "\\", ";", "?", "=", "(#)"]
_SEPARATORS = [",", ",", ";", "|", " | ", ": ", "=", " - ", "/", "\\", "','", '","', " "]
_FIELDS = ["#", "#", "#-#-#", "#:#", "#.#", "id", "name", "user", "true", "null", "txt"]
_TOKEN = re.compile(r"(\w+|\S)( ?)")
_OUTSIDE = 2


def touch_examples(
    examples: Iterable[Example], share: float, generator: Any = random
) -> Iterator[Example]:
    """A `share` of the examples with marks beside some words, each with a row made of its parts."""
    for example in examples:
        reference = example.reference
        if generator.random() >= share or not _is_plain(example):
            yield example
            continue
        pieces = list(_pieces(reference, generator))
        yield _example(reference, _touched(pieces, generator), reference.cats)
        yield _example(reference, _row(pieces, generator), {})


def _is_plain(example: Example) -> bool:
    reference = example.reference
    is_labelled = len(reference) > 0 and reference.to_array(ENT_IOB).all()
    return bool(is_labelled) and example.predicted.text == reference.text


def _pieces(doc: Doc, generator: Any) -> Iterator[Piece]:
    """The entities, and between them runs of a few tokens."""
    edges = {0, len(doc)}
    for token in doc:
        is_edge = token.ent_iob == _OUTSIDE and generator.random() < 0.5
        edges.update([token.i, token.i + 1] if is_edge else [])
    entities = {span.start: span for span in doc.ents}
    edges.update(edge for span in entities.values() for edge in (span.start, span.end))
    for start, end in pairwise(sorted(edges)):
        span = doc[start:end]
        yield [t.text for t in span], [bool(t.whitespace_) for t in span], entities.get(start)


def _touched(pieces: list[Piece], generator: Any) -> Iterator[Piece]:
    for words, spaces, entity in pieces:
        if generator.random() >= (0.6 if entity else 0.08):
            yield words, spaces, entity
            continue
        before, after = generator.choice(
            [
                generator.choice(_PAIRS).split(),
                (generator.choice(_BEFORE), ""),
                ("", generator.choice(_AFTER)),
            ]
        )
        # A number beside another would be a part of it.
        yield _marks(before.rstrip("#") if words[0][0].isdigit() else before, generator)
        yield words, [*spaces[:-1], False], entity
        after = after.lstrip("#") if words[-1][-1].isdigit() else after
        yield _marks(after + " " * spaces[-1], generator)


def _row(pieces: list[Piece], generator: Any) -> Iterator[Piece]:
    entities = [piece for piece in pieces if piece[2]]
    others = [piece for piece in pieces if not piece[2] and piece[0][0].isalpha()]
    separator = generator.choice(_SEPARATORS)
    for cell in range(generator.choice([1, 1, 2, 3, 4])):
        yield _marks(separator if cell else "", generator)
        if source := generator.choice([entities, entities, others, []]):
            words, spaces, entity = generator.choice(source)
            yield words, [*spaces[:-1], False], entity
        else:
            yield _marks(generator.choice(_FIELDS), generator)


def _marks(pattern: str, generator: Any) -> Piece:
    text = re.sub("#", lambda _: str(generator.randrange(10 ** generator.randint(1, 4))), pattern)
    # A space at the start belongs to the token before.
    tokens = [("", " ")] * text.startswith(" ") + _TOKEN.findall(text)
    return [word for word, _ in tokens], [bool(space) for _, space in tokens], None


def _example(original: Doc, pieces: Iterable[Piece], cats: dict[str, float]) -> Example:
    pieces = list(pieces)
    words: list[str] = []
    spaces: list[bool] = []
    tags: list[str] = []
    for own_words, own_spaces, entity in pieces:
        for index, (word, space) in enumerate(zip(own_words, own_spaces, strict=True)):
            if word:
                words.append(word)
                spaces.append(space)
                tags.append(f"{'I' if index else 'B'}-{entity.label_}" if entity else "O")
            elif spaces:
                spaces[-1] = True
    reference = Doc(original.vocab, words, spaces, ents=tags)
    reference.cats = cats
    copy_inner_spans(original, reference, (entity for _, _, entity in pieces if entity))
    return Example(Doc(original.vocab, words, spaces), reference)
