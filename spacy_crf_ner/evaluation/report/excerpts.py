"""Mistakes with the text around them, in the compact form that the report's script reads."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from spacy_crf_ner.corpora.record import Span
from spacy_crf_ner.evaluation.mistakes import Kind
from spacy_crf_ner.evaluation.result import Result
from spacy_crf_ner.nesting import outermost
from spacy_crf_ner.text.languages import WIDE_LANGUAGES

_CONTEXT, _WIDE_CONTEXT = 50, 26  # Characters on each side; a CJK character is twice as wide.
_LONGEST_WORD = 12  # How far a cut moves to avoid splitting a word.
_LONGEST_CLASSIFIED_TEXT = 600


def pack_mistakes(result: Result, labels: Sequence[str], lang: str | None) -> dict[str, Any]:
    """Every mistake, as the row that `unpack` in report.js names. Offsets count code points."""
    numbers = {label: number for number, label in enumerate(labels)}
    kinds = list(result.count_mistakes())
    files: dict[str, int] = {}
    order = {id(each): number for number, each in enumerate(result.predictions)}
    # Beside a mistake, only the outermost of the other spans are shown.
    outer = [
        (outermost(each.record.spans), outermost(each.entities)) for each in result.predictions
    ]
    rows = []
    for mistake in result.mistakes:
        record, number = mistake.source.record, order[id(mistake.source)]
        about = () if mistake.kind is Kind.CLASS else [*mistake.gold, *mistake.predicted]
        start, end = window_around(record.text, about, lang)
        excerpt = "…" * (start > 0) + record.text[start:end] + "…" * (end < len(record.text))
        shift = start - (start > 0)
        sides = [mistake.gold, mistake.predicted]
        if mistake.kind is not Kind.CLASS:
            for spans, own in zip(outer[number], sides[:], strict=True):
                sides.append(sorted(set(within(spans, start, end)).difference(own)))
        marks = [
            [[max(a, start) - shift, min(b, end) - shift, numbers[label]] for a, b, label in spans]
            for spans in sides
        ]
        rows.append(
            [
                kinds.index(mistake.kind),
                None if mistake.confidence is None else round(float(mistake.confidence), 4),
                files.setdefault(record.place.path, len(files)),
                record.place.line,
                number,
                start,
                int(not mistake.source.misaligned.isdisjoint(mistake.gold)),
                excerpt,
                *marks,
            ]
        )
    names = [kind.value for kind in kinds]
    return {"kinds": names, "labels": labels, "files": list(files), "rows": rows}


def window_around(text: str, spans: Sequence[Span], lang: str | None) -> tuple[int, int]:
    """The part of the text to show with these spans or, if there are none, with its class."""
    if not spans:
        return 0, min(len(text), _LONGEST_CLASSIFIED_TEXT)
    reach = _WIDE_CONTEXT if lang in WIDE_LANGUAGES else _CONTEXT
    first, last = min(span.start for span in spans), max(span.end for span in spans)
    # One side takes the room that the other cannot use, so a short text is shown whole.
    start = max(first - max(reach, 2 * reach - (len(text) - last)), 0)
    end = min(last + max(reach, 2 * reach - first), len(text))
    if start:
        start = text.find(" ", start, start + _LONGEST_WORD) + 1 or start
    if end < len(text) and (space := text.rfind(" ", end - _LONGEST_WORD, end)) >= 0:
        end = space
    return start, end


def within(spans: Sequence[Span], start: int, end: int) -> Sequence[Span]:
    first = bisect_right(spans, start, key=attrgetter("end"))
    return spans[first : bisect_left(spans, end, key=attrgetter("start"))]
