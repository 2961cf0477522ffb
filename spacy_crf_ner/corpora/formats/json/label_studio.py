"""Label Studio's exports, flattened into the objects that the other tools write.

The full export has a task with its annotations. The minimal, CSV and TSV exports have a row for
each annotation, which mixes the task's data with the results under the names of their controls.
"""

from collections.abc import Container, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from spacy_crf_ner.corpora.formats.headers import USUAL_NAMES, named_columns
from spacy_crf_ner.corpora.formats.json.stream import Item, Items
from spacy_crf_ner.corpora.formats.offsets import is_quoted_at
from spacy_crf_ner.corpora.source import Source, excerpt

ROW_KEYS = ("id", "annotation_id", "annotator", "created_at", "updated_at", "lead_time")
_NOT_ANNOTATED = "records that are not annotated, left out"
_CANCELLED = "records that are cancelled, left out"
_SEVERAL = "tasks annotated several times, of which the ground truth or last is read"


def is_task(item: Item) -> bool:
    return isinstance(item.get("data"), dict)


def is_row(keys: Container[str]) -> bool:
    return "annotation_id" in keys and ("annotator" in keys or "lead_time" in keys)


def classes_in(value: Any) -> list[str] | None:
    """The classes in a result of a Choices or Taxonomy control, or None for any other value."""
    match value:
        case {"start": _}:
            return None
        case {"choices": list(paths)} | {"taxonomy": list(paths)}:
            return ["/".join(map(str, p)) if isinstance(p, list) else str(p) for p in paths]
    return None


def is_result(value: Any) -> bool:
    return _is_region(value) or classes_in(value) is not None


def flatten(source: Source, line: int, task: Item) -> Item | None:
    """The task's text, spans and classes, or None if it has no annotation that stands."""
    annotations = _objects(task.get("annotations") or task.get("completions"))
    standing = [item for item in annotations if not _is_cancelled(item)]
    if not standing:
        source.notice(line, _CANCELLED if annotations else _NOT_ANNOTATED)
        return None
    if len(standing) > 1:
        source.notice(line, _SEVERAL)
    chosen = max(reversed(standing), key=lambda item: bool(item.get("ground_truth")))
    values = [result.get("value") for result in _objects(chosen.get("result"))]
    # An annotation with only a rating or a comment does not show that labels were asked for.
    asks_spans = not values or any(map(is_result, values))
    return _to_item(source, line, task["data"], values, asks_spans=asks_spans)


class _Survey(NamedTuple):
    """What one row cannot show. `chosen` has the number of the row to read for each task."""

    chosen: dict[int, int]
    has_spans: bool
    class_keys: list[str]


class Rows:
    """`items` with one row for each task, flattened. Other items pass as they are."""

    def __init__(self, source: Source, items: Items) -> None:
        self._source, self._items = source, items

    def __call__(self, source: Source) -> Iterator[tuple[int, Item]]:
        for number, (line, item) in enumerate(self._items(source)):
            if not is_row(item):
                yield line, item
            elif absence := _why_unread(item):
                source.notice(line, absence)
            elif self._survey.chosen[_identify(item)] != number:
                source.notice(line, _SEVERAL)
            else:
                yield line, self._flatten(source, line, item)

    def _flatten(self, source: Source, line: int, row: Item) -> Item:
        columns, class_keys = source.options.columns, self._survey.class_keys
        values: list[Any] = []
        for key, value in row.items():
            for each in value if isinstance(value, list) else [value]:
                if is_result(each):
                    if columns.get("spans" if _is_region(each) else "label", key) == key:
                        values.append(each)
                elif key in class_keys and isinstance(each, str | int) and each != "":
                    values.append({"choices": [each]})
        data = {key: value for key, value in row.items() if key not in (*ROW_KEYS, *class_keys)}
        return _to_item(source, line, data, values, asks_spans=self._survey.has_spans)

    @cached_property
    def _survey(self) -> _Survey:
        latest: dict[int, tuple[bool, str, int, int]] = {}
        keys: dict[str, None] = {}
        results: dict[str, None] = {}
        controls: set[str] = set()
        has_spans = False
        for number, (_, row) in enumerate(self._items(self._source.rehearsal())):
            if is_row(row) and not _why_unread(row):
                # Label Studio writes the newest annotation first.
                task, name = _identify(row), str(row["annotation_id"])
                age = str(row.get("created_at") or ""), int(name) if name.isdecimal() else 0
                rank = row.get("ground_truth") is True, *age, number
                latest[task] = max(rank, latest.get(task, rank))
                for key, value in row.items():
                    is_spans = any(map(_is_region, _objects(value)))
                    has_spans = has_spans or is_spans
                    if is_spans or any(map(classes_in, [value, *_objects(value)])):
                        controls.add(key)
                keys |= dict.fromkeys(row)
                results |= dict.fromkeys(_result_keys(row))
        chosen = {task: rank[-1] for task, rank in latest.items()}
        return _Survey(chosen, has_spans, self._class_keys(list(keys), list(results), controls))

    def _class_keys(self, keys: list[str], results: list[str], controls: set[str]) -> list[str]:
        """A single choice is a plain string, as a field of the data or a comment is."""
        source = self._source
        if given := source.options.columns.get("label"):
            return [given]
        named = [keys[at] for at in named_columns(tuple(keys), "label")]
        if not {*named, *controls}.isdisjoint(results):
            return [key for key in results if key in named or key in controls]
        if len(strings := [key for key in named if key not in controls]) > 1:
            raise source.error(
                1,
                f"{excerpt(strings)} could each hold the class, or be data that was imported. "
                f"Choose with --columns label={strings[0]}.",
            )
        return [*strings, *controls]


