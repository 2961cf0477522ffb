"""Tag schemes, their legal moves, and conversion between tags and spans.

The model's tags are BILUO, numbered so that a new label only appends: 0 is O, and label `k` owns
`1 + 4k` to `4 + 4k`, in the order B, I, L, U.
"""

from collections.abc import Sequence
from typing import NamedTuple

OUTSIDE = 0
BEGIN, INSIDE, LAST, UNIT = range(4)
ROLES = "BILU"


class LegalMoves(NamedTuple):
    """Which tags may start a sequence, follow each other (`[from][to]`) and end a sequence."""

    start: list[bool]
    transitions: list[list[bool]]
    end: list[bool]


def count_tags(n_labels: int) -> int:
    return 1 + len(ROLES) * n_labels


def tag_id(label: int, role: int) -> int:
    return 1 + len(ROLES) * label + role


def tag_names(labels: Sequence[str]) -> list[str]:
    return ["O", *(f"{role}-{label}" for label in labels for role in ROLES)]


def span_tags(label: int, length: int) -> list[int]:
    """The tags of one entity of `length` tokens."""
    if length == 1:
        return [tag_id(label, UNIT)]
    return [tag_id(label, BEGIN), *[tag_id(label, INSIDE)] * (length - 2), tag_id(label, LAST)]
