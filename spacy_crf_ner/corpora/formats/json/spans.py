"""Spans as annotation tools and research corpora write them."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from spacy_crf_ner.corpora.formats.headers import find_names
from spacy_crf_ner.corpora.formats.offsets import Mark, Reading
from spacy_crf_ner.corpora.source import Source, excerpt


def _edge_names(*words: str) -> tuple[str, ...]:
    """Offsets in characters come first, since some corpora give both kinds."""
    forms = (
        *("{}char", "char{}", "{}", "{}offset", "offset{}", "{}idx", "{}index", "{}pos"),
        *("{}position", "span{}", "entity{}", "{}token", "token{}", "tok{}", "{}word", "word{}"),
    )
    return tuple(form.format(word) for form in forms for word in words)


# Without case or punctuation, the likeliest first.
_KEYS = {
    "start": _edge_names("start", "begin", "from"),
    "end": _edge_names("end", "stop", "to"),
    "length": ("length", "len"),
    "range": ("charspan", "span", "offsets", "offset", "pos", "position", "range", "tokspan"),
    "indices": ("index", "indices", "indexes", "tokenids"),
    "label": (
        *("label", "labels", "type", "entitytype", "entitygroup", "tag", "labeltype"),
        *("entitylabel", "category", "class", "ner", "slot", "entity"),
    ),
    "quote": ("text", "spantext", "entitytext", "entityvalue", "mentiontext"),
    "likely_quote": ("word", "mention", "surface", "surfaceform", "entityname", "name", "entity"),
    "value": ("value",),
}
_WRITTEN_LIST = re.compile(r"""\[\s*(?:\]$|\{\s*['"]|[\[(]\s*\d+\s*,)""")
_WRITTEN_SPAN = re.compile(r"(\d+)[ ,](\d+)[ ,]([^\W\d]\S*)")
_BRAT_ID = re.compile(r"T\d+")
_LONGEST_LITERAL = 100_000
_LOOK_BACK, _LOOK_AHEAD = 200, 5000


class _Parts(NamedTuple):
    """What an item says, before any of it is checked."""

    start: Any = None
    end: Any = None
    labels: Any = None
    quoted: Any = None
    is_exact: bool = False
    is_broken: bool = False


def holds_spans(value: Any) -> bool:
    """Whether a value lists spans rather than classes."""
    if isinstance(value, dict):
        return _is_table(value) or any(map(_holds_places, value.values()))
    if not isinstance(value, list) or not value:
        return False
    if isinstance(value[0], str) and _WRITTEN_SPAN.fullmatch(value[0]):
        return True
    return not {list, dict}.isdisjoint(map(type, value))


def parse_written_list(value: Any) -> Any:
    """Tables often hold a list of spans as its JSON, or as Python prints it."""
    if isinstance(value, str) and _WRITTEN_LIST.match(value):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            return json.loads(json.dumps(ast.literal_eval(value[:_LONGEST_LITERAL])))
    return value


def lists_spans(value: Any) -> bool:
    """Whether a value that could be anything holds a label with an offset."""
    return holds_spans(value) and any(
        parts.labels is not None and {_to_offset(parts.start), _to_offset(parts.end)} != {None}
        for _, parts in _list_items(value, "")
    )


def read_marks(source: Source, line: int, text: str, value: Any) -> Reading:
    """The spans that a value lists, with their offsets as they are written."""
    marks: list[Mark] = []
    for item, parts in _list_items(value, text):
        start, end = _to_offset(parts.start), _to_offset(parts.end)
        labels = (parts.labels or [""]) if isinstance(parts.labels, list) else [parts.labels]
        if start is None or end is None or not all(isinstance(name, str | int) for name in labels):
            raise source.error(line, f"{excerpt(item)} is not a span: give start, end and label.")
        quoted = _to_quote(parts.quoted)
        marks += [
            Mark(start, end, str(label).strip(), quoted, parts.is_exact, parts.is_broken)
            for label in labels
        ]
    return tuple(marks)


def _to_offset(value: Any) -> int | None:
    """Data frames turn whole numbers into floats and strings."""
    digits = str(value).removesuffix(".0")
    return int(digits) if digits.isdecimal() and len(digits) < 20 else None


def _list_items(value: Any, text: str) -> Iterator[tuple[Any, _Parts]]:
    if isinstance(value, dict) and not _is_table(value):
        yield from _list_by_label(value)
        return
    for item in _to_rows(value) if isinstance(value, dict) else value or ():
        match item:
            case {"points": list(points), "label": labels}:  # DataTurks
                for point in points:
                    yield item, _include_end(_unpack(point, text)._replace(labels=labels))
            case _:
                yield item, _unpack(item, text)


def _is_table(value: dict[str, Any]) -> bool:
    """Hugging Face turns a list of objects into an object of lists."""
    keys = _keys_of(tuple(value))
    offsets = keys.get("start") or keys.get("range")
    return "label" in keys and offsets is not None and isinstance(value[offsets], list)


def _holds_places(value: Any) -> bool:
    is_listed = isinstance(value, list) and bool(value)
    return isinstance(value, dict) or (
        is_listed and _to_offset(_unpack_range(value[0]).end) is not None
    )


def _to_rows(columns: dict[str, Any]) -> list[dict[str, Any]]:
    lists = {key: cells for key, cells in columns.items() if isinstance(cells, list)}
    if len(set(map(len, lists.values()))) != 1:
        return [columns]
    return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]


def _list_by_label(value: dict[str, Any]) -> Iterator[tuple[Any, _Parts]]:
    """`{label: [[start, end]]}`, or CLUENER's `{label: {text: [[start, last]]}}`."""
    for label, mentions in value.items():
        for quoted, places in mentions.items() if isinstance(mentions, dict) else [("", mentions)]:
            for place in places if isinstance(places, list) else [places] if places else []:
                parts = _unpack_range(place)._replace(labels=label, quoted=quoted)
                yield place, _include_end(parts) if quoted else parts


def _include_end(parts: _Parts) -> _Parts:
    end = _to_offset(parts.end)
    return parts if end is None else parts._replace(end=end + 1, is_exact=True)


def _unpack(item: Any, text: str) -> _Parts:
    if isinstance(item, dict):
        return _unpack_object(item, text)
    if isinstance(item, str) and (match := _WRITTEN_SPAN.fullmatch(item)):
        return _Parts(match[1], match[2], match[3])
    return _unpack_list(item, text) if isinstance(item, list) and len(item) > 2 else _Parts()


def _unpack_list(item: list[Any], text: str) -> _Parts:
    """Two offsets side by side, with a label and perhaps a quote before or after them."""
    offsets = [_to_offset(value) is not None for value in item]
    at = next((at for at, pair in enumerate(pairwise(offsets)) if all(pair)), None)
    if at is None:
        return _Parts()
    start, end = item[at : at + 2]
    others = [*item[:at], *item[at + 2 :]]
    names = [name for name in others if isinstance(name, str) and not _BRAT_ID.fullmatch(name)]
    if len(names) < 2:
        return _Parts(start, end, names[0] if at and names else others[0])
    here = [name for name in names if text.startswith(name, _to_offset(start) or 0)]
    quotes = here or [name for name in names if _is_near(name, text, start)]
    if quoted := quotes[-1] if here or len(quotes) == 1 else None:
        names.remove(quoted)
    return _Parts(start, end, names[0], quoted)


def _unpack_object(item: dict[str, Any], text: str) -> _Parts:
    found = {part: item[key] for part, key in _keys_of(tuple(item)).items()}
    if "start" in found and "end" in found:
        parts = _Parts(found["start"], found["end"])
    elif "length" in found:
        start, size = (
            _to_offset(found.get("start", found.get("range"))),
            _to_offset(found["length"]),
        )
        end = None if start is None or size is None else start + size
        parts = _Parts(start, end, is_exact=True)
    elif isinstance(found.get("indices"), list):
        parts = _unpack_indices(found["indices"])
    else:
        parts = _unpack_range(found.get("range"))
    quoted = found["quote"] if "quote" in found else _find_likely_quote(found, parts, text)
    return parts._replace(labels=found.get("label"), quoted=quoted)


@lru_cache(maxsize=256)
def _keys_of(keys: tuple[str, ...]) -> dict[str, str]:
    """The key that holds each part of a span. `entity` can be the label or the quote, not both."""
    found: dict[str, str] = {}
    for part, usual in _KEYS.items():
        free = (keys[at] for at in find_names(keys, usual) if keys[at] not in found.values())
        if (key := next(free, None)) is not None:
            found[part] = key
    return found


def _find_likely_quote(found: dict[str, Any], parts: _Parts, text: str) -> str | None:
    """These keys may also hold a name's standard form, as Rasa's `value` does."""
    if (quoted := _to_quote(found.get("likely_quote"))) and _is_near(quoted, text, parts.start):
        return quoted
    value, start, end = found.get("value"), _to_offset(parts.start), _to_offset(parts.end)
    if (
        not isinstance(value, str)
        or start is None
        or end is None
        or not _is_near(value, text, start)
    ):
        return None
    return value if end - start in (len(value), len(value) - 1, len(value.split())) else None


def _is_near(quoted: str, text: str, offset: Any) -> bool:
    """If the offset counts tokens, the quote lies well after it."""
    at = _to_offset(offset) or 0
    return text.find(quoted, max(0, at - _LOOK_BACK), at + len(quoted) + _LOOK_AHEAD) >= 0


def _unpack_range(value: Any) -> _Parts:
    match value:
        case [[start, end]] | [int(start), int(end)]:
            return _Parts(start, end)
        case [[start, _], *_, [_, end]]:
            return _Parts(start, end, is_broken=True)
        case {"start": start, "end": end}:
            return _Parts(start, end)
        case str() if len(edges := re.split(r"[;,]", value)) == 2:
            return _Parts(edges[0], edges[1])
        case [int(), *_]:
            return _unpack_indices(value)
    return _Parts()


def _unpack_indices(values: list[Any]) -> _Parts:
    """The number of each token in the span."""
    if not values or not all(isinstance(value, int) for value in values):
        return _Parts()
    start, end = min(values), max(values) + 1
    return _Parts(start, end, is_exact=True, is_broken=len(set(values)) < end - start)


def _to_quote(value: Any) -> str | None:
    if isinstance(value, list):
        value = " ".join(map(str, value))
    return value if isinstance(value, str) and value.strip() else None
