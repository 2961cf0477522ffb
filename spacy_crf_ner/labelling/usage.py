"""How a corpus labels each string, to find those that it labels in two ways."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice

from spacy_crf_ner.corpora.record import Place, Record, Span
from spacy_crf_ner.corpora.summary import PLACES_SHOWN


class Usage:
    def __init__(self, labelled: Iterable[tuple[Record, Span]]) -> None:
        self._counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._uses: defaultdict[tuple[str, str], list[Place]] = defaultdict(list)
        for record, span in labelled:
            self._counts[string := _string(record, span)][span.label] += 1
            self._uses[string, span.label].append(record.place)

    def rival(self, record: Record, span: Span) -> Span | None:
        """The span under another label, if its string has that one at least as often."""
        counts = self._counts.get(_string(record, span), Counter())
        for label, count in counts.most_common(2):
            if label != span.label and count >= counts[span.label]:
                return span._replace(label=label)
        return None

    def elsewhere(self, record: Record, spans: Sequence[Span]) -> list[Place]:
        """A few places where the strings of these spans have their labels."""
        uses = (self._uses.get((_string(record, span), span.label), ()) for span in spans)
        return list(islice((use for own in uses for use in own), PLACES_SHOWN))


def _string(record: Record, span: Span) -> str:
    return " ".join(record.text[span.start : span.end].split())
