"""brat's standoff files: the text in `NAME.txt`, and its spans in `NAME.ann`.

The format is described at https://brat.nlplab.org/standoff.html.
"""

import re
from bisect import bisect_left
from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

from spacy_crf_ner.corpora.formats.offsets import Mark, Offsets, Reading, is_quoted_at
from spacy_crf_ner.corpora.formats.quotes import Quotes
from spacy_crf_ner.corpora.record import Record, Span
from spacy_crf_ner.corpora.source import Source, excerpt

_SPAN = re.compile(
    r"T\S*\s+(?P<label>\S+(?: [^\s\d]\S*){0,5})\s+"
    r"(?P<offsets>\d{1,12}\s+\d{1,12}(?: ?; ?\d{1,12} \d{1,12})*)(?:\s(?P<quoted>.*))?"
)
_OTHER_ANNOTATION = re.compile(r"(?:[REAMN]\S*\d|#\S*|\*)\s")
_ANNOTATION = re.compile(rf"T\S*\d\s|{_OTHER_ANNOTATION.pattern}")
_CARRIAGE_RETURN = re.compile(r"\r(?=\r?\n)")


def recognises(source: Source) -> bool:
    lines = source.first_lines
    is_named = source.suffix == ".ann"
    is_paired = is_named and _partner(source, ".txt") is not None
    has_ids = sum(bool(_ANNOTATION.match(line)) for line in lines) >= len(lines) / 2
    return (has_ids and is_named) or ((has_ids or is_paired) and any(map(_SPAN.match, lines)))


def annotations_of(file: Source) -> Source | None:
    """The `.ann` file of the pair that a file belongs to, if it belongs to one."""
    found = _partner(file, ".ann") if file.suffix in (".ann", ".txt") else None
    return found if found and recognises(found) else None


def read(source: Source) -> Iterator[Record]:
    text_file = _partner(source, ".txt")
    if text_file is None:
        name = f"{Path(source.name).stem}.txt"
        raise source.error(1, f"this is a brat .ann file, but its text {name} is not beside it.")
    marks = dict(_read_marks(source))
    text, reading = _align(source, text_file, tuple(marks.values()))
    quotes = Quotes(source, f", or check that {text_file.name} is the text that was annotated")
    pieces_joined = (_join_pieces(text, mark) for mark in reading)
    record = quotes.to_record(1, text, zip(marks, pieces_joined, strict=True))
    quotes.check()
    yield _with_plain_line_ends(record)


def _partner(file: Source, suffix: str) -> Source | None:
    stem = Path(file.name).stem
    return file.beside(stem + suffix) or file.beside(stem + suffix.upper())


def _read_marks(source: Source) -> Iterator[tuple[int, Mark]]:
    for number, line in source.lines():
        if match := _SPAN.fullmatch(line.strip()):
            offsets = list(map(int, re.findall(r"\d+", match["offsets"])))
            is_broken = len(offsets) > 2
            start, end = (min(offsets), max(offsets)) if is_broken else offsets
            quoted = (match["quoted"] or "").strip() or None
            yield number, Mark(start, end, match["label"], quoted, is_broken=is_broken)
        elif _OTHER_ANNOTATION.match(line):
            source.notice(number, "relations, events, attributes and notes, not read")
        elif line.strip():
            raise source.error(
                number, f"{excerpt(line)} is no brat annotation, such as 'T1\\tPER 0 3\\tPat'."
            )


def _align(source: Source, text_file: Source, marks: Reading) -> tuple[str, Reading]:
    """The text as the offsets count it, and the offsets in its characters.

    brat counts carriage returns and a byte-order mark, but an editor may have added them since.
    """
    text = text_file.whole_text(verbatim=True)
    texts = text, _CARRIAGE_RETURN.sub("", text)
    after_bom = tuple(mark._replace(start=mark.start - 1, end=mark.end - 1) for mark in marks)
    readings = [marks, after_bom] if text_file.starts_with(BOM_UTF8) else [marks]
    text, marks = max(product(texts, readings), key=_count_matches)
    return text, Offsets(lambda: iter([(text, marks)])).recount(source, 1, text, marks)


def _count_matches(choice: tuple[str, Reading]) -> int:
    text, marks = choice
    return sum(text[mark.start : mark.end] == mark.quoted for mark in marks)


def _join_pieces(text: str, mark: Mark) -> Mark:
    """brat also cuts a span into pieces at each line end within it."""
    if mark.is_broken and is_quoted_at(text, mark.start, mark.end, mark.quoted or ""):
        return mark._replace(is_broken=False)
    return mark


def _with_plain_line_ends(record: Record) -> Record:
    returns = [match.start() for match in _CARRIAGE_RETURN.finditer(record.text)]

    def move(offset: int) -> int:
        return offset - bisect_left(returns, offset)

    return replace(
        record,
        text=_CARRIAGE_RETURN.sub("", record.text).replace("\r", "\n"),
        spans=tuple(Span(move(start), move(end), label) for start, end, label in record.spans),
        unknown=tuple((move(start), move(end)) for start, end in record.unknown),
    )
