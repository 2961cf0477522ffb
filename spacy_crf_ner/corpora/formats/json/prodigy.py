"""What Prodigy's answers mean, which depends on the question that was asked."""

from collections.abc import Iterator
from functools import cached_property

from spacy_crf_ner.corpora.formats.json.stream import Item, Items
from spacy_crf_ner.corpora.source import Source

_CLASS_VIEW = "classification"
# This yes-or-no view confirms the spans it shows, and says nothing of the other text.
_SPAN_VIEW = "ner"
_REFUSALS = ("reject", "ignore")
# What each view gives nobody a way to correct. Prodigy exports it as it was imported.
_UNASKED = {
    "choice": ("spans",),
    "ner_manual": ("accept", "cats"),
    "spans_manual": ("accept", "cats"),
}


def confirms_only_its_spans(item: Item) -> bool:
    return item.get("_view_id") == _SPAN_VIEW


class Answers:
    """`items` with their answers applied. Those without an answer pass as they are."""

    def __init__(self, source: Source, items: Items) -> None:
        self._source, self._items = source, items

    def __call__(self, source: Source) -> Iterator[tuple[int, Item]]:
        merged: set[str] = set()
        for line, item in self._items(source):
            if _is_verdict_on_class(item):
                if item["answer"] == "reject":
                    source.notice(line, "answers that a class does not apply, kept as a score of 0")
                if item["text"] in merged:
                    source.notice(line, "further answers about one text, merged with the first")
                    continue
                merged.add(item["text"])
                # Any spans here only highlight what a pattern matched.
                yield line, {"text": item["text"], "label": self._scores[item["text"]]}
            elif item.get("answer") in _REFUSALS:
                source.notice(line, "records that are rejected or ignored, left out")
            elif item.get("answer") == "accept":
                yield line, _apply_choice(_drop_refused_spans(source, line, _drop_unasked(item)))
            else:
                yield line, item

    @cached_property
    def _scores(self) -> dict[str, dict[str, float]]:
        """Each class of a text is a question of its own. The last answer to it stands."""
        scores: dict[str, dict[str, float]] = {}
        for _, item in self._items(self._source.rehearsal()):
            if _is_verdict_on_class(item):
                score = float(item["answer"] == "accept")
                scores.setdefault(item["text"], {})[item["label"].strip()] = score
        return scores


def _is_verdict_on_class(item: Item) -> bool:
    """Whether the question was "does this label apply to this text?"."""
    match item:
        case {"answer": "accept" | "reject", "text": str(), "label": str(label)} if label.strip():
            view = item.get("_view_id")
            asks_more = item.get("spans") or "options" in item or "accept" in item
            return view == _CLASS_VIEW or (
                view in (None, "text", "html", "blocks") and not asks_more
            )
    return False


def _drop_unasked(item: Item) -> Item:
    unasked = _UNASKED.get(str(item.get("_view_id")), ())
    return {key: value for key, value in item.items() if key not in unasked}


def _drop_refused_spans(source: Source, line: int, item: Item) -> Item:
    """Yes-or-no answers that were merged into one record stand on its spans."""
    spans = item.get("spans")
    if not isinstance(spans, list):
        return item
    kept = [
        each for each in spans if not isinstance(each, dict) or each.get("answer") not in _REFUSALS
    ]
    if len(kept) == len(spans):
        return item
    source.notice(line, "records with rejected or ignored spans, read without those")
    return {**item, "spans": kept, "_view_id": _SPAN_VIEW}


def _apply_choice(item: Item) -> Item:
    """Where several options can be chosen, each that was not does not apply."""
    match item:
        case {
            "options": list(options),
            "accept": list(chosen),
            "config": {"choice_style": "multiple"},
        }:
            names = [each["id"] for each in options if isinstance(each, dict) and "id" in each]
            scores = dict.fromkeys(map(str, names), 0.0) | dict.fromkeys(map(str, chosen), 1.0)
            return {**item, "accept": scores}
    return item
