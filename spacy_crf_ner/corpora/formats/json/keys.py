"""Finding a record's text, tokens and spans under the keys that corpora use for them."""

from functools import lru_cache
from typing import Any

from spacy_crf_ner.corpora.formats.headers import find_names, named_columns
from spacy_crf_ner.corpora.formats.json.spans import holds_spans, lists_spans, parse_written_list
from spacy_crf_ner.corpora.formats.json.stream import Item
from spacy_crf_ner.corpora.source import Source

# These come after the usual names. They may also hold other things, as a post's `tags` do.
_RARER_KEYS = {
    "text": (
        *("fulltext", "rawtext", "originaltext", "sourcetext", "senttext", "generatedtext"),
        *("context", "passage", "abstract", "tokenizedtext"),
    ),
    "spans": (
        *("entitymentions", "goldenentitymentions", "mentions", "annotation", "ners", "entity"),
        *("namedentities", "entityspans", "nerspans", "spanlist", "spanlabels", "privacymask"),
        *("piispans", "tags", "slots"),
    ),
}


def values_for(source: Source, item: Item, role: str) -> list[Any]:
    """The values under the keys that may play a role, the likeliest first."""
    if key := source.options.columns.get(role):
        return [] if item.get(key) is None else [item[key]]
    return [item[key] for key in _keys_for(tuple(item), role) if item[key] is not None]


def plain_lists(source: Source, item: Item, role: str) -> list[list[Any]]:
    values = values_for(source, item, role)
    return [value for value in values if isinstance(value, list) and not holds_spans(value)]


def find_text(source: Source, item: Item) -> str | None:
    return next((text for text in values_for(source, item, "text") if isinstance(text, str)), None)


def find_tokens(source: Source, item: Item) -> list[Any] | None:
    return next(iter(plain_lists(source, item, "token") or plain_lists(source, item, "text")), None)


def find_spans(source: Source, item: Item) -> Any:
    """The value that lists spans, an empty list if the record says it has none, or else None."""
    keys, given = tuple(item), source.options.columns.get("spans")
    usual = [given] if given else [keys[at] for at in named_columns(keys, "spans")]
    empty: list[Any] | None = None
    for key in usual if given else _keys_for(keys, "spans"):
        value = parse_written_list(item.get(key))
        if holds_spans(value) if key in usual else lists_spans(value):
            return value
        empty = value if value == [] else empty
    return empty


@lru_cache(maxsize=256)
def _keys_for(keys: tuple[str, ...], role: str) -> list[str]:
    rarer = find_names(keys, _RARER_KEYS.get(role, ()))
    return [keys[at] for at in (*named_columns(keys, role), *rarer)]
