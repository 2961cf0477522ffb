"""The span group of a nested record, in the bytes that spaCy's `SpanGroups` reads."""

import struct
from bisect import bisect_left
from collections.abc import Sequence

import srsly
from spacy.strings import StringStore

from spacy_crf_ner.corpora.record import Record
from spacy_crf_ner.nesting import SPANS_KEY, UNLABELLED

# A span's id, its id in a knowledge base, its label, its tokens and its characters.
_SPAN = struct.Struct(">QQQllll")


def pack_group(record: Record, token_starts: Sequence[int], strings: StringStore) -> bytes:
    """No bytes for a flat record. Every span's edges must be those of tokens."""
    if not record.nested:
        return b""
    spans = []
    for start, end, label in record.spans:
        first, stop = bisect_left(token_starts, start), bisect_left(token_starts, end)
        spans.append(_SPAN.pack(0, 0, strings.add(label), first, stop, start, end))
    attrs = {} if record.marks_entities else {UNLABELLED: True}
    group = srsly.msgpack_dumps({"name": SPANS_KEY, "attrs": attrs, "spans": spans})
    return srsly.msgpack_dumps({group: [SPANS_KEY]})
