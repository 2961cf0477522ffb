"""An audit's findings as one HTML page, with no script."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from spacy_crf_ner.corpora.record import Span
from spacy_crf_ner.evaluation.report.excerpts import window_around, within
from spacy_crf_ner.evaluation.report.templates import load_template, read_asset
from spacy_crf_ner.labelling.findings import Finding, Kind

_MOST_SHOWN = 1000
_GOLDEN_ANGLE = 137.5  # Keeps neighbouring labels' hues apart.


def render_audit(findings: Sequence[Finding], *, corpus: str, texts: int, lang: str) -> str:
    shown = findings[:_MOST_SHOWN]
    spans = (span for each in shown for span in (*each.record.spans, *each.gold, *each.suggestion))
    numbers = {label: at for at, label in enumerate(sorted({span.label for span in spans}))}
    hues = (f".h{at} {{ --hue: {(255 + _GOLDEN_ANGLE * at) % 360}; }}" for at in numbers.values())
    filters = (
        f"body:has(#{kind.name}:checked) li:not(.{kind.name}) {{ display: none; }}" for kind in Kind
    )
    return load_template("audit.html.jinja").render(
        corpus=corpus,
        texts=texts,
        lang=lang,
        total=len(findings),
        counts=Counter(each.kind for each in shown),
        rows=[(each, _sides(each, lang)) for each in shown],
        numbers=numbers,
        style="\n".join([read_asset("report.css"), read_asset("audit.css"), *hues, *filters]),
    )


def _sides(finding: Finding, lang: str) -> list[list[Any]]:
    """The gold's and the suggestion's pieces of text, each with any label and whether it counts."""
    text, disputed = finding.record.text, [*finding.gold, *finding.suggestion]
    start, end = window_around(text, () if finding.is_class else disputed, lang)
    others = set(within(finding.record.spans, start, end)).difference(finding.gold)

    def pieces(own: Sequence[Span]) -> Iterator[tuple[str, str | None, bool]]:
        done = start
        yield "…" * (start > 0), None, False
        for span in () if finding.is_class else sorted([*own, *others]):
            first, last = max(span.start, done), min(span.end, end)
            yield text[done:first], None, False
            yield text[first:last], span.label, span in own
            done = max(done, last)
        yield text[done:end] + "…" * (end < len(text)), None, False

    return [list(pieces(finding.gold)), list(pieces(finding.suggestion))]
