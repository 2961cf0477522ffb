"""Training batches of examples of like length, so that little work goes to padding."""

import random
from collections.abc import Callable, Iterable, Iterator

from spacy.training import Example

from spacy_crf_ner.encoders.windows import batch_by_length, batch_in_order
from spacy_crf_ner.training.swapping import swap_mentions

_BATCHES_PER_POOL = 50


def make_length_batcher(
    size: int, swap: float = 0.0
) -> Callable[[Iterable[Example]], Iterator[list[Example]]]:
    """Batches of up to `size` tokens once padded, in random order. Works on streamed corpora.

    swap: The share of entities replaced by another of their label. An example that is changed
        keeps no annotation but entities and categories.
    """

    def batch(examples: Iterable[Example]) -> Iterator[list[Example]]:
        for pool in batch_in_order(examples, len, size * _BATCHES_PER_POOL):
            if swap:
                pool = list(swap_mentions(pool, swap))
            batches = list(batch_by_length([len(example) for example in pool], size))
            random.shuffle(batches)
            for members in batches:
                yield [pool[index] for index in members]

    return batch
