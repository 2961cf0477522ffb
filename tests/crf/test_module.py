"""`CRF` against pytorch-crf, at sizes that enumeration cannot reach."""

import math
import re
from itertools import product

import pytest
import torch
import torchcrf
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.testing import assert_close

from spacy_crf_ner.crf.module import CRF
from spacy_crf_ner.errors import InputError


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def reference_for(crf):
    """pytorch-crf with the same weights, and a score too low to matter for each illegal move."""
    reference = torchcrf.CRF(crf.num_tags, crf.batch_first).to(crf.transitions.dtype)
    reference.load_state_dict(crf.state_dict())
    masks = crf.legal_start, crf.legal_end, crf.legal_transitions
    for weights, legal in zip(reference.parameters(), masks, strict=True):
        if legal is not None:
            weights.data[~legal] = -1e9
    return reference


def biluo_crf(labels):
    tags = ["O", *(f"{prefix}{label}" for label in range(labels) for prefix in "BILU")]
    opens = torch.tensor([tag[0] in "OBU" for tag in tags])
    closes = torch.tensor([tag[0] in "OLU" for tag in tags])
    same_label = torch.tensor([[one[1:] == other[1:] for other in tags] for one in tags])
    moves = torch.where(closes[:, None], opens, ~opens & same_label)
    return CRF(len(tags), True, legal_start=opens, legal_transitions=moves, legal_end=closes)


def likelihood_and_gradients(crf, emissions, *arguments):
    emissions = emissions.clone().requires_grad_()
    value = crf(emissions, *arguments)
    weights = torch.linspace(-1, 2, value.numel(), dtype=value.dtype).to(value).view_as(value)
    inputs = [emissions, *crf.parameters()]
    return value, *torch.autograd.grad(value, inputs, weights, materialize_grads=True)


@settings(max_examples=60)
@given(
    num_tags=st.sampled_from([1, 2, 9, 16, 17, 33]),
    lengths=st.lists(st.integers(1, 45), min_size=1, max_size=4),
    batch_first=st.booleans(),
    masked=st.booleans(),
    reduction=st.sampled_from(["none", "sum", "mean", "token_mean"]),
    magnitude=st.sampled_from([1, 10, 1000]),
)
def test_matches_pytorch_crf(num_tags, lengths, batch_first, masked, reduction, magnitude):
    torch.manual_seed(sum(lengths))
    crf = CRF(num_tags, batch_first).double()
    reference = reference_for(crf)
    mask = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
    batch = torch.randn(*mask.shape, num_tags).double(), torch.randint(num_tags, mask.shape), mask
    emissions, tags, mask = batch if batch_first else (part.transpose(0, 1) for part in batch)
    emissions = emissions * magnitude
    full_mask = mask if masked else torch.ones_like(mask)
    mask = mask if masked else None
    assert_close(
        likelihood_and_gradients(crf, emissions, tags, mask, reduction),
        likelihood_and_gradients(reference, emissions, tags, full_mask, reduction),
    )
    assert crf.decode(emissions, mask) == reference.decode(emissions, full_mask)


@pytest.mark.parametrize(("labels", "magnitude"), [*product([3, 39], [1, 100, 10_000])])
def test_constraints_leave_only_legal_paths_and_a_finite_loss(labels, magnitude):
    crf = biluo_crf(labels).double()
    emissions = torch.randn(3, 25, crf.num_tags).double() * magnitude
    mask = torch.ones(3, 25, dtype=torch.bool)
    paths = torch.tensor(crf.decode(emissions))
    assert crf.legal_start[paths[:, 0]].all()
    assert crf.legal_transitions[paths[:, :-1], paths[:, 1:]].all()
    assert crf.legal_end[paths[:, -1]].all()
    assert paths.tolist() == reference_for(crf).decode(emissions, mask)

    tags = paths.roll(1, 0)
    actual = likelihood_and_gradients(crf, emissions, tags, mask, "none")
    assert all(value.isfinite().all() for value in actual)
    assert_close(
        actual, likelihood_and_gradients(reference_for(crf), emissions, tags, mask, "none")
    )


def test_gold_tags_that_break_the_constraints_are_refused():
    with pytest.raises(InputError, match=r"Sequence 1 .* no legal path"):
        biluo_crf(1)(torch.zeros(2, 2, 5), torch.tensor([[1, 3], [1, 0]]))


def test_state_dict_is_pytorch_crfs():
    crf, reference = biluo_crf(1), torchcrf.CRF(5)
    assert isinstance(crf, torchcrf.CRF)
    crf.load_state_dict(reference.state_dict())
    assert_close(crf.state_dict(), reference.state_dict())


