"""Time `spacy_crf_ner.CRF` against pytorch-crf on one thread, and check that they agree.

    python benchmarks/crf_speed.py

Both get the same weights, float32 emissions and bool mask, time-major (pytorch-crf's own layout),
with no constraints. Lengths are uniform between half the steps and all of them. A figure is the
fastest of the calls that fit in a short budget, after the kernels have been compiled.
pytorch-crf needs about 4 GB for the largest batch.
"""

import time
from collections.abc import Callable
from functools import partial
from itertools import product
from statistics import geometric_mean
from typing import Any

import torch
import torchcrf
from torch import Tensor
from torch.testing import assert_close

from spacy_crf_ner.crf.module import CRF

SIZES = list(product([1, 8, 64], [20, 200, 2000], [9, 25, 73]))  # Sequences, steps, tags.
SECONDS_PER_FIGURE = 0.2


def clock() -> float:
    """CPU time or, once a GPU is in use, wall time after its work is done."""
    if not torch.cuda.is_initialized():
        return time.process_time()
    torch.cuda.synchronize()
    return time.perf_counter()


def fastest(call: Callable[[], Any], calls: int = 1) -> tuple[float, Any]:
    """The seconds of the fastest of at least that many `calls`, and the result."""
    times: list[float] = []
    while len(times) < calls or sum(times) < SECONDS_PER_FIGURE:
        started = clock()
        result = call()
        times.append(clock() - started)
    return min(times), result


def train(crf: torchcrf.CRF, emissions: Tensor, tags: Tensor, mask: Tensor) -> list[Tensor]:
    loss = -crf(emissions, tags, mask)
    return [loss, *torch.autograd.grad(loss, [emissions, *crf.parameters()])]


@torch.no_grad()
def decode(crf: torchcrf.CRF, emissions: Tensor, mask: Tensor) -> list[list[int]]:
    return crf.decode(emissions, mask)


def compare(
    sequences: int, steps: int, tag_count: int, device: str = "cpu", calls: int = 1
) -> tuple[float, float, float, float]:
    """Seconds to train, theirs and ours, then seconds to decode, theirs and ours."""
    theirs, ours = torchcrf.CRF(tag_count).to(device), CRF(tag_count).to(device)
    with torch.no_grad():
        # On a grid of 1/1024, float32 adds path scores exactly, so the best paths must be equal.
        for weights in theirs.parameters():
            weights.copy_((weights * 1024).round() / 1024)
    ours.load_state_dict(theirs.state_dict())
    emissions = (torch.randn(steps, sequences, tag_count, device=device) * 1024).round() / 1024
    emissions.requires_grad_()
    tags = torch.randint(tag_count, (steps, sequences), device=device)
    lengths = torch.randint(steps // 2, steps + 1, (sequences,))
    lengths[0] = steps
    mask = (torch.arange(steps)[:, None] < lengths).to(device)

    their_training, expected = fastest(partial(train, theirs, emissions, tags, mask), calls)
    our_training, actual = fastest(partial(train, ours, emissions, tags, mask), calls)
    assert_close(actual[0], expected[0], rtol=1e-4, atol=0)
    for value, reference in zip(actual[1:], expected[1:], strict=True):
        # In pytorch-crf's gradients, float32 rounding grows with the length.
        assert_close(value, reference, rtol=0, atol=1e-5 * steps * reference.abs().max().item())
    their_decoding, expected = fastest(partial(decode, theirs, emissions, mask), calls)
    our_decoding, actual = fastest(partial(decode, ours, emissions, mask), calls)
    if actual != expected:
        raise SystemExit(f"The best paths differ at {sequences} x {steps}, {tag_count} tags.")
    return their_training, our_training, their_decoding, our_decoding


def main() -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    compare(2, 4, 3)  # Compiles the kernels, or loads them.
    print("Milliseconds for pytorch-crf / for CRF = speed-up\n")
    print(f"{'batch':>5} {'steps':>5} {'tags':>4} {'loss and gradient':>28} {'decoding':>28}")
    training: list[float] = []
    decoding: list[float] = []
    for sequences, steps, tag_count in SIZES:
        seconds = compare(sequences, steps, tag_count)
        cells = []
        for ratios, (theirs, ours) in ((training, seconds[:2]), (decoding, seconds[2:])):
            ratios.append(theirs / ours)
            cells.append(f"{theirs * 1e3:10.2f} / {ours * 1e3:7.2f} = {ratios[-1]:4.0f}x")
        print(f"{sequences:5} {steps:5} {tag_count:4}", *cells, flush=True)
    means = (f"{geometric_mean(ratios):27.0f}x" for ratios in (training, decoding))
    print(f"{'geometric mean':16}", *means)


if __name__ == "__main__":
    main()
