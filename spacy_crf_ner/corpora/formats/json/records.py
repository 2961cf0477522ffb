"""JSON and JSON lines: texts with spans or classes, or tokens with tags."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

from spacy_crf_ner.corpora.classes import read_classified
from spacy_crf_ner.corpora.formats.json import doccano, documents, label_studio, prodigy
from spacy_crf_ner.corpora.formats.json.conventions import Convention, Marked, find_convention
from spacy_crf_ner.corpora.formats.json.keys import (
    find_spans,
    find_text,
    find_tokens,
    plain_lists,
    values_for,
)
from spacy_crf_ner.corpora.formats.json.spans import (
    holds_spans,
    lists_spans,
    parse_written_list,
    read_marks,
)
from spacy_crf_ner.corpora.formats.json.stream import Item, Items, JsonStream
from spacy_crf_ner.corpora.formats.notation import find_notation
from spacy_crf_ner.corpora.formats.offsets import Offsets
from spacy_crf_ner.corpora.formats.quotes import Quotes
from spacy_crf_ner.corpora.formats.tagged import Sentence, read_tagged
from spacy_crf_ner.corpora.joining import join_tokens
from spacy_crf_ner.corpora.options import EXCLUSIVE, INCLUSIVE
from spacy_crf_ner.corpora.record import Record
from spacy_crf_ner.corpora.source import Source, excerpt
from spacy_crf_ner.tags import parse_tag

_RECORD_START = r'\{\s*"[^"\n]*"\s*:|\[\s*"(?:[^"\\\n]|\\.)*"\s*,\s*[\[{]'
_JSON_START = re.compile(rf"(?:.*\n){{0,3}}?(?:\[\s*)?(?:{_RECORD_START})")
_PLAIN_TAG = re.compile(r"O|[BIMLEUS][-_]\S.*")
_BEFORE_TAG = re.compile(r"\s+(?=O(?!\S)|[BIMLEUS][-_])")
_LAYER_KEY = re.compile(r"(?i)(?<![a-z])(?:nested|inner|layer|level)")
_MAX_WRAPPERS = 3
_ITEMS_SAMPLED = 50
_RECORDS_THAT_VOTE = 20_000
# Keys that only DyGIE, GLiNER and SpERT write.
_USUAL_ENDS = {"doc_key": INCLUSIVE, "tokenized_text": INCLUSIVE, "orig_id": EXCLUSIVE}


def recognises(source: Source) -> bool:
    start = next(source.blocks()).lstrip()
    by_name = source.suffix in (".json", ".jsonl", ".ndjson")
    return bool(_JSON_START.match(start)) or (by_name and start.startswith(("{", "[")))


def read(source: Source) -> Iterator[Record]:
    return read_items(source, _objects)


def read_items(source: Source, objects: Items) -> Iterator[Record]:
    whole = prodigy.Answers(source, label_studio.Rows(source, objects))
    items = partial(documents.split_documents, items=whole)
    rehearsal = source.rehearsal()
    if _is_tagged(source, [item for _, item in islice(items(rehearsal), _ITEMS_SAMPLED)]):
        sentences = partial(_sentences, items=items)
        return read_classified(source, partial(read_tagged, sentences=sentences))

    def marked() -> Iterator[Marked]:
        return (_marked(rehearsal, line, item) for line, item in items(rehearsal))

    convention = find_convention(source, islice(marked(), _RECORDS_THAT_VOTE))
    if any(convention):
        source.summary.found("offsets", str(convention))
    offsets = Offsets(lambda: (convention.apply(rehearsal, each) for each in marked()))
    records = partial(_records, items=items, convention=convention, offsets=offsets)
    return read_classified(source, records)


def _is_tagged(source: Source, sample: list[Item]) -> bool:
    """A text of one word with the class `E-mail` also has a tag for each word."""
    found = [_tokens_and_tags(source, item) for item in sample]
    if not (found and found[0]):
        return False
    written = [str(tag) for _, tags in filter(None, found) for tag in tags]
    if any(lists_spans(find_spans(source, item)) for item in sample):
        # Only spans can nest, and tags beside them may be parts of speech.
        asks_spans = source.options.nested or "spans" in source.options.columns
        if (asks_spans or "O" not in written) and "tag" not in source.options.columns:
            return False
    if not written:
        return False
    if find_tokens(source, sample[0]) is not None:
        return True
    rows = [list(map(str, tags)) for _, tags in filter(None, found)]
    are_classes = find_notation(written).is_bare or all(
        len(row) == 1 and not row[0].isupper() for row in rows
    )
    return "O" in written or not are_classes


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
                yield doccano.drop_imported_spans(value)
        case _:
            raise source.error(line, f"{excerpt(value)} is not a record with a text and labels.")


def _is_record(source: Source, item: Item) -> bool:
    has_text = find_text(source, item) is not None or bool(find_tokens(source, item))
    is_known = has_text or label_studio.is_row(item) or documents.is_document(item)
    return is_known or bool(_tokens_and_tags(source, item))


def _wrapped(item: Item) -> list[Any]:
    lists = [value for value in item.values() if isinstance(value, list) and holds_spans(value)]
    if len(lists) > 1:
        return []
    only = [value for value in item.values() if isinstance(value, dict) and len(item) == 1]
    return lists[0] if lists else only


def _marked(source: Source, line: int, item: Item) -> Marked:
    text, listed = find_text(source, item), find_spans(source, item)
    found = find_tokens(source, item)
    tokens = None if found is None else _to_strings(found)
    is_joined = text is None
    if text is None:
        if tokens is None:
            raise source.error(
                line, f"no text among the keys {excerpt(list(item))}. Give --columns text=KEY."
            )
        text, _ = join_tokens(tokens, source.lang)
    marks = read_marks(source, line, text, listed)
    usual_ends = next((ends for key, ends in _USUAL_ENDS.items() if key in item), None)
    return Marked(line, text, marks, tokens, is_joined, usual_ends)


def _to_strings(tokens: list[Any]) -> list[str]:
    return ["" if token is None else str(token) for token in tokens]


def _records(
    source: Source, items: Items, convention: Convention, offsets: Offsets
) -> Iterator[Record]:
    unlabelled: tuple[int, Item] | None = None
    unread: tuple[int, str] | None = None
    labelled = has_spans = False
    quotes = Quotes(source, ", or name the text's key with --columns text=KEY")
    for line, item in items(source):
        text, marks = convention.apply(source, _marked(source, line, item))
        if not convention.in_tokens:
            marks = offsets.recount(source, line, text, marks)
        record = quotes.to_record(line, text, ((line, mark) for mark in marks))
        has_spans = has_spans or bool(marks)
        if not (has_spans or unread) and (key := _find_unread(item)):
            unread = line, key
        categories = _categories(source, line, item)
        has_span_list = bool(marks) or find_spans(source, item) is not None
        is_partial = prodigy.confirms_only_its_spans(item) or (categories and not has_span_list)
        labelled = labelled or has_span_list or bool(categories) or "answer" in item
        unlabelled = unlabelled or (line, item)
        unknown = ((0, len(text)),) if is_partial else record.unknown
        yield Record(text, record.spans, categories, unknown, record.place)
    quotes.check()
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


def _find_unread(item: Item) -> str | None:
    return next(
        (key for key in item if isinstance(item[key], list) and lists_spans(item[key])), None
    )


def _categories(source: Source, line: int, item: Item, tags: Any = None) -> dict[str, float]:
    for value in map(parse_written_list, values_for(source, item, "label")):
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
    words = plain_lists(source, item, "token") or plain_lists(source, item, "text")
    named = plain_lists(source, item, "tag")
    if words and named:
        # `tags` may be parts of speech, with the entities under `labels`.
        tags = next((tags for tags in named if any(map(_is_tag_or_number, tags))), named[0])
        are_classes = len(tags) != len(words[0]) and not any(parse_tag(str(tag)) for tag in tags)
        if not (are_classes and "text" in item):
            return words[0], tags
    values = values_for(source, item, "tag")
    if words and "tag" not in source.options.columns:
        values += [value for value in item.values() if isinstance(value, list)]
    tags = next(filter(None, map(_listed_tags, values)), [])
    if not tags:
        return None
    # Without tokens, there is a tag for each word of the text, or for each character.
    texts = [text for text in values_for(source, item, "text") if isinstance(text, str)]
    choices = [*words, *(text.split() for text in texts), *map(list, texts)]
    tokens = next((tokens for tokens in choices if len(tokens) == len(tags)), None)
    return (tokens or choices[0], tags) if choices and (tokens or "O" in tags[1:]) else None


def _sentences(source: Source, items: Items) -> Iterator[Sentence]:
    for line, item in items(source):
        tokens, tags = _tokens_and_tags(source, item) or ([""], [])
        if len(tokens) != len(tags):
            raise source.error(line, "this record needs a list of tokens and as many tags.")
        yield Sentence(
            line,
            tokens=_to_strings(tokens),
            tags=[tag.strip() or "-" for tag in _to_strings(tags)],
            text=find_text(source, item) if "text" in (*item, *source.options.columns) else None,
            categories=_categories(source, line, item, tags),
            layers=_find_layers(item, tags),
        )


def _find_layers(item: Item, outer: list[Any]) -> dict[int | str, dict[int, str]]:
    """Other lists of tags may be chunks or finer labels, so only its key shows a layer."""
    return {
        key: {at: tag for at, tag in enumerate(_to_strings(tags)) if tag not in ("O", "")}
        for key, tags in item.items()
        if isinstance(tags, list) and tags is not outer and len(tags) == len(outer)
        if _LAYER_KEY.search(key) and not holds_spans(tags)
    }
