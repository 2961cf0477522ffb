"""Seeded, stratified splits that keep copies of a text on one side."""

import math
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from spacy_crf_ner.corpora.record import Place, Record
from spacy_crf_ner.corpora.summary import Summary
from spacy_crf_ner.errors import InputError

_SYNONYMS = {"train": ["train", "training"], "dev": ["dev", "val", "valid", "validation"]}


def split_records(
    records: Iterable[Record], shares: Mapping[str, float], *, seed: int = 0
) -> dict[str, list[Record]]:
    """Deal records into parts, such as `{"train": 0.9, "dev": 0.1}`, each in corpus order.

    Records are stratified by their rarest class, or else by their rarest entity label. The largest
    part gets the first text of each stratum, so that a label is not tested without being trained.
    """
    if not math.isclose(sum(shares.values()), 1, abs_tol=0.011) or min(shares.values()) <= 0:
        raise InputError("The shares of a split must each be above 0, and add up to 1.")
    records = list(records)
    largest = max(shares, key=shares.__getitem__)
    parts: dict[str, list[int]] = {name: [] for name in shares}
    dealt: Counter[str] = Counter()
    generator = random.Random(seed)
    for groups in _stratify(records):
        generator.shuffle(groups)
        for index, group in enumerate(groups):
            total = dealt.total() + len(group)
            neediest = max(shares, key=lambda name: shares[name] * total - dealt[name])
            name = neediest if index else largest
            parts[name] += group
            # A stratum of one text has no choice of part, and the next should not pay for that.
            dealt[name] += len(group) if len(groups) > 1 else 0
    for name, members in parts.items():
        if not members:
            raise InputError(
                f"{len(records):,} records are too few to give {name!r} a share of "
                f"{shares[name]:g}. Add records, or give that part a corpus of its own."
            )
    return {name: [records[at] for at in sorted(members)] for name, members in parts.items()}


def named_parts(
    corpus: Sequence[Path], shares: Mapping[str, float], summary: Summary
) -> dict[str, list[Path]]:
    """The entries of a corpus folder that are named after parts, as `example.dev` is.

    Empty unless the largest part is among them, since any missing part is cut from that.
    """
    if len(corpus) != 1 or not corpus[0].is_dir():
        return {}
    parts: defaultdict[str, list[Path]] = defaultdict(list)
    others: list[Path] = []
    for entry in sorted(corpus[0].iterdir()):
        words = re.findall(r"[a-z]+", entry.name.lower())
        names = [name for name in shares if not set(_SYNONYMS.get(name, [name])).isdisjoint(words)]
        (parts[names[0]] if len(names) == 1 else others).append(entry)
    if max(shares, key=shares.__getitem__) not in parts:
        return {}
    summary.found(
        "parts", ", ".join(f"{name} is {path.name}" for name in parts for path in parts[name])
    )
    for entry in others:
        summary.notice("files not named after a part, not read", Place(str(entry), 1))
    return dict(parts)


def count_seen_texts(train: Iterable[Record], dev: Iterable[Record]) -> int:
    """How many dev records have a text that is also in training, but for case and spacing."""
    seen = set(map(text_key, train))
    return sum(text_key(record) in seen for record in dev)


def text_key(record: Record) -> str:
    return " ".join(record.text.casefold().split())


def _labels(record: Record) -> list[str]:
    return record.classes or [span.label for span in record.spans] or [""]


def _stratify(records: list[Record]) -> list[list[list[int]]]:
    """For each stratum, its groups of records with one text."""
    copies = defaultdict(list)
    for index, record in enumerate(records):
        copies[text_key(record)].append(index)
    frequency = Counter(label for record in records for label in _labels(record))
    strata = defaultdict(list)
    for group in copies.values():
        rarest = min((frequency[label], label) for at in group for label in _labels(records[at]))
        strata[rarest].append(group)
    return [strata[key] for key in sorted(strata)]
