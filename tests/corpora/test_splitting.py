from collections import Counter

import pytest

from spacy_crf_ner.corpora.record import Record, Span
from spacy_crf_ner.corpora.splitting import count_seen_texts, split_records
from spacy_crf_ner.errors import InputError

SHARES = {"train": 0.7, "dev": 0.1, "test": 0.2}
SIZES = {"common": 200, "rare": 10, "single": 1}


def by_class(text, name):
    return Record(text, categories={name: 1.0})


def by_entity(text, name):
    return Record(text, (Span(0, 1, "common"), Span(1, 2, name)))


@pytest.mark.parametrize("make", [by_class, by_entity])
def test_each_label_is_split_in_proportion(make):
    records = [make(f"{name} {at}", name) for name, size in SIZES.items() for at in range(size)]
    parts = split_records(records, SHARES)
    counts = {part: Counter(r.text.split()[0] for r in members) for part, members in parts.items()}
    assert counts == {
        "train": {"common": 140, "rare": 7, "single": 1},
        "dev": {"common": 20, "rare": 1},
        "test": {"common": 40, "rare": 2},
    }


def test_the_seed_decides():
    records = [Record(str(number)) for number in range(50)]
    first, again, other = (split_records(records, SHARES, seed=seed) for seed in (1, 1, 2))
    assert first == again != other


def test_copies_stay_on_one_side():
    texts = [form.format(number) for form in ("text {}", "Text  {}") for number in range(40)]
    records = [by_class(text, "ab"[at % 3 == 0]) for at, text in enumerate(texts)]
    parts = split_records(records, {"train": 0.9, "dev": 0.1})
    assert (len(parts["train"]), len(parts["dev"])) == (72, 8)
    assert count_seen_texts(parts["train"], parts["dev"]) == 0
    assert count_seen_texts(records[:5], records[40:]) == 5


@pytest.mark.parametrize(
    ("shares", "message"), [(SHARES, "too few"), ({"a": 0.5, "b": 0.2}, "add up to 1")]
)
def test_impossible_splits(shares, message):
    with pytest.raises(InputError, match=message):
        split_records([Record("a"), Record("b")], shares)
