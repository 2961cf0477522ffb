"""The rules that hold for a record whatever its format."""

import re
from collections.abc import Iterable, Mapping

from spacy_crf_ner.corpora.overlaps import resolve_overlaps
from spacy_crf_ner.corpora.record import Record, Span
from spacy_crf_ner.corpora.source import Source

_SURROGATE = re.compile("[\ud800-\udfff]")


def clean(record: Record, source: Source) -> Record | None:
    """Apply `--labels` and `--partial` and give the spans their guarantees. None leaves it out."""
    text, line = record.text, record.place.line
    if not text:
        source.repair(line, "record without text", "left out")
        return None
    spans, categories = record.spans, record.categories
    if _SURROGATE.search("".join([text, *categories, *(span.label for span in spans)])):
        source.repair(line, "half of a surrogate pair", "replaced by U+FFFD")
        text = _mend(text)
        spans = tuple(span._replace(label=_mend(span.label)) for span in spans)
        categories = {_mend(name): score for name, score in categories.items()}
    if (labels := source.options.labels) is not None:
        spans = tuple(_rename_spans(spans, labels, source, line))
        categories = _rename_categories(record, labels)
        is_emptied = record.categories and not categories
        if is_emptied or (record.classes and not any(categories.values())):
            source.notice(line, "records of a class that --labels does not list, left out")
            return None
    kept, overhang = resolve_overlaps(list(_trim(spans, text, source, line)), source, line)
    unknown = [(0, len(text))] if source.options.partial else [*record.unknown, *overhang]
    return Record(
        text, tuple(kept), categories, _merge(unknown), record.place, nested=source.options.nested
    )


def check_span(source: Source, line: int, text: str, start: int, end: int) -> None:
    if not 0 <= start <= end <= len(text):
        raise source.error(
            line,
            f"the span {start}-{end} does not lie in its text of {len(text)} characters. "
            "Offsets count characters from 0, and the end is exclusive.",
        )


def _mend(text: str) -> str:
    return _SURROGATE.sub("\ufffd", text)


def _rename_spans(
    spans: Iterable[Span], labels: Mapping[str, str], source: Source, line: int
) -> Iterable[Span]:
    for span in spans:
        if span.label in labels:
            yield span._replace(label=labels[span.label])
        else:
            source.notice(line, "spans of a label that --labels does not list, dropped")


def _rename_categories(record: Record, labels: Mapping[str, str]) -> dict[str, float]:
    """Beside entities, classes are only renamed: choosing slots should not lose the intents."""
    renamed: dict[str, float] = {}
    for name, score in record.categories.items():
        if name in labels or record.marks_entities:
            new_name = labels.get(name, name)
            renamed[new_name] = max(score, renamed.get(new_name, 0.0))
    return renamed


def _trim(spans: Iterable[Span], text: str, source: Source, line: int) -> Iterable[Span]:
    for span in spans:
        start, end, label = span
        check_span(source, line, text, start, end)
        if start < end and not (text[start].isspace() or text[end - 1].isspace()):
            yield span
        elif inner := text[start:end].strip():
            source.repair(line, "span with whitespace at an edge", "trimmed")
            start = text.index(inner, start)
            yield Span(start, start + len(inner), label)
        else:
            source.repair(line, "span without text", "dropped")


def _merge(ranges: list[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    merged: list[tuple[int, int]] = []
    for start, end in sorted(ranges):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return tuple(merged)
