"""Spans that lie inside each other."""

from collections.abc import Iterable, Sequence
from typing import Any

SPANS_KEY = "sc"
"""The group of `doc.spans` in which spaCy expects spans that may nest."""

UNLABELLED = "spacy_crf_ner.unlabelled"
"""Marks a group that is empty because nobody looked for entities, not because there are none."""


def outer_first[Span: Sequence[Any]](spans: Iterable[Span]) -> tuple[Span, ...]:
    """Spans of (start, end, label) in the text's order, each before those that it holds."""
    return tuple(sorted(spans, key=lambda span: (span[0], -span[1], span[2])))


def in_layers[Span: Sequence[Any]](spans: Iterable[Span]) -> list[list[Span]]:
    """Spans that come outer first: the outermost, then those right inside them, and so on."""
    layers: list[list[Span]] = [[]]
    for span in spans:
        for layer in layers:
            if not layer or layer[-1][1] <= span[0]:
                layer.append(span)
                break
        else:
            layers.append([span])
    return layers


def outermost[Span: Sequence[Any]](spans: Iterable[Span]) -> list[Span]:
    """Of spans that come outer first, those that overlap no earlier one."""
    found: list[Span] = []
    for span in spans:
        if not found or span[0] >= found[-1][1]:
            found.append(span)
    return found
