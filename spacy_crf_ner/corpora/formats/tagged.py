"""Tokens with one tag each, from any format, to records."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import NamedTuple

from spacy_crf_ner.corpora.formats.notation import PLACEHOLDERS, Notation, find_notation
from spacy_crf_ner.corpora.joining import concatenate, join_tokens, locate_tokens
from spacy_crf_ner.corpora.record import Record, Span
from spacy_crf_ner.corpora.source import Source, excerpt
from spacy_crf_ner.tags import (
    UNNAMED_LABEL,
    Scheme,
    TokenSpan,
    detect_scheme,
    parse_tag,
    tags_to_spans,
)

SENTENCES_SAMPLED = 300


@dataclass(slots=True)
class Sentence:
    """Tokens and their tags. `lines` holds each token's line, if they are not all on `line`.

    `gaps` holds the spacing after each token, if the file gives it. `layers` holds, for each
    further column of entities, the tags other than `O` by their token's number.
    """

    line: int
    tokens: list[str]
    tags: list[str]
    lines: list[int] = field(default_factory=list)
    text: str | None = None
    gaps: list[str] | None = None
    categories: Mapping[str, float] = field(default_factory=dict)
    layers: dict[int | str, dict[int, str]] = field(default_factory=dict)

    def line_of(self, token: int) -> int:
        return self.lines[token] if self.lines else self.line


class Habits(NamedTuple):
    """How a file writes its sentences."""

    notation: Notation
    scheme: Scheme
    writes_o: bool
    spaces_are_tokens: bool


def read_tagged(
    source: Source, sentences: Callable[[Source], Iterator[Sentence]]
) -> Iterator[Record]:
    """Records from a format's sentences, which are sampled first to learn the file's habits."""
    rehearsal = source.rehearsal()
    habits = _learn_habits(rehearsal, map(_unstack, sentences(rehearsal)))
    source.summary.found("scheme", habits.scheme.name)
    for sentence in map(_unstack, sentences(source)):
        yield _to_record(source, sentence, habits)


def _unstack(sentence: Sentence) -> Sentence:
    """Some files write a token's tags in one cell, the outermost first: `I-ORG|U-LOC`."""
    if "|" in "".join(sentence.tags):
        for index, cell in enumerate(sentence.tags):
            outer, *inner = cell.split("|")
            if inner and all(map(parse_tag, [outer, *inner])):
                sentence.tags[index] = outer
                for depth, tag in enumerate(inner, 1):
                    sentence.layers.setdefault(f"|{depth}", {})[index] = tag
    return sentence


def _learn_habits(source: Source, sentences: Iterator[Sentence]) -> Habits:
    telling = (sentence for sentence in sentences if set(sentence.tags) - {"O"})
    sample = list(islice(telling, SENTENCES_SAMPLED))
    tags = [_name_tags(source, sentence) for sentence in sample]
    tokens = [token for sentence in sample for token in sentence.tokens]
    by_character = sum(len(token) <= 1 for token in tokens) > 0.95 * len(tokens)
    notation = find_notation(chain.from_iterable(tags))
    known = [["O" if tag in PLACEHOLDERS else tag for tag in row] for row in tags]
    return Habits(
        notation,
        detect_scheme(known, notation.parse),
        writes_o=any("O" in row for row in tags),
        spaces_are_tokens=by_character and any(not token.strip() for token in tokens),
    )


def _name_tags(source: Source, sentence: Sentence) -> list[str]:
    """The tags, with numbers replaced by their names."""
    distinct = set(sentence.tags)
    if not any(tag.lstrip("-").isdecimal() for tag in distinct):
        return sentence.tags
    # Without names, 0 can only be a misspelt O. Hugging Face data marks ignored tokens with -100.
    names = {str(number): name for number, name in enumerate(source.options.tag_names or "O")}
    names["-100"] = "-"
    for index, tag in enumerate(sentence.tags):
        if tag not in names and tag.lstrip("-").isdecimal():
            raise source.error(
                sentence.line_of(index),
                f"tag number {excerpt(tag)} has no name. List every tag, from number 0 on, with "
                "--tag-names O,B-PER,I-PER,... or --tag-names FILE.",
            )
    return [names.get(tag, tag) for tag in sentence.tags]


def _to_record(source: Source, sentence: Sentence, habits: Habits) -> Record:
    tags = _name_tags(source, sentence)
    text, starts, tokens = _restore_text(source, sentence, habits)
    unknown = []
    if not PLACEHOLDERS.isdisjoint(tags):
        if habits.writes_o:
            source.notice(sentence.line, "sentences with tokens tagged '-' or '_', kept as unknown")
            blanks = (index for index, tag in enumerate(tags) if tag in PLACEHOLDERS)
            unknown = [(starts[index], starts[index] + len(tokens[index])) for index in blanks]
        tags = ["O" if tag in PLACEHOLDERS else tag for tag in tags]
    found = list(_check_entities(source, sentence, habits, tags))
    for layer in sentence.layers.values():
        written = [layer.get(index, "O") for index in range(len(tags))]
        named = _name_tags(source, replace(sentence, tags=written))
        inner = ["O" if tag in PLACEHOLDERS else tag for tag in named]
        if source.options.nested:
            found += _check_entities(source, sentence, habits, inner)
            continue
        for span in tags_to_spans(inner, habits.notation.parse):
            kind = "spans in further tag columns, left out (see --nested)"
            source.notice(sentence.line_of(span.start), kind)
    spans = tuple(
        Span(starts[first], starts[stop - 1] + len(tokens[stop - 1]), label)
        for first, stop, label, *_ in found
    )
    return Record(text, spans, sentence.categories, tuple(unknown), source.place(sentence.line))


def _check_entities(
    source: Source, sentence: Sentence, habits: Habits, tags: list[str]
) -> Iterator[TokenSpan]:
    for span in tags_to_spans(tags, habits.notation.parse):
        line = sentence.line_of(span.start)
        if not habits.scheme.allows(span):
            if habits.notation.parse(tags[span.start]) is None:
                raise source.error(
                    line, f"{excerpt(tags[span.start])} is not a {habits.scheme.name} tag. Mend it."
                )
            end = "opening" if habits.scheme.opens and not span.opened else "closing"
            source.repair(line, f"{habits.scheme.name} entity without its {end} tag", "kept")
        if span.label == UNNAMED_LABEL and len(tags[span.start]) == 1:
            source.notice(line, f"entities tagged without a label, named {UNNAMED_LABEL}")
        yield span


def _restore_text(
    source: Source, sentence: Sentence, habits: Habits
) -> tuple[str, Sequence[int], list[str]]:
    """The text, where each token starts in it, and the tokens as they stand there."""
    tokens = list(map(str.strip, sentence.tokens))
    if sentence.text is not None:
        if (starts := locate_tokens(tokens, sentence.text)) is not None:
            return sentence.text, starts, tokens
        source.repair(sentence.line, "text that differs from its tokens", "rebuilt from the tokens")
    if sentence.gaps:
        pairs = zip(tokens, sentence.gaps, strict=True)
        return *concatenate([token + gap for token, gap in pairs]), tokens
    if habits.spaces_are_tokens:
        tokens = [token or " " for token in tokens]
        return *concatenate(tokens), tokens
    if not all(tokens):
        for index, token in enumerate(tokens):
            if not token:
                source.repair(sentence.line_of(index), "blank token", "read as a space")
        tokens = [token or " " for token in tokens]
    return *join_tokens(tokens, source.lang), tokens
