"""JSON and JSON lines: texts with spans or classes, or tokens with tags."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

from spacy_crf_ner.corpora.classes import read_classified
from spacy_crf_ner.corpora.formats.headers import named_columns
from spacy_crf_ner.corpora.formats.json import label_studio, prodigy
from spacy_crf_ner.corpora.formats.json.spans import (
    fit_words,
    holds_spans,
    is_span,
    read_marks,
)
from spacy_crf_ner.corpora.formats.json.stream import Item, Items, JsonStream
from spacy_crf_ner.corpora.formats.notation import find_notation
from spacy_crf_ner.corpora.formats.offsets import Offsets, Reading, to_span
from spacy_crf_ner.corpora.formats.tagged import Sentence, read_tagged
from spacy_crf_ner.corpora.record import Record, Span
from spacy_crf_ner.corpora.source import Source, excerpt
from spacy_crf_ner.tags import parse_tag

_RECORD_START = r'\{\s*"[^"\n]*"\s*:|\[\s*"(?:[^"\\\n]|\\.)*"\s*,\s*[\[{]'
_JSON_START = re.compile(rf"(?:.*\n){{0,3}}?(?:\[\s*)?(?:{_RECORD_START})")
_PLAIN_TAG = re.compile(r"O|[BIMLEUS][-_]\S.*")
_BEFORE_TAG = re.compile(r"\s+(?=O(?!\S)|[BIMLEUS][-_])")
_NAME_THE_TEXT = ", or name the text's key with --columns text=KEY"
_MAX_WRAPPERS = 3
_ITEMS_SAMPLED = 50


def recognises(source: Source) -> bool:
    start = next(source.blocks()).lstrip()
    by_name = source.path.suffix.lower() in (".json", ".jsonl", ".ndjson")
    return bool(_JSON_START.match(start)) or (by_name and start.startswith(("{", "[")))


def read(source: Source) -> Iterator[Record]:
    return read_items(source, _objects)


def read_items(source: Source, objects: Items) -> Iterator[Record]:
    items = prodigy.Answers(source, label_studio.Rows(source, objects))
    if _is_tagged(source, [item for _, item in islice(items(source.rehearsal()), _ITEMS_SAMPLED)]):
        sentences = partial(_sentences, items=items)
        return read_classified(source, partial(read_tagged, sentences=sentences))

    def marked() -> Iterator[tuple[str, Reading]]:
        rehearsal = source.rehearsal()
        return (_text_and_marks(rehearsal, *each) for each in items(rehearsal))

    return read_classified(source, partial(_records, items=items, offsets=Offsets(marked)))


def _is_tagged(source: Source, sample: list[Item]) -> bool:
    """A text of one word with the class `E-mail` also has a tag for each word."""
    found = [_tokens_and_tags(source, item) for item in sample]
    if not (found and found[0]):
        return False
    if _plain_lists(source, sample[0], "token") or _plain_lists(source, sample[0], "text"):
        return True
    rows = [list(map(str, tags)) for _, tags in filter(None, found)]
    tags = [tag for row in rows for tag in row]
    are_classes = find_notation(tags).is_bare or all(
        len(row) == 1 and not row[0].isupper() for row in rows
    )
    return "O" in tags or not are_classes


def _objects(source: Source) -> Iterator[tuple[int, Item]]:
    for line, value in JsonStream(source):
        for item in _unwrap(source, line, value, _MAX_WRAPPERS):
            yield line, item


def _unwrap(source: Source, line: int, value: Any, depth: int) -> Iterator[Item]:
    """The records in a value, which may wrap a list of them as `{"examples": [...]}` does."""
    match value:
        case None:
            source.repair(line, "null in place of a record", "left out")
        case [str(text), dict(annotations)]:
            yield {**annotations, "text": text}
        case [str(text), list(spans)]:
            yield {"text": text, "spans": spans}
        case dict() if label_studio.is_task(value):
            if flat := label_studio.flatten(source, line, value):
                yield flat
        case dict():
            inner = [] if _is_record(source, value) or not depth else _wrapped(value)
            for item in inner:
                yield from _unwrap(source, line, item, depth - 1)
            if not inner:
                yield value
        case _:
            raise source.error(line, f"{excerpt(value)} is not a record with a text and labels.")


def _is_record(source: Source, item: Item) -> bool:
    has_text = any(isinstance(value, str) for value in _values(source, item, "text"))
    return has_text or label_studio.is_row(item) or bool(_tokens_and_tags(source, item))


def _wrapped(item: Item) -> list[Any]:
    lists = [value for value in item.values() if isinstance(value, list) and holds_spans(value)]
    if len(lists) > 1:
        return []
    only = [value for value in item.values() if isinstance(value, dict) and len(item) == 1]
    return lists[0] if lists else only


def _values(source: Source, item: Item, role: str) -> list[Any]:
    """The values under the keys that may play a role, the likeliest first."""
    if key := source.options.columns.get(role):
        return [] if item.get(key) is None else [item[key]]
    values = list(item.values())
    return [values[at] for at in named_columns(tuple(item), role) if values[at] is not None]


def _text_and_marks(source: Source, line: int, item: Item) -> tuple[str, Reading]:
    text = next((text for text in _values(source, item, "text") if isinstance(text, str)), None)
    if text is None:
        raise source.error(
            line, f"no text among the keys {excerpt(list(item))}. Give --columns text=KEY."
        )
    listed: Any = next(filter(holds_spans, _values(source, item, "spans")), [])
    return text, read_marks(source, line, text, listed)


def _records(source: Source, items: Items, offsets: Offsets) -> Iterator[Record]:
    unlabelled: tuple[int, Item] | None = None
    unread: tuple[int, str] | None = None
    labelled = has_spans = False
    for line, item in items(source):
        text, marks = _text_and_marks(source, line, item)
        marks = offsets.recount(source, line, text, marks)
        spans = tuple(to_span(source, line, text, mark, _NAME_THE_TEXT) for mark in marks)
        _check_offsets(source, line, item, text, spans)
        has_spans = has_spans or bool(spans)
        if not (has_spans or unread):
            unread = next(((line, key) for key in item if _lists_spans(item[key])), None)
        categories = _categories(source, line, item)
        has_span_list = bool(spans) or [] in _values(source, item, "spans")
        is_partial = prodigy.confirms_only_its_spans(item) or (categories and not has_span_list)
        labelled = labelled or has_span_list or bool(categories) or "answer" in item
        unlabelled = unlabelled or (line, item)
        unknown = ((0, len(text)),) if is_partial else ()
        yield Record(text, spans, categories, unknown, source.place(line))
    if unread and not has_spans and "label" not in source.options.columns:
        raise source.error(
            unread[0],
            f"the spans under {excerpt(unread[1])} would be lost. Read them with --columns "
            "spans=KEY, or only the classes with --columns label=KEY.",
        )
    if unlabelled and not labelled and not source.options.text_only:
        raise source.error(
            unlabelled[0],
            f"no labels among the keys {excerpt(list(unlabelled[1]))}. "
            "Give --columns spans=KEY or --columns label=KEY.",
        )


def _lists_spans(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(map(is_span, value))


def _check_offsets(
    source: Source, line: int, item: Item, text: str, spans: tuple[Span, ...]
) -> None:
    """Beside a list of tokens, offsets often count those."""
    tokens = next(iter(_plain_lists(source, item, "token")), [])
    within_tokens = all(span.end <= len(tokens) < len(text) for span in spans)
    if within_tokens and not fit_words(text, spans):
        raise source.error(
            line,
            "these offsets seem to count tokens. Give offsets in characters or a tag for each "
            "token. If they are characters, remove the tokens.",
        )


def _categories(source: Source, line: int, item: Item, tags: Any = None) -> dict[str, float]:
    for value in _values(source, item, "label"):
        if (chosen := label_studio.classes_in(value)) is not None:
            value = chosen
        if (
            holds_spans(value)
            or value is tags
            or _listed_tags(value) == tags
            or value in ([], {}, "")
        ):
            continue
        if not isinstance(value, dict):
            names = value if isinstance(value, list) else [value]
            return {str(name).strip(): 1.0 for name in names}
        if not all(isinstance(score, int | float) and 0 <= score <= 1 for score in value.values()):
            raise source.error(line, f"the scores in {excerpt(value)} must lie from 0 to 1.")
        return {name: float(score) for name, score in value.items()}
    return {}


def _plain_lists(source: Source, item: Item, role: str) -> list[list[Any]]:
    values = _values(source, item, role)
    return [value for value in values if isinstance(value, list) and not holds_spans(value)]


def _listed_tags(value: Any) -> list[str]:
    """The items of a list or a spaced string, if each is `O` or a tag such as `B-PER`."""
    if isinstance(value, str):
        value = _BEFORE_TAG.split(value.strip())
    tags = value if isinstance(value, list) else []
    are_tags = (isinstance(tag, str) and _PLAIN_TAG.fullmatch(tag) for tag in tags)
    return tags if all(are_tags) else []


def _is_tag_or_number(tag: Any) -> bool:
    return isinstance(tag, int) or parse_tag(str(tag)) is not None


def _tokens_and_tags(source: Source, item: Item) -> tuple[list[Any], list[Any]] | None:
    words = _plain_lists(source, item, "token") or _plain_lists(source, item, "text")
    named = _plain_lists(source, item, "tag")
    if words and named:
        # `tags` may be parts of speech, with the entities under `labels`.
        tags = next((tags for tags in named if any(map(_is_tag_or_number, tags))), named[0])
        are_classes = len(tags) != len(words[0]) and not any(parse_tag(str(tag)) for tag in tags)
        if not (are_classes and "text" in item):
            return words[0], tags
    values = _values(source, item, "tag")
    if words and "tag" not in source.options.columns:
        values += [value for value in item.values() if isinstance(value, list)]
    tags = next(filter(None, map(_listed_tags, values)), [])
    if not tags:
        return None
    # Without tokens, there is a tag for each word of the text, or for each character.
    texts = [text for text in _values(source, item, "text") if isinstance(text, str)]
    choices = [*words, *(text.split() for text in texts), *map(list, texts)]
    tokens = next((tokens for tokens in choices if len(tokens) == len(tags)), None)
    return (tokens or choices[0], tags) if choices and (tokens or "O" in tags[1:]) else None


def _sentences(source: Source, items: Items) -> Iterator[Sentence]:
    for line, item in items(source):
        tokens, tags = _tokens_and_tags(source, item) or ([""], [])
        if len(tokens) != len(tags):
            raise source.error(line, "this record needs a list of tokens and as many tags.")
        texts = (text for text in _values(source, item, "text") if isinstance(text, str))
        yield Sentence(
            line,
            tokens=["" if token is None else str(token) for token in tokens],
            tags=[str(tag).strip() or "-" for tag in tags],
            text=next(texts, None) if "text" in (*item, *source.options.columns) else None,
            categories=_categories(source, line, item, tags),
        )
