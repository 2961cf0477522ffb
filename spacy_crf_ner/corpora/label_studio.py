"""Label Studio's tasks, flattened into the objects that the other tools write."""

from typing import Any

from spacy_crf_ner.corpora.json_spans import is_quoted_at
from spacy_crf_ner.corpora.source import Source
from spacy_crf_ner.corpora.tables import USUAL_NAMES


def is_task(item: dict[str, Any]) -> bool:
    return isinstance(item.get("data"), dict)


def flatten(source: Source, line: int, task: dict[str, Any]) -> dict[str, Any] | None:
    """The task's text, spans and classes, or None if it has no annotation that stands."""
    annotations = _objects(task.get("annotations") or task.get("completions"))
    standing = [item for item in annotations if not item.get("was_cancelled", item.get("skipped"))]
    if not standing:
        kind = "cancelled" if annotations else "not annotated"
        source.notice(line, f"records that are {kind}, left out")
        return None
    if len(standing) > 1:
        source.notice(
            line, "tasks annotated several times, of which the ground truth or last is read"
        )
    chosen = next((item for item in standing if item.get("ground_truth")), standing[-1])
    spans: list[dict[str, Any]] = []
    classes = []
    for result in _objects(chosen.get("result")):
        value: Any = result.get("value")
        match value:
            case {"labels": _}:
                spans.append(value)
            case {"choices": list(choices)} if "start" not in value:
                classes += choices
            case _:
                source.notice(
                    line, "relations and other results that are no span or class, not read"
                )
    flat = {"text": _find_text(source, task["data"], spans), "spans": spans, "label": classes}
    return {source.options.columns.get(role, role): value for role, value in flat.items()}


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _find_text(source: Source, data: dict[str, Any], spans: list[dict[str, Any]]) -> Any:
    """The export does not say which field was shown, but the spans quote it."""
    if key := source.options.columns.get("text"):
        return data.get(key)

    def rank(key: str) -> tuple[int, bool, bool, int]:
        quoted = sum(_quotes(span, data[key]) for span in spans)
        return quoted, key == "text", key in USUAL_NAMES["text"], len(data[key])

    keys = [key for key, value in data.items() if isinstance(value, str)]
    return data[max(keys, key=rank)] if keys else None


def _quotes(span: dict[str, Any], text: str) -> bool:
    match span:
        case {"start": int(start), "end": int(end), "text": str(quoted)}:
            return is_quoted_at(text, start, end, quoted)
    return False