@pytest.mark.parametrize("batch_first", [True, False])
@pytest.mark.parametrize("mask_dtype", [torch.bool, torch.uint8, torch.int64, torch.float32])
def test_mask_with_holes_gives_the_compacted_sequence(batch_first, mask_dtype):
    crf = CRF(4, batch_first)
    reference = reference_for(crf)
    reference.batch_first = True
    mask = torch.tensor([[1, 0, 0, 1, 1], [0, 1, 1, 0, 1], [0] * 5, [0, 0, 0, 1, 0]]).bool()
    emissions = torch.randn(4, 5, 4).masked_fill(~mask[..., None], math.nan).requires_grad_()
    tags = torch.randint(4, (4, 5)).masked_fill(~mask, -100)

    expected, paths = torch.zeros(4), [[], [], [], []]
    for sequence in (0, 1, 3):
        on = mask[sequence]
        compacted = emissions[sequence, on][None]
        expected[sequence] = reference(compacted, tags[sequence, on][None], on[on][None])
        [paths[sequence]] = reference.decode(compacted, on[on][None])

    batch = emissions, tags, mask.to(mask_dtype)
    batch = batch if batch_first else [part.transpose(0, 1) for part in batch]
    actual = crf(*batch, reduction="none")
    assert_close(actual, expected)
    assert_close(*(torch.autograd.grad(value.sum(), emissions) for value in (actual, expected)))
    assert crf.decode(batch[0], batch[2]) == paths


@pytest.mark.parametrize("reduction", ["sum", "mean", "token_mean"])
@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (2, 3)])
def test_nothing_unmasked_gives_zero(kernels, reduction, shape):
    emissions = torch.randn(*shape, 4, device=kernels.device)
    crf, off = CRF(4).to(kernels.device), emissions.new_zeros(shape, dtype=torch.int64)
    results = likelihood_and_gradients(crf, emissions, off, off, reduction)
    assert not any(value.any() for value in results)
    assert crf.decode(emissions, off) == [[]] * shape[1]


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("half_weights", [True, False])
def test_half_precision_over_4096_steps(dtype, half_weights):
    crf = CRF(9).to(dtype)
    emissions, tags = (torch.randn(4096, 2, 9) * 20).to(dtype), torch.randint(9, (4096, 2))
    crf = crf if half_weights else crf.float()
    actual, paths = likelihood_and_gradients(crf, emissions, tags), crf.decode(emissions)
    expected = likelihood_and_gradients(crf.float(), emissions.float(), tags)
    assert expected[0] < -torch.finfo(torch.float16).max
    assert_close(actual[0], expected[0])
    assert_close(actual[1:], expected[1:], check_dtype=False, rtol=1e-2, atol=1e-4)
    assert paths == crf.decode(emissions.float())


@pytest.mark.parametrize("batch_first", [True, False])
def test_marginals_are_the_gradient_of_pytorch_crfs_normaliser(batch_first):
    crf = CRF(20, batch_first)
    emissions = torch.randn(6, 6, 20, requires_grad=True)
    mask = torch.ones(6, 6, dtype=torch.bool).triu().flip(1)
    by_step = (part.transpose(0, 1) if batch_first else part for part in (emissions, mask))
    reference_for(crf)._compute_normalizer(*by_step).sum().backward()
    assert_close(crf.marginals(emissions, mask), emissions.grad)


def test_topk_gives_every_legal_path_with_its_likelihood():
    crf, emissions = biluo_crf(1), torch.randn(1, 3, 5) + 1e5
    mask = torch.tensor([[True, False, True]])
    [ranked] = crf.topk(emissions, 10, mask)
    assert sorted(tags for tags, _ in ranked) == [[0, 0], [0, 4], [1, 3], [4, 0], [4, 4]]
    assert [ranked[0][0]] == crf.decode(emissions, mask)
    assert sum(math.exp(value) for _, value in ranked) == pytest.approx(1)
    for tags, value in ranked:
        assert value == pytest.approx(crf(emissions[:, ::2], torch.tensor([tags])).item())
    assert crf.topk(emissions, 2, mask) == [ranked[:2]]
    with pytest.raises(InputError, match="at least 1"):
        crf.topk(emissions, 0)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda crf: crf(0),
        lambda crf: crf(3).decode(torch.zeros(2, 3)),
        lambda crf: crf(3).decode(torch.zeros(2, 2, 4)),
        lambda crf: crf(3).decode(torch.zeros(2, 2, 3), torch.ones(2, 1)),
        lambda crf: crf(3)(torch.zeros(2, 2, 3), torch.zeros(1, 2)),
        lambda crf: crf(3)(torch.zeros(2, 2, 3), torch.zeros(2, 2), reduction="median"),
    ],
)
def test_errors_are_pytorch_crfs(mistake):
    with pytest.raises(ValueError) as expected:
        mistake(torchcrf.CRF)
    with pytest.raises(ValueError, match=re.escape(str(expected.value))):
        mistake(CRF)


@pytest.mark.parametrize("tag", [-100, -1, 3])
def test_tag_out_of_range_at_an_unmasked_step_is_refused(tag):
    with pytest.raises(InputError, match="tags from 0 to 2"):
        CRF(3)(torch.zeros(2, 1, 3), torch.tensor([[0], [tag]]))


@pytest.mark.parametrize("legal", [torch.ones(3, 3), torch.ones(3, dtype=torch.bool)])
def test_malformed_constraint_is_refused(legal):
    with pytest.raises(InputError, match="legal_transitions"):
        CRF(3, legal_transitions=legal)


def test_torch_compile_does_not_trace_into_the_kernels():
    crf, emissions, tags = CRF(3), torch.randn(4, 2, 3), torch.randint(3, (4, 2))
    graphs = []

    def record(graph, _):
        graphs.append(graph)
        return graph

    @torch.compile(backend=record)
    def step():
        return crf(emissions, tags), crf.decode(emissions)

    assert step() == (crf(emissions, tags), crf.decode(emissions))
    assert not graphs
