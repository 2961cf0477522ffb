"""Tagging a source into JSON lines. Each function yields output as soon as it is known."""

import heapq
import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from operator import itemgetter
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from spacy_crf_ner.errors import InputError
from spacy_crf_ner.pipeline.confidence import get_confidence
from spacy_crf_ner.streaming.stream import Entity, EntityStream
from spacy_crf_ner.tagging.sources import LONGEST_LINE, Source, first_undecoded


@dataclass(frozen=True)
class LineFormat:
    """One document a line: plain text or, with `is_json`, an object that holds it."""

    is_json: bool = False
    text_key: str = "text"
    output_key: str | None = "ents"  # None leaves out the entities.
    cats_key: str = "cats"
    top: int = 0  # How many classes to give.
    threshold: float = 0.0  # For classes. That for entities is the component's.

    def fit(self, nlp: Language) -> "LineFormat":
        """Without the field that the pipeline has nothing for."""
        assigned = {what for name in nlp.pipe_names for what in nlp.get_pipe_meta(name).assigns}
        if "doc.cats" not in assigned or not self.top:
            return replace(self, top=0)
        if self.cats_key in (self.output_key, self.text_key):
            raise InputError(f"--cats-key {self.cats_key!r} is already the name of another field.")
        return self if "doc.ents" in assigned else replace(self, output_key=None)

    def parse(self, line: str) -> tuple[str, str]:
        """The document's text, and its record as JSON."""
        if not self.is_json:
            return line, _to_json({self.text_key: line})
        try:
            record = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise InputError(f"this is not valid JSON: {error}") from None
        text = record.get(self.text_key) if isinstance(record, dict) else None
        if not isinstance(text, str):
            raise InputError(f"there is no string under {self.text_key!r}. See --text-key.")
        if self.output_key in record:
            raise InputError(
                f"{self.output_key!r} would be overwritten. Give another --output-key."
            )
        if self.top and self.cats_key in record:
            raise InputError(f"{self.cats_key!r} would be overwritten. Give another --cats-key.")
        if first_undecoded(text.replace("\0", "")) is not None:
            raise InputError("the text holds half of a surrogate pair.")
        return text, line.strip()

    def render(self, record: str, doc: Doc) -> str:
        added: dict[str, Any] = {}
        if self.output_key is not None:
            added[self.output_key] = [
                {
                    "start": span.start_char,
                    "end": span.end_char,
                    "label": span.label_,
                    "text": span.text,
                    "confidence": get_confidence(span),
                }
                for span in doc.ents
            ]
        if self.top:
            best = heapq.nlargest(self.top, doc.cats.items(), key=itemgetter(1))
            added[self.cats_key] = {name: p for name, p in best if p and p >= self.threshold}
        # Spliced in, so that the other fields keep their exact digits and order.
        return f"{record[:-1]}, {_to_json(added)[1:]}\n"


def tag_text(nlp: Language, source: Source) -> Iterator[str]:
    """One line for each entity of running text."""
    origin = {"file": str(source)} if source.is_file else {}

    def render(entities: list[Entity]) -> str:
        return "".join(_to_json(asdict(entity) | origin) + "\n" for entity in entities)

    stream = EntityStream(nlp)
    for chunk in source.text():
        yield render(stream.feed(chunk))
    yield render(stream.close())


def tag_lines(
    nlp: Language, source: Source, layout: LineFormat, report: Callable[[str], None]
) -> Iterator[str]:
    """One line for each document. A bad record is passed to `report`, and left out."""
    number = 0
    for lines in source.lines():
        documents = []
        for line in lines:
            number += 1
            try:
                if line is None or len(line) > nlp.max_length:
                    limit = min(LONGEST_LINE, nlp.max_length)
                    raise InputError(f"the line is longer than {limit:,} characters.")
                if first_undecoded(line) is not None:
                    raise InputError(source.decoding_fault)
                if line.strip() or not layout.is_json:
                    documents.append(layout.parse(line))
            except InputError as error:
                report(f"{source}:{number}: {error}")
        with nlp.memory_zone():
            tagged = nlp.pipe(documents, as_tuples=True)
            output = "".join(layout.render(record, doc) for doc, record in tagged)
        yield output


def _to_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
