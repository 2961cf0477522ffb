"""One token a line, with its tag in a column: CoNLL and its many relatives."""

import re
from collections.abc import Iterator
from functools import partial

from spacy_crf_ner.corpora.formats.columns.conllu import Spacing
from spacy_crf_ner.corpora.formats.columns.fields import Row
from spacy_crf_ner.corpora.formats.columns.layout import (
    COMMENT,
    DOCSTART,
    Layout,
    find_layout,
    has_tags,
)
from spacy_crf_ner.corpora.formats.columns.roles import NO_WORD_INDEX, are_stacked_tags, to_number
from spacy_crf_ner.corpora.formats.headers import MAX_TITLE_LINES, check_width, is_total
from spacy_crf_ner.corpora.formats.notation import PLACEHOLDERS
from spacy_crf_ner.corpora.formats.tagged import Sentence, read_tagged
from spacy_crf_ner.corpora.record import Record
from spacy_crf_ner.corpora.source import MAX_CHARACTERS, Source, excerpt
from spacy_crf_ner.tags import parse_tag

LONG_SENTENCE = 5000
_NO_TAG = PLACEHOLDERS | {"O", "0", ""}
_TEXT_COMMENT = re.compile(r"# ?text ?= ?(.*)")


def recognises(source: Source) -> bool:
    return find_layout(source) is not None


def read(source: Source) -> Iterator[Record]:
    layout = find_layout(source)
    if layout is None:
        raise source.error(
            1, "no column holds tags such as O and B-PER. Name one with --columns token=1,tag=2."
        )
    source.summary.found("columns", layout.describe(source.options.nested))
    return read_tagged(source, partial(_sentences, layout=layout))


class _Boundaries:
    """Says whether a row starts a sentence, in a file with sentence ids or token numbers."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._id, self._index = "", -1

    def starts(self, row: Row, after_gap: bool) -> bool:
        layout = self._layout
        starts, continues = False, layout.columns_mark_sentences
        if layout.sentence is not None and (name := row[layout.sentence].strip()):
            starts, self._id = name != self._id, name
        if layout.index is not None and (index := to_number(row[layout.index])) is not None:
            starts, continues = starts or index < self._index, continues and index > self._index
            self._index = index
        return starts or (after_gap and not continues)


def _sentences(source: Source, layout: Layout) -> Iterator[Sentence]:
    boundaries = None if layout.sentence is None and layout.index is None else _Boundaries(layout)
    sentence = Sentence(0, [], [], [])
    text, after_gap, size = None, True, 0
    spacing = Spacing(source.sample)
    for number, row in _rows(source, layout, spacing):
        if not isinstance(row, list):
            text, after_gap = text if row is None else row, True
            continue
        if (boundaries.starts(row, after_gap) if boundaries else after_gap) or not size:
            if size:
                yield _finish(source, layout, sentence, spacing)
            sentence, text, size = Sentence(number, [], [], [], text), None, 0
        if layout.layers or len(row) > layout.width:
            _add_layers(sentence, layout, row)
        sentence.tokens.append(row[layout.token])
        sentence.tags.append(row[layout.tag])
        sentence.lines.append(number)
        after_gap = False
        size += len(row[layout.token]) + 1
        if size > MAX_CHARACTERS:
            source.check_size(size, sentence.line, "sentence")
    if size:
        yield _finish(source, layout, sentence, spacing)


def _add_layers(sentence: Sentence, layout: Layout, row: Row) -> None:
    """Note the further tags of the token that comes next."""
    stacked = range(layout.width, len(row)) if _has_stacked_tags(layout, row) else ()
    for column in (*layout.layers, *stacked):
        if (tag := row[column].strip()) not in _NO_TAG:
            sentence.layers.setdefault(column, {})[len(sentence.tokens)] = tag


def _has_stacked_tags(layout: Layout, row: Row) -> bool:
    """Some files add a column only to the rows inside a nested entity."""
    return len(row) > layout.width and are_stacked_tags(row[layout.width - 1 :])


def _finish(source: Source, layout: Layout, sentence: Sentence, spacing: Spacing) -> Sentence:
    spacing.apply(sentence)
    if len(sentence.tokens) > LONG_SENTENCE:
        kind = f"runs of over {LONG_SENTENCE:,} tokens without a sentence break"
        source.notice(sentence.line, f"{kind} (see --columns sentence=)")
    if layout.decoration:
        matches = map(layout.decoration[1].fullmatch, sentence.tokens)
        pairs = zip(matches, sentence.tokens, strict=True)
        sentence.tokens = [match[1] if match else token for match, token in pairs]
    return sentence


def _rows(
    source: Source, layout: Layout, spacing: Spacing
) -> Iterator[tuple[int, Row | str | None]]:
    """A token's fields, the text of the sentence to come, or None for a gap."""
    known_tags: set[str] = set()
    separator, width, tag = layout.split.separator, layout.width, layout.tag
    titles: list[tuple[int, str]] = []
    # Any word can be a bare label, so only its place shows a title.
    above_header = layout.bare_labels and bool(layout.header)
    for number, line in source.lines():
        fields = line.split(separator)
        is_usual = len(fields) == width and fields[tag] in known_tags and fields[tag] != "_"
        is_break = "-" in line and DOCSTART.search(line)
        if is_usual and not is_break and line[0] not in "#- " and '"' not in line:
            if "After=" in line:
                spacing.add_word(number, line)
            yield number, fields
            continue
        fields = layout.split(line)
        check_width(source, number, len(fields))
        if not fields or is_break:
            yield number, None
        elif match := _TEXT_COMMENT.match(line):
            yield number, match[1].rstrip()
        elif COMMENT.match(line):
            continue
        elif [field.strip() for field in fields] == layout.header:
            source.notice(number, "header rows")
            above_header = False
        elif above_header and number <= MAX_TITLE_LINES:
            source.repair(number, "title line", "left out")
        elif layout.index == 0 and NO_WORD_INDEX.fullmatch(fields[0]):
            source.notice(number, "rows for a range of words or an elided word, tags not read")
            first, _, last = fields[0].partition("-")
            if last and len(fields) > layout.token:
                words = int(last) - int(first) + 1
                spacing.add_contraction(number, line, fields[layout.token], words)
        elif row := _fit(source, layout, number, line, fields):
            while titles:
                source.repair(titles.pop(0)[0], "title line", "left out")
            known_tags.add(row[tag])
            spacing.add_word(number, line)
            yield number, row
        elif known_tags and is_total(fields):
            source.repair(number, "row of totals", "left out")
        elif not _is_comment(layout, fields):
            titles.append((number, line))
            is_row = len(fields) == width and has_tags(fields)
            if known_tags or is_row or len(titles) > MAX_TITLE_LINES:
                break
    if titles:
        number, line = titles[0]
        raise source.error(
            number,
            f"{excerpt(line)} has no tag in column {tag + 1} of {width}. Mend the line, or name "
            "the right columns, as in --columns token=1,tag=2.",
        )


