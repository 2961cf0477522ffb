"""Training batches of examples of like length, so that little work goes to padding."""

import random
from collections.abc import Callable, Iterable, Iterator, Sized
from typing import TypeVar

from spacy_crf_ner.encoders.windows import batch_by_length, batch_in_order

Item = TypeVar("Item", bound=Sized)

_BATCHES_PER_POOL = 50


def make_length_batcher(size: int) -> Callable[[Iterable[Item]], Iterator[list[Item]]]:
    """Batches of up to `size` tokens once padded, in random order. Works on streamed corpora."""

    def batch(examples: Iterable[Item]) -> Iterator[list[Item]]:
        for pool in batch_in_order(examples, len, size * _BATCHES_PER_POOL):
            batches = list(batch_by_length([len(example) for example in pool], size))
            random.shuffle(batches)
            for members in batches:
                yield [pool[index] for index in members]

    return batch
