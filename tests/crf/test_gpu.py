"""What is particular to the Triton kernels. The CPU kernels in float64 are the reference."""

import json
import math
import os
import subprocess
import sys
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from torch.testing import assert_close

from spacy_crf_ner.crf import backend
from spacy_crf_ner.crf.backend import MOST_GPU_TAGS, backend_for
from spacy_crf_ner.crf.lattice import Lattice
from spacy_crf_ner.crf.module import CRF
from spacy_crf_ner.tags import legal_moves

INPUTS = ("scores", "transitions", "start", "end")


def random_case(lengths, tags, magnitude=1, dtype=torch.float32):
    """A lattice, and a target of one path. Float32 adds up its multiples of 1/16 exactly."""
    torch.manual_seed(0)
    tokens = sum(lengths)
    scores, transitions, start, end = (
        (torch.randn(shape) * scale * 16).round() / 16
        for shape, scale in [((tokens, tags), magnitude), ((tags, tags), 1), (tags, 1), (tags, 1)]
    )
    offsets = torch.tensor([0, *lengths]).cumsum(0)
    target = torch.eye(tags, dtype=torch.bool)[torch.randint(tags, (tokens,))]
    return Lattice(scores.to(dtype), offsets, transitions, start, end), target


def in_double(lattice):
    return replace(lattice, **{name: getattr(lattice, name).double() for name in INPUTS})


def loss_and_gradients(lattice, target, weights=None):
    inputs = {name: getattr(lattice, name).detach().requires_grad_() for name in INPUTS}
    loss = replace(lattice, **inputs).loss(target)
    weights = torch.linspace(1, -2, len(loss)) if weights is None else weights
    gradients = torch.autograd.grad(loss, list(inputs.values()), weights.to(loss))
    return [value.cpu().double() for value in (loss, *gradients)]


def assert_matches_the_cpu(kernels, lattice, target, rtol=1e-5, atol=1e-5):
    placed, reference = kernels.place(lattice), in_double(lattice)
    assert backend_for(placed) is not backend_for(reference)
    actual, expected = (loss_and_gradients(each, target) for each in (placed, reference))
    assert_close(actual[0], expected[0], rtol=1e-6, atol=1e-5)
    assert_close(actual[1:], expected[1:], rtol=rtol, atol=atol)
    assert placed.best_path().tolist() == reference.best_path().tolist()


@pytest.mark.parametrize("tags", [16, 17, 33, 128, 129, MOST_GPU_TAGS])
def test_every_size_of_tile(triton_kernels, tags):
    assert_matches_the_cpu(triton_kernels, *random_case([6, 0, 3], tags))


@pytest.mark.parametrize("magnitude", [1, 10_000])
def test_long_sequences_lose_no_precision(triton_kernels, magnitude):
    lattice, target = random_case([64 if triton_kernels.interpreted else 4096], 9, magnitude)
    # An offset that all tags share changes nothing, but would swamp a running float32 sum.
    lattice = replace(lattice, scores=lattice.scores + 100_000)
    assert_matches_the_cpu(triton_kernels, lattice, target, atol=1e-4)


def test_small_loss_of_a_confident_model_keeps_its_digits(triton_kernels):
    lattice, target = random_case([20], 9)
    lattice = replace(lattice, scores=lattice.scores + 12.3 * target)
    expected = in_double(lattice).loss(target).item()
    assert expected < 0.1
    assert triton_kernels.place(lattice).loss(target).item() == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_is_summed_in_float32(triton_kernels, dtype):
    lattice, target = random_case([12], 9, 10_000, dtype)
    assert in_double(lattice).loss(target) > torch.finfo(torch.float16).max
    with torch.autocast(triton_kernels.device, dtype):
        assert_matches_the_cpu(triton_kernels, lattice, target, rtol=1e-2)


def test_strided_inputs(triton_kernels):
    lattice, target = random_case([3, 2], 5)
    columns = {name: getattr(lattice, name).T.contiguous().T for name in INPUTS[:2]}
    edges = {"start": torch.randn(5, 2).T, "end": lattice.end.expand(2, 5)}
    offsets = lattice.offsets.repeat_interleave(2)[::2]
    lattice = replace(lattice, offsets=offsets, **columns, **edges)
    assert_matches_the_cpu(triton_kernels, lattice, target.T.contiguous().T)