def _is_comment(layout: Layout, fields: Row) -> bool:
    """`#tag` in the token's column is a hashtag whose tag is wrong or missing."""
    return fields[0].startswith("#") and not (
        layout.token == 0 and len(fields) == layout.width and fields[0].strip("#")[:1].isalnum()
    )


def _fit(source: Source, layout: Layout, number: int, line: str, fields: Row) -> Row | None:
    """The line's fields in the layout's columns, or None if it is no token's line."""
    for row, fault in _readings(layout, line, fields):
        if len(row) >= layout.width and layout.is_tag(row[layout.tag].strip()):
            if fault:
                source.repair(number, fault, "kept")
            row[layout.tag] = row[layout.tag].strip() or "O"
            return row
    return None


def _readings(layout: Layout, line: str, fields: Row) -> Iterator[tuple[Row, str | None]]:
    """Ways to fit fields to the columns, the likeliest first, each with the fault it assumes."""
    token, separator = layout.token, layout.split.separator
    extra = len(fields) - layout.width
    is_whole = line.count(separator) + 1 >= layout.width and separator != " "
    if extra == 0 or (extra < 0 and is_whole) or _has_stacked_tags(layout, fields):
        yield fields + [""] * -extra, None
    if extra and line.startswith(("# ", "#\t")) and len(line.split()) != layout.width:
        return
    if extra > 0:
        stop = token + extra + 1
        merged = [*fields[:token], separator.join(fields[token:stop]), *fields[stop:]]
        readings = [
            (merged, "token that holds the separator"),
            (fields, "row with extra columns"),
            ([field for field in fields if field], "row with extra columns"),
        ]
        # A tab is seldom part of a token.
        yield from [*readings[1:], readings[0]] if separator == "\t" else readings
    elif extra < 0:
        if len(line.split()) == layout.width:
            yield line.split(), "row with another separator"
        if extra == -1 and separator in " \t" and any(map(parse_tag, fields)):
            yield [*fields[:token], " ", *fields[token:]], None
        yield fields + [""] * -extra, "row with too few columns"
