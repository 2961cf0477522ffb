"""The fields that tagging adds to a record, whichever format holds it."""

import heapq
from collections.abc import Container, Iterable
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from spacy_crf_ner.errors import InputError
from spacy_crf_ner.pipeline.loading import finds_nested
from spacy_crf_ner.pipeline.ner.recognizer import Entity
from spacy_crf_ner.streaming.whole_texts import entities_in, find_entities

# The last digits of a float64 vary from run to run; the scores under them are float32 anyway.
_DECIMALS = 8


def entity_fields(entity: Entity, shift: int = 0) -> dict[str, Any]:
    return {
        "start": shift + entity.start,
        "end": shift + entity.end,
        "label": entity.label,
        "text": entity.text,
        "confidence": entity.confidence and round(entity.confidence, _DECIMALS),
    }


@dataclass(frozen=True)
class Fields:
    text_key: str = "text"
    output_key: str | None = "ents"  # None leaves out the entities.
    cats_key: str = "cats"
    top: int = 0  # How many classes to give.
    threshold: float = 0.0  # For classes. That for entities is the component's.

    def fit(self, nlp: Language) -> "Fields":
        """Without the field that the pipeline has nothing for."""
        if self.output_key == self.text_key:
            raise InputError(f"--output-key {self.output_key!r} is already the name of the text.")
        assigned = {what for name in nlp.pipe_names for what in nlp.get_pipe_meta(name).assigns}
        if "doc.cats" not in assigned or not self.top:
            return replace(self, top=0)
        if self.cats_key in (self.output_key, self.text_key):
            raise InputError(f"--cats-key {self.cats_key!r} is already the name of another field.")
        return self if "doc.ents" in assigned else replace(self, output_key=None)

    def check_free(self, names: Container[str]) -> None:
        """Refuse to overwrite any of a record's own fields."""
        if self.output_key is not None and self.output_key in names:
            raise InputError(
                f"{self.output_key!r} would be overwritten. Give another --output-key."
            )
        if self.top and self.cats_key in names:
            raise InputError(f"{self.cats_key!r} would be overwritten. Give another --cats-key.")

    def predict(self, nlp: Language, texts: Iterable[str]) -> list[dict[str, Any]]:
        """The added fields for each text. Nothing of the texts stays in the vocabulary."""
        if self.output_key is not None and not self.top:
            found = find_entities(nlp, texts)
            return [{self.output_key: list(map(entity_fields, each))} for each in found]
        with nlp.memory_zone():
            return [self._of(doc, nested=finds_nested(nlp)) for doc in nlp.pipe(texts)]

    def _of(self, doc: Doc, *, nested: bool) -> dict[str, Any]:
        added: dict[str, Any] = {}
        if self.output_key is not None:
            added[self.output_key] = list(map(entity_fields, entities_in(doc, nested=nested)))
        if self.top:
            best = heapq.nlargest(self.top, doc.cats.items(), key=itemgetter(1))
            added[self.cats_key] = {name: p for name, p in best if p and p >= self.threshold}
        return added
