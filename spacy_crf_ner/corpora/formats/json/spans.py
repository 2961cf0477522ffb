"""Character spans as annotation tools write them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from spacy_crf_ner.corpora.formats.offsets import Mark, Reading, cuts_word
from spacy_crf_ner.corpora.record import Span
from spacy_crf_ner.corpora.source import Source, excerpt

_START_KEYS = ("start", "start_offset", "start_char", "start_idx", "startOffset", "begin")
_END_KEYS = ("end", "end_offset", "end_char", "end_idx", "endOffset")
_LABEL_KEYS = ("label", "labels", "type", "entity_type", "entity_group", "tag", "entity")
_LIKELY_QUOTE_KEYS = ("word", "mention", "surface")


def holds_spans(value: Any) -> bool:
    """Whether a value lists spans rather than classes."""
    if isinstance(value, dict):
        return any(isinstance(mentions, dict) for mentions in value.values())
    return isinstance(value, list) and any(isinstance(item, list | dict) for item in value)


def is_span(item: Any) -> bool:
    start, end, label, _ = _unpack(item)
    return _to_offset(start) is not None and _to_offset(end) is not None and label is not None


def fit_words(text: str, spans: Sequence[Span]) -> bool:
    """Whether every span lies in the text, and no edge is a space or cuts a word."""
    return all(
        start < end <= len(text)
        and not (text[start].isspace() or text[end - 1].isspace())
        and not (cuts_word(text, start) or cuts_word(text, end))
        for start, end, _ in spans
    )


def read_marks(source: Source, line: int, text: str, value: Any) -> Reading:
    """Read `[start, end, label]` lists, objects, or CLUENER's `{label: {text: [[start, end]]}}`."""
    marks: list[Mark] = []
    for item in _list_items(value):
        start, end, labels, quoted = _unpack(item)
        if quoted is None and isinstance(item, dict):
            quoted = _first(item, _LIKELY_QUOTE_KEYS)
            quoted = quoted if isinstance(quoted, str) and quoted in text else None
        labels = labels if isinstance(labels, list) else [labels]
        start, end = _to_offset(start), _to_offset(end)
        if start is None or end is None or not labels or not all(map(_is_name, labels)):
            raise source.error(line, f"{excerpt(item)} is not a span: give start, end and label.")
        quoted = quoted if isinstance(quoted, str) and quoted.strip() else None
        marks += [Mark(start, end, str(label).strip(), quoted) for label in labels]
    return tuple(marks)


def _list_items(value: Any) -> Iterator[Any]:
    if not isinstance(value, dict):
        yield from value if isinstance(value, list) else [value]
        return
    for label, mentions in value.items():
        for quoted, places in mentions.items() if isinstance(mentions, dict) else [("", mentions)]:
            for place in places if isinstance(places, list) else [places]:
                match place:
                    case [start, int(last)]:
                        yield {"start": start, "end": last + 1, "label": label, "text": quoted}
                    case _:
                        yield place


def _unpack(item: Any) -> tuple[Any, Any, Any, Any]:
    match item:
        case [start, end, label, *_]:
            return start, end, label, None
        case dict():
            quote_keys = ("text", "entity") if "type" in item else ("text",)
            start, end = _first(item, _START_KEYS), _first(item, _END_KEYS)
            return start, end, _first(item, _LABEL_KEYS), _first(item, quote_keys)
    return None, None, None, None


def _first(item: Mapping[str, Any], keys: tuple[str, ...]) -> Any:
    return next((item[key] for key in keys if key in item), None)


def _is_name(label: Any) -> bool:
    return isinstance(label, str | int) and bool(str(label).strip())


def _to_offset(value: Any) -> int | None:
    """Data frames turn whole numbers into floats and strings."""
    digits = str(value).removesuffix(".0")
    return int(digits) if digits.isdecimal() and len(digits) < 20 else None
