"""The one type that every corpus format is read into."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple


class Place(NamedTuple):
    """A file and a line in it. In a `.spacy` file, `line` is the document's number."""

    path: str
    line: int

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


class Span(NamedTuple):
    """An entity over `text[start:end]`."""

    start: int
    end: int
    label: str


@dataclass(frozen=True, slots=True)
class Record:
    """A text and its labels.

    From `read_corpus`, `spans` are sorted, do not overlap and have no whitespace at their edges.
    If the record is `nested`, they may also lie inside each other, in the order of `outer_first`.
    `categories` maps classes to scores as `Doc.cats` does: 1.0 for a class the text has.
    `unknown` holds sorted `(start, end)` ranges in which text outside every span is unlabelled
    rather than `O`. A record with only categories is unknown from end to end.
    `marginals` are a teacher's, as in `pipeline.marginals`.
    """

    text: str
    spans: tuple[Span, ...] = ()
    categories: Mapping[str, float] = field(default_factory=dict)
    unknown: tuple[tuple[int, int], ...] = ()
    place: Place = field(default=Place("<memory>", 0), compare=False)
    marginals: tuple[tuple[str, ...], bytes] | None = None
    nested: bool = False

    @property
    def classes(self) -> list[str]:
        """The categories that the text has."""
        return [name for name, score in self.categories.items() if score >= 0.5]

    @property
    def marks_entities(self) -> bool:
        """Whether the record says anything about entities, if only that it has none."""
        return bool(self.spans) or self.unknown != ((0, len(self.text)),)
