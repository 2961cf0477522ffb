"""doccano's exports, which mix an example's labels with whatever else was imported with it."""

from spacy_crf_ner.corpora.formats.json.spans import holds_spans
from spacy_crf_ner.corpora.formats.json.stream import Item

_SPAN_KEYS = ("label", "entities")
_IMPORTED_KEYS = (*_SPAN_KEYS, "spans", "ents", "labels")


def drop_imported_spans(item: Item) -> Item:
    """A project edits one list of spans, and writes it last. Nobody saw any other list."""
    if "Comments" not in item or "id" not in item:
        return item
    edited = next((key for key in reversed(item) if key in _SPAN_KEYS), None)
    if edited is None or not _is_spans(item[edited]):
        return item
    return {
        key: value
        for key, value in item.items()
        if key == edited or key not in _IMPORTED_KEYS or not _is_spans(value)
    }


def _is_spans(value: object) -> bool:
    return value == [] or holds_spans(value)
