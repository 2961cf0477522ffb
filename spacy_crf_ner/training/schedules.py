"""The learning rate over a run."""

from collections.abc import Iterable
from itertools import chain, islice

from thinc.api import warmup_linear


def warm_up_and_decay(initial_rate: float, warmup_steps: int, total_steps: int) -> Iterable[float]:
    """thinc's `warmup_linear`, except that the very first value is `initial_rate` and not 0.

    `nlp.update` never advances a schedule, so a loop of the user's own on a saved pipeline stays
    at the first value, and with 0 would silently learn nothing.
    """
    rates = warmup_linear(initial_rate, warmup_steps, total_steps)
    return chain([initial_rate], islice(rates, 1, None))
