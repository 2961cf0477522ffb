"""brat's standoff files: the text in `NAME.txt`, and its spans in `NAME.ann`.

The format is described at https://brat.nlplab.org/standoff.html.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from spacy_crf_ner.corpora.formats.offsets import (
    DISCONTINUOUS,
    Mark,
    Offsets,
    to_span,
)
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
    lines = [line for line in next(source.blocks()).split("\n") if line.strip()]
    is_named = source.suffix == ".ann"
    is_paired = is_named and _partner(source, ".txt") is not None
    has_ids = sum(bool(_ANNOTATION.match(line)) for line in lines) >= len(lines) / 2
    return (has_ids and is_named) or ((has_ids or is_paired) and any(map(_SPAN.match, lines)))


def annotations_of(file: Source) -> Source | None:
    """The `.ann` file of the pair that a file belongs to, if it belongs to one."""
    found = {".ann": file, ".txt": _partner(file, ".ann")}.get(file.suffix)
    return found if found and recognises(found) else None


def read(source: Source) -> Iterator[Record]:
    text_file = _partner(source, ".txt")
    if text_file is None:
        raise source.error(
            1,
            f"this is a brat .ann file, but {Path(source.name).stem}.txt is not beside it.",
        )
    text = text_file.whole_text(verbatim=True)
    marks, broken = _read_marks(source)
    # An editor may have changed the line ends since brat counted them.
    plain = _CARRIAGE_RETURN.sub("", text)
    if _count_matches(plain, marks) > _count_matches(text, marks):
        text = plain
    # brat counts a byte-order mark, unless that too came later.
    shifted = {line: _shift(mark) for line, mark in marks.items() if mark.start}
    if _count_matches(text, shifted) > _count_matches(text, marks):
        marks = marks | shifted
    reading = tuple(marks.values())
    reading = Offsets(lambda: iter([(text, reading)])).recount(source, 1, text, reading)

    returns = [match.start() for match in _CARRIAGE_RETURN.finditer(text)]
    spans, unknown = [], []
    for line, mark in zip(marks, reading, strict=True):
        if gaps := broken.get(line):
            moved = mark.start - gaps[0][0]
            if _skips_words(text, [(start + moved, end + moved) for start, end in gaps]):
                source.notice(line, DISCONTINUOUS)
                mark = mark._replace(quoted=None, label="")
        start, end, label = to_span(source, line, text, mark)
        start, end = (at - bisect_left(returns, at) for at in (start, end))
        if label:
            spans.append(Span(start, end, label))
        else:
            unknown.append((start, end))
    text = plain.replace("\r", "\n")
    yield Record(text, tuple(spans), unknown=tuple(unknown), place=source.place(1))


def _partner(file: Source, suffix: str) -> Source | None:
    return file.beside(Path(file.name).stem + suffix)


def _read_marks(source: Source) -> tuple[dict[int, Mark], dict[int, list[tuple[int, int]]]]:
    """Each line's span from its first offset to its last, and the pieces of those with several."""
    marks, pieces = {}, {}
    for number, line in source.lines():
        if match := _SPAN.fullmatch(line.strip()):
            offsets = list(map(int, re.findall(r"\d+", match["offsets"])))
            quoted = (match["quoted"] or "").strip() or None
            marks[number] = Mark(min(offsets), max(offsets), match["label"], quoted)
            if len(offsets) > 2:
                pieces[number] = sorted(zip(offsets[::2], offsets[1::2], strict=True))
        elif _OTHER_ANNOTATION.match(line):
            source.notice(number, "relations, events, attributes and notes, not read")
        elif line.strip():
            raise source.error(
                number, f"{excerpt(line)} is no brat annotation, such as 'T1\\tPER 0 3\\tPat'."
            )
    return marks, pieces


def _skips_words(text: str, pieces: list[tuple[int, int]]) -> bool:
    """brat also cuts a span into pieces at each line end within it."""
    return any(text[end:start].strip() for (_, end), (start, _) in pairwise(pieces))


def _shift(mark: Mark) -> Mark:
    return mark._replace(start=mark.start - 1, end=mark.end - 1)


def _count_matches(text: str, marks: dict[int, Mark]) -> int:
    return sum(text[start:end] == quoted for start, end, _, quoted in marks.values())