def test_gradients_are_the_same_in_every_run(triton_kernels):
    lattice, target = random_case([5] * (2 if triton_kernels.interpreted else 2000), 9)
    runs = (loss_and_gradients(triton_kernels.place(lattice), target) for _ in "ab")
    assert_close(*runs, rtol=0, atol=0)


def test_broken_sequence_of_weight_zero_adds_no_gradient(triton_kernels):
    lattice, target = random_case([2, 3], 4)
    lattice.scores[1, 1] = math.nan
    actual, expected = (
        loss_and_gradients(each, target, torch.tensor([0.0, 1.0]))[1:]
        for each in (triton_kernels.place(lattice), in_double(lattice))
    )
    assert_close(actual, expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("lengths", [[1], [7, 0, 4]])
def test_loss_and_decoding_take_two_launches_each(triton_kernels, monkeypatch, lengths):
    lattice, target = random_case(lengths, 3)
    lattice, launched = triton_kernels.place(lattice), []
    for name in ("scan", "count", "trace_back"):
        hooks = [lambda *arguments, name=name, **options: launched.append(name)]
        monkeypatch.setattr(f"spacy_crf_ner.crf.gpu_kernels.{name}.pre_run_hooks", hooks)
    loss_and_gradients(lattice, target)
    lattice.best_path()
    assert launched == ["scan", "count", "scan", "trace_back"]


@pytest.mark.parametrize("batch_first", [True, False])
def test_crf_layer_with_39_labels_and_a_mask_with_holes(triton_kernels, batch_first):
    torch.manual_seed(0)
    legal = legal_moves(39)
    masks = {f"legal_{name}": torch.tensor(getattr(legal, name)) for name in INPUTS[1:]}
    crf = CRF(157, batch_first, **masks)
    mask = torch.tensor([[1, 0, 1], [0, 0, 0], [0, 1, 0]]).bool()
    emissions, tags = torch.randn(3, 3, 157), torch.zeros(3, 3, dtype=torch.int64)

    def answers(device, dtype):
        layer, on = deepcopy(crf).to(device, dtype), mask.to(device)
        scores = emissions.to(device, dtype).detach().requires_grad_()
        value = layer(scores, tags.to(device), on)
        gradients = torch.autograd.grad(value, [scores, *layer.parameters()])
        return value, gradients, layer.marginals(scores, on), layer.decode(scores, on)

    actual, expected = answers(triton_kernels.device, torch.float32), answers("cpu", torch.float64)
    assert_close(actual, expected, rtol=1e-5, atol=1e-5, check_device=False, check_dtype=False)


@pytest.mark.parametrize(
    ("tags", "dtype"), [(MOST_GPU_TAGS + 1, torch.float32), (3, torch.float64)]
)
def test_too_many_tags_or_float64_go_to_the_cpu_kernels(triton_kernels, tags, dtype):
    lattice = triton_kernels.place(random_case([3], tags, dtype=dtype)[0])
    assert backend_for(lattice).__name__ == "spacy_crf_ner.crf.cpu"
    assert lattice.marginals().device == lattice.best_path().device == lattice.scores.device


def test_triton_that_cannot_start_leaves_the_cpu_kernels(monkeypatch):
    triton = pytest.importorskip("triton")

    def fail(driver):
        raise RuntimeError("Failed to find C compiler.")

    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: (8, 0))
    monkeypatch.setattr(type(triton.runtime.driver), "active", property(fail))
    with pytest.warns(UserWarning, match="runs on the CPU.*C compiler"):
        assert not backend._runs_triton.__wrapped__(torch.device("cuda"))


def test_kernels_compile_for_real_cards_once_for_all_batches_and_spill_nothing():
    pytest.importorskip("triton")
    targets = [f"{capability}:{tags}" for capability in (80, 90) for tags in (9, 73, 157)]
    command = [sys.executable, Path(__file__).with_name("compile_kernels.py"), *targets]
    output = subprocess.check_output(command, env={**os.environ, "TRITON_INTERPRET": "0"})
    compiled = [json.loads(line) for line in output.splitlines()]
    kernels = ["scan", "scan", "count", "trace_back"]  # One scan sums, and one maximises.
    assert [(each["target"], each["kernel"], each["spilled"]) for each in compiled] == [
        (target, kernel, 0) for target in targets for kernel in kernels
    ]
