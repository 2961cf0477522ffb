"""The names of the labels that a head scores.

Each has its own name until the pipeline is relabelled. Then several may share a name, and one that
is dropped has None. The weights stay as they are, so no other prediction changes.
"""

from functools import lru_cache

import numpy as np

from spacy_crf_ner.tags import OUTSIDE, ROLES, count_tags


class LabelNumbers:
    def __init__(self, names: tuple[str | None, ...]) -> None:
        self.names, self.tags = names, count_tags(len(names))
        groups: dict[str, list[int]] = {}
        for number, name in enumerate(names):
            if name is not None:
                groups.setdefault(name, []).append(number)
        self.of = {name: numbers[0] for name, numbers in groups.items()}
        self.is_plain = len(groups) == len(names)
        # For each label, the first of its name, or -1 if it is dropped.
        self.firsts = np.array([-1 if name is None else self.of[name] for name in names], np.int64)
        # Taken together, these give each label every other one of its name once.
        self.namesakes = [
            _rotated(groups, len(names), turn)
            for turn in range(1, max(map(len, groups.values()), default=0))
        ]

    @property
    def renamed_tags(self) -> np.ndarray:
        """For each tag, the one that it is shown as. Those of a dropped label are O."""
        return self.retag(np.arange(self.tags), self.firsts).clip(min=OUTSIDE)

    @staticmethod
    def retag(tags: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """The same roles, with label `k` changed to `labels[k]`."""
        shifts = len(ROLES) * (labels - np.arange(len(labels)))
        return tags + np.append(0, shifts.repeat(len(ROLES))).take(tags, mode="clip")


number_labels = lru_cache(maxsize=64)(LabelNumbers)


def _rotated(groups: dict[str, list[int]], count: int, turn: int) -> np.ndarray:
    """Each label's namesake that many places on, or the label itself if it has too few."""
    others = np.arange(count)
    for numbers in groups.values():
        if turn < len(numbers):
            others[numbers] = np.roll(numbers, turn)
    return others
