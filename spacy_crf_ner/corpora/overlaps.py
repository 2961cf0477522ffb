"""Which of a record's overlapping spans are kept."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from spacy_crf_ner.corpora.record import Span
from spacy_crf_ner.corpora.source import Source
from spacy_crf_ner.nesting import outer_first, outermost


def resolve_overlaps(
    spans: list[Span], source: Source, line: int
) -> tuple[Sequence[Span], list[tuple[int, int]]]:
    """The spans that are kept, and the unknown ranges where a dropped span sticks out of them."""
    spans.sort(key=lambda span: (span.start, -span.end))
    if all(before.end <= after.start for before, after in pairwise(spans)):
        return spans, []
    distinct = list(dict.fromkeys(spans))
    for _ in range(len(spans) - len(distinct)):
        source.repair(line, "span that is given twice", "kept once")
    crossing = set(_find_crossing(distinct))
    for _ in crossing:
        source.repair(line, "span that overlaps another and crosses its edge", "left out")
    kept = [span for span in distinct if span not in crossing]
    outer = outermost(kept)
    overhang = list(_find_overhang(crossing, outer)) if crossing else []
    if source.options.nested:
        return outer_first(kept), overhang
    for _ in range(len(kept) - len(outer)):
        source.repair(
            line, "span that overlaps another and lies inside it", "left out (--nested keeps it)"
        )
    return outer, overhang


def _find_crossing(spans: list[Span]) -> Iterator[Span]:
    """Of two that cross, the shorter, or else the later."""
    edges = bytearray(max(span.end for span in spans) + 1)
    for span in sorted(spans, key=lambda span: span.start - span.end):
        # A span kept earlier is no shorter, so if one of its edges is inside, the other is outside.
        if edges.find(1, span.start + 1, span.end) >= 0:
            yield span
        else:
            edges[span.start] = edges[span.end] = 1


def _find_overhang(dropped: set[Span], outer: list[Span]) -> Iterator[tuple[int, int]]:
    taken = bytearray(max(span.end for span in (*dropped, *outer)))
    for start, end, _ in outer:
        taken[start:end] = b"\1" * (end - start)
    for start, end, _ in dropped:
        if (free := taken.find(0, start, end)) >= 0:
            yield free, taken.rfind(0, start, end) + 1
