"""One token a line, with its tag in a column: CoNLL and its many relatives."""

import re
from collections.abc import Iterator
from functools import partial

from spacy_crf_ner.corpora.column_layout import COMMENT, Layout, find_layout
from spacy_crf_ner.corpora.record import Record
from spacy_crf_ner.corpora.source import MAX_CHARACTERS, Source, excerpt
from spacy_crf_ner.corpora.tables import MAX_TITLE_LINES
from spacy_crf_ner.corpora.tagged import Sentence, read_tagged

_TEXT_COMMENT = re.compile(r"# ?text ?= ?(.*)")


def recognises(source: Source) -> bool:
    return find_layout(source) is not None


def read(source: Source) -> Iterator[Record]:
    layout = find_layout(source)
    if layout is None:
        raise source.error(
            1, "no column holds tags such as O and B-PER. Name one with --columns token=1,tag=2."
        )
    source.summary.found("columns", str(layout))
    return read_tagged(source, partial(_sentences, layout=layout))


def _sentences(source: Source, layout: Layout) -> Iterator[Sentence]:
    tokens: list[str] = []
    tags: list[str] = []
    lines: list[int] = []
    text, last_id, last_index, size = None, "", -1, 0
    for number, fields in _rows(source, layout):
        if isinstance(fields, list):
            starts = False
            if layout.sentence is not None and (name := fields[layout.sentence].strip()):
                starts, last_id = name != last_id, name
            if layout.index is not None and (digits := fields[layout.index][:9]).isdecimal():
                starts, last_index = starts or int(digits) < last_index, int(digits)
        else:
            starts = True
        if starts and tokens:
            yield Sentence(lines[0], tokens, tags, lines, text)
            tokens, tags, lines, text, size = [], [], [], None, 0
        if isinstance(fields, list):
            token = fields[layout.token]
            tokens.append(token[:1] if layout.positions and token[1:].isdecimal() else token)
            tags.append(fields[layout.tag])
            lines.append(number)
            size += len(token) + 1
            if size > MAX_CHARACTERS:
                source.check_size(size, lines[0], "sentence")
        elif fields is not None:
            text = fields
    if tokens:
        yield Sentence(lines[0], tokens, tags, lines, text)


def _rows(source: Source, layout: Layout) -> Iterator[tuple[int, list[str] | str | None]]:
    """A token's fields, the text of the sentence to come, or None between sentences."""
    known_tags: set[str] = set()
    split, width, tag = layout.split, layout.width, layout.tag
    plain = not (split.quoted and split.separator != " ") and not layout.header
    titles: list[tuple[int, str]] = []
    for number, line in source.lines():
        fields = line.split(split.separator)
        if plain and len(fields) == width and fields[tag] in known_tags and line[0] not in "#- ":
            yield number, fields
            continue
        fields = split(line)
        if not fields:
            if layout.blank_ends_sentence:
                yield number, None
        elif line.lstrip('"').startswith("-DOCSTART-"):
            yield number, None
        elif match := _TEXT_COMMENT.match(line):
            yield number, match[1].rstrip()
        elif COMMENT.match(line) or [field.strip() for field in fields] == layout.header:
            if not known_tags and not COMMENT.match(line):
                source.notice(number, "header rows")
        elif row := _fit(source, layout, number, line, fields):
            for title, _ in titles:
                source.repair(title, "title line", "left out")
            titles.clear()
            known_tags.add(row[tag])
            yield number, row
        elif not fields[0].startswith("#"):
            titles.append((number, line))
            if known_tags or len(titles) > MAX_TITLE_LINES:
                break
    if titles:
        number, line = titles[0]
        raise source.error(
            number,
            f"{excerpt(line)} has no tag in column {tag + 1} of {width}. Mend the line, or name "
            "the right columns, as in --columns token=1,tag=2.",
        )


def _fit(
    source: Source, layout: Layout, number: int, line: str, fields: list[str]
) -> list[str] | None:
    """The line's fields in the layout's columns, or None if it is no token's line."""
    token, width, separator = layout.token, layout.width, layout.split.separator
    extra = len(fields) - width
    padded = fields + [""] * -extra
    attempts: list[tuple[list[str], str | None]] = []
    if extra <= 0:
        attempts.append((padded, None))
    if not line.startswith("#") or not extra:
        if extra > 0:
            merged = separator.join(fields[token : token + extra + 1])
            mended = [*fields[:token], merged, *fields[token + extra + 1 :]]
            if separator != "\t":
                attempts.append((mended, "token that holds the separator"))
            attempts.append((fields, "row with extra columns"))
            attempts.append(([field for field in fields if field], "row with extra columns"))
        if extra == -1 and separator in " \t" and not layout.bare_tags:
            attempts.append(([*fields[:token], " ", *fields[token:]], None))
        if extra < 0 and len(line.split()) == width:
            attempts.append((line.split(), "row with another separator"))
    for row, fault in attempts:
        if len(row) >= width and layout.is_tag(row[layout.tag].strip()):
            if fault:
                source.repair(number, fault, "kept")
            row[layout.tag] = row[layout.tag].strip()
            return row
    return None
