"""What was read, left out and repaired."""

from collections import Counter
from dataclasses import dataclass, field

from spacy_crf_ner.corpora.record import Place, Record

PLACES_SHOWN = 3
NAMES_SHOWN = 50


@dataclass
class Tally:
    """How often something happened, and where it first did."""

    count: int = 0
    places: list[Place] = field(default_factory=list)

    def add(self, place: Place) -> None:
        self.count += 1
        if len(self.places) < PLACES_SHOWN and place not in self.places:
            self.places.append(place)


@dataclass
class Summary:
    """Fills as records are read; `str(summary)` is the report.

    `repairs` are faults in the corpus that were mended. `notices` are things to know that are no
    fault, such as rejected records. `tokens` is counted when records become Docs.
    """

    documents: int = 0
    tokens: int = 0
    without_spans: int = 0
    entities: Counter[str] = field(default_factory=Counter)
    categories: Counter[str] = field(default_factory=Counter)
    findings: dict[str, list[str]] = field(default_factory=dict)
    repairs: dict[str, Tally] = field(default_factory=dict)
    notices: dict[str, Tally] = field(default_factory=dict)

    def count(self, record: Record) -> None:
        self.documents += 1
        self.without_spans += not record.spans
        for span in record.spans:
            self.entities[span.label] += 1
        for name in record.classes:
            self.categories[name] += 1

    def found(self, topic: str, value: str) -> None:
        """Record how a file was understood, such as its `format`, `encoding` or `scheme`."""
        values = self.findings.setdefault(topic, [])
        if value not in values:
            values.append(value)

    def repair(self, kind: str, place: Place) -> None:
        self.repairs.setdefault(kind, Tally()).add(place)

    def notice(self, kind: str, place: Place) -> None:
        self.notices.setdefault(kind, Tally()).add(place)

    def __str__(self) -> str:
        rows = [(topic.capitalize(), "; ".join(values)) for topic, values in self.findings.items()]
        documents = f"{self.documents:,}"
        if self.entities or not self.categories:
            documents += f" ({self.without_spans:,} without any span)"
        rows.append(("Documents", documents))
        if self.tokens:
            rows.append(("Tokens", f"{self.tokens:,}"))
        if self.entities or not self.categories:
            rows.append(("Entities", f"{self.entities.total():,}{_list_counts(self.entities)}"))
        if self.categories:
            rows.append(("Classes", f"{len(self.categories):,}{_list_counts(self.categories)}"))
        for heading, tallies in (("Note", self.notices), ("Repair", self.repairs)):
            for kind, tally in tallies.items():
                places = ", ".join(map(str, tally.places))
                rows.append((heading, f"{kind}: {tally.count:,} (first at {places})"))
        if not self.repairs:
            rows.append(("Repairs", "none"))
        return "\n".join(f"{heading:<10} {value}" for heading, value in rows)


def _list_counts(counts: Counter[str]) -> str:
    items = [f"{name} {count:,}" for name, count in counts.most_common(NAMES_SHOWN)]
    if len(counts) > NAMES_SHOWN:
        items.append(f"and {len(counts) - NAMES_SHOWN:,} more")
    return f" ({', '.join(items)})" if items else ""
