"""Objects that hold sentences, passages or parallel lists, as plain records."""

from collections.abc import Iterator
from itertools import accumulate
from typing import Any, TypeIs

from spacy_crf_ner.corpora.formats.json.stream import Item, Items
from spacy_crf_ner.corpora.source import Source

_SENTENCE_KEYS = ("sentences", "sents", "tokens", "words", "word")
_LABEL_KEYS = ("ner", "ners", "entities", "spans", "ner_tags", "tags", "labels", "label")
_PARALLEL_KEYS = {"start": "entity_start_chars", "end": "entity_end_chars", "label": "entity_types"}


def is_document(item: Item) -> bool:
    return _find_sentences(item) is not None or _has_passages(item)


def split_documents(source: Source, items: Items) -> Iterator[tuple[int, Item]]:
    for line, item in items(source):
        if (sentences := _find_sentences(item)) is not None:
            yield from ((line, each) for each in _split(source, line, item, sentences))
        elif _has_passages(item):
            yield line, item | {"text": _join_passages(source, line, item["passages"])}
        elif all(key in item for key in _PARALLEL_KEYS.values()):
            yield line, item | {"spans": {part: item[key] for part, key in _PARALLEL_KEYS.items()}}
        else:
            yield line, item


def _find_sentences(item: Item) -> list[list[str]] | None:
    """Lists of tokens, unless a text beside them is what the spans refer to."""
    for key in _SENTENCE_KEYS:
        match item.get(key):
            case [[str(), *_], *_] as rows if all(map(_is_strings, rows)):
                return list(rows) if "text" not in item or "doc_key" in item else None
    return None


def _is_strings(row: Any) -> bool:
    return isinstance(row, list) and all(isinstance(token, str) for token in row)


def _split(source: Source, line: int, item: Item, sentences: list[list[str]]) -> Iterator[Item]:
    key = source.options.columns.get("spans") or next(filter(item.__contains__, _LABEL_KEYS), None)
    if key is None and "vertexSet" not in item:
        yield from ({"tokens": tokens} for tokens in sentences)
        return
    rows = item.get(str(key)) if "vertexSet" not in item else _group_mentions(item, len(sentences))
    if not _is_lists(rows) or len(rows) != len(sentences):
        raise source.error(line, "this record needs a list of spans or tags for each sentence.")
    firsts = list(accumulate(map(len, sentences), initial=0))
    # DyGIE numbers tokens through the document, and others from each sentence's start.
    runs_on = all(
        _is_triple(span) and firsts[at] <= span[0] < firsts[at + 1]
        for at, row in enumerate(rows)
        for span in row
    )
    kept = {"doc_key": item["doc_key"]} if "doc_key" in item else {}
    for tokens, row, first in zip(sentences, rows, firsts, strict=False):
        own = [[span[0] - first, span[1] - first, span[2]] for span in row] if runs_on else row
        yield kept | {"tokens": tokens, "spans" if "vertexSet" in item else str(key): own}


def _is_lists(rows: Any) -> TypeIs[list[list[Any]]]:
    return isinstance(rows, list) and all(isinstance(row, list) for row in rows)


def _is_triple(span: Any) -> bool:
    return isinstance(span, list) and len(span) > 2 and all(isinstance(at, int) for at in span[:2])


def _group_mentions(item: Item, size: int) -> list[list[Item]] | None:
    """DocRED lists mentions by entity, each with the number of its sentence."""
    if not _is_lists(item["vertexSet"]):
        return None
    rows: list[list[Item]] = [[] for _ in range(size)]
    for mention in (mention for entity in item["vertexSet"] for mention in entity):
        match mention:
            case {"sent_id": int(at)} if 0 <= at < size:
                rows[at].append(mention)
            case _:
                return None
    return rows


def _has_passages(item: Item) -> bool:
    match item:
        case {"passages": [{"offsets": _}, *_]}:
            return "text" not in item
    return False


def _join_passages(source: Source, line: int, passages: list[Any]) -> str:
    """BigBio gives the title and the abstract apart, each with its offset."""
    pieces, size = [], 0
    for passage in passages:
        match passage:
            case {"text": [str(text)], "offsets": [[int(start), _]]}:
                source.check_size(start, line, "record")
                pieces.append(" " * (start - size) + text)
                size += len(pieces[-1])
            case _:
                raise source.error(line, "a passage needs one text and its offsets.")
    return "".join(pieces)
