"""Marks to spans, checked against the text that they quote."""

from collections.abc import Iterable

from spacy_crf_ner.corpora.cleaning import check_span
from spacy_crf_ner.corpora.formats.offsets import Mark, fits_words, is_quoted_at
from spacy_crf_ner.corpora.record import Record, Span
from spacy_crf_ner.corpora.source import Source, excerpt

_SEARCH_DISTANCE = 200
_SHARE_FORGIVEN = 0.1


class Quotes:
    """Places one file's marks. A few quotes that are nowhere are slips, and many are a wrong text.

    `advice` ends the message about a wrong text.
    """

    def __init__(self, source: Source, advice: str = "") -> None:
        self._source, self._advice = source, advice
        self._quoted = self._missing = 0
        self._first_missing = 0, ""

    def to_record(self, line: int, text: str, marks: Iterable[tuple[int, Mark]]) -> Record:
        """`marks` come with their lines. What a mark that is left out covers is unknown."""
        spans, unknown = [], []
        for own_line, mark in marks:
            if span := self._place(own_line, text, mark):
                spans.append(span)
            elif mark.start < (end := min(mark.end, len(text))):
                unknown.append((mark.start, end))
        return Record(text, tuple(spans), unknown=tuple(unknown), place=self._source.place(line))

    def check(self) -> None:
        """Call this at the file's end."""
        if self._missing > _SHARE_FORGIVEN * self._quoted:
            raise self._source.error(*self._first_missing)

    def _place(self, line: int, text: str, mark: Mark) -> Span | None:
        source = self._source
        start, end, label, quoted, *_ = mark
        if mark.is_broken:
            source.notice(line, "discontinuous spans, left out and their text treated as unknown")
            return None
        if not label:
            source.repair(line, "span without a label", "left out")
            return None
        if quoted is None:
            check_span(source, line, text, start, end)
            return Span(start, end, label)
        self._quoted += 1
        if is_quoted_at(text, start, end, quoted):
            return Span(start, min(end, len(text)), label)
        at = _find_nearest(text, start, end, quoted)
        if at is not None and text[start:end].casefold() != quoted.casefold():
            source.repair(line, "span whose offsets miss the text it quotes", "moved to that text")
            return Span(at, at + len(quoted), label)
        if end <= len(text) and _letters(quoted) == _letters(text[start:end]):
            source.repair(line, "span whose quote differs in case or punctuation", "kept")
            return Span(start, end, label)
        self._note_missing(line, text, mark)
        is_kept = fits_words(text, start, end)
        remedy = "kept at its offsets" if is_kept else "left out"
        source.repair(line, "span that quotes what its text does not have", remedy)
        return Span(start, end, label) if is_kept else None

    def _note_missing(self, line: int, text: str, mark: Mark) -> None:
        if not self._missing:
            self._first_missing = (
                line,
                f"the span {mark.start}-{mark.end} quotes {excerpt(mark.quoted)}, but the text "
                f"there is {excerpt(text[mark.start : mark.end])}. Mend it{self._advice}.",
            )
        self._missing += 1


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text)).casefold()


def _find_nearest(text: str, start: int, end: int, quoted: str) -> int | None:
    after = text.find(quoted, start, end + _SEARCH_DISTANCE)
    before = text.rfind(quoted, max(0, start - _SEARCH_DISTANCE), start + len(quoted))
    found = [at for at in (after, before) if at >= 0]
    return min(found, key=lambda at: abs(at - start), default=None)