def _result_keys(row: Item) -> list[str]:
    """The minimal export writes the results between the task's `id` and the `annotator`."""
    keys = list(row)
    has_both = "id" in row and "annotator" in row
    return keys[keys.index("id") + 1 : keys.index("annotator")] if has_both else []


def _identify(row: Item) -> int:
    """Exports that were joined may use one id for two texts."""
    keys = list(row)
    texts = [row[keys[at]] for at in named_columns(tuple(keys), "text")[:1]]
    return hash(repr((row.get("id"), texts) if "id" in row or texts else row))


def _why_unread(row: Item) -> str | None:
    if row["annotation_id"] in (None, ""):
        return _NOT_ANNOTATED
    return _CANCELLED if _is_cancelled(row) else None


def _is_cancelled(annotation: Item) -> bool:
    return annotation.get("was_cancelled", annotation.get("skipped")) in (True, "True", "true")


def _is_region(value: Any) -> bool:
    return isinstance(value, dict) and "start" in value and "end" in value


def _to_item(source: Source, line: int, data: Item, values: list[Any], *, asks_spans: bool) -> Item:
    spans: list[Item] = []
    classes = []
    for value in values:
        if _is_region(value) and ("startOffset" in value or "hypertextlabels" in value):
            raise source.error(
                line,
                "these spans lie in HTML or in the paragraphs of a dialogue, which are not read. "
                "Label plain text, with Label Studio's Text tag.",
            )
        if isinstance(value, dict) and "labels" in value:
            spans.append(value)
        elif (chosen := classes_in(value)) is not None:
            classes += chosen
        else:
            source.notice(line, "relations and other results that are no span or class, not read")
    flat = {"text": _find_text(source, data, spans)}
    if classes:
        flat["label"] = classes
    if spans or asks_spans:
        flat["spans"] = spans
    return {source.options.columns.get(role, role): value for role, value in flat.items()}


def _objects(value: Any) -> list[Item]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _find_text(source: Source, data: Item, spans: list[Item]) -> Any:
    """The export does not say which field was shown, but the spans quote it."""
    if key := source.options.columns.get("text"):
        return data.get(key)

    def rank(key: str) -> tuple[int, bool, bool, int]:
        quoted = sum(_quotes(span, data[key]) for span in spans)
        return quoted, key == "text", key in USUAL_NAMES["text"], len(data[key])

    keys = [key for key, value in data.items() if isinstance(value, str)]
    return data[max(keys, key=rank)] if keys else None


def _quotes(span: Item, text: str) -> bool:
    match span:
        case {"start": int(start), "end": int(end), "text": str(quoted)}:
            return is_quoted_at(text, start, end, quoted)
    return False
