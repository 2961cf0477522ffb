"""Every answer of the lattice against enumeration of all paths."""

import math
import weakref
from dataclasses import replace
from itertools import pairwise, product

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.testing import assert_close

from spacy_crf_ner.crf.lattice import Lattice
from spacy_crf_ner.errors import InputError

INPUTS = ("scores", "transitions", "start", "end")


@st.composite
def lattices(draw, dtype=torch.float64):
    """A small lattice, and a target that shares a legal path with it."""
    tags = draw(st.integers(1, 4))
    lengths = draw(st.lists(st.integers(0, 5), max_size=3))
    # From 100 up some sequences need log space; a mixed batch is the hardest case.
    magnitude, move_magnitude = (draw(st.sampled_from([0, 1, 30, 100, 300, 1e4])) for _ in "ab")
    illegal = draw(st.sampled_from([0, 0.3, 0.7]))
    generator = torch.Generator().manual_seed(draw(st.integers(0, 2**32)))
    offsets = torch.tensor([0, *lengths]).cumsum(0)
    tokens = sum(lengths)
    edge_shapes = [draw(st.sampled_from([(tags,), (len(lengths), tags)])) for _ in "ab"]
    shapes = [(tokens, tags), (tags, tags), *edge_shapes]

    def mask(shape):
        return torch.rand(shape, generator=generator) >= illegal

    masks = [mask(shape) for shape in shapes]
    allowed, target = mask(shapes[0]), mask(shapes[0]) & draw(st.booleans())
    path = torch.randint(tags, (tokens,), generator=generator)
    for states in (masks[0], allowed, target):
        states[torch.arange(tokens), path] = True
    for first, stop in pairwise(offsets.tolist()):
        if first < stop:
            masks[1][path[first : stop - 1], path[first + 1 : stop]] = True
            masks[2][..., path[first]] = masks[3][..., path[stop - 1]] = True
    scores, transitions, start, end = (
        (torch.randn(legal.shape, generator=generator, dtype=dtype) * scale)
        .masked_fill(~legal, -math.inf)
        .requires_grad_()
        for legal, scale in zip(masks, [magnitude, move_magnitude, magnitude, 1], strict=True)
    )
    allowed = allowed if draw(st.booleans()) else None
    return Lattice(scores, offsets, transitions, start, end, allowed), target


def on_each_back_end(check):
    """A property test of `check(kernels, lattice, target)`."""

    def test(kernels):
        @settings(max_examples=30 if kernels.interpreted else 100)
        @given(lattices(kernels.dtype))
        def run(case):
            check(kernels, *case)

        run()

    return test


def rounding(lattice):
    """For float32 kernels: a few units in the last place of the largest input."""
    if lattice.is_double:
        return 0.0
    values = torch.cat([getattr(lattice, name).detach().flatten() for name in INPUTS])
    return 1e-6 * max(values.nan_to_num(neginf=0).abs().max().item(), 4)


def enumerate_paths(lattice):
    """For each sequence: its rows, its legal paths [paths, length] and their scores."""
    lattice = replace(lattice, **{name: getattr(lattice, name).double() for name in INPUTS})
    sequences, tags = len(lattice.offsets) - 1, lattice.scores.shape[1]
    start, end = (edge.expand(sequences, tags) for edge in (lattice.start, lattice.end))
    for sequence, (first, stop) in enumerate(pairwise(lattice.offsets.tolist())):
        rows = torch.arange(first, stop)
        paths = torch.tensor(list(product(range(tags), repeat=len(rows))), dtype=torch.int64)
        scores = lattice.scores[rows, paths].sum(1)
        scores = scores + lattice.transitions[paths[:, :-1], paths[:, 1:]].sum(1)
        scores = scores + start[sequence, paths[:, :1]].sum(1) + end[sequence, paths[:, -1:]].sum(1)
        legal = scores > -math.inf
        if lattice.allowed is not None:
            legal &= lattice.allowed[rows, paths].all(1)
        yield rows, paths[legal], scores[legal]


def assert_same_values_and_gradients(lattice, actual, expected):
    assert actual.shape == (len(expected),)
    if not expected:
        actual.sum().backward()
        return
    actual, expected, atol = actual.cpu().double(), torch.stack(expected), 1e-9 + rounding(lattice)
    assert_close(actual, expected, rtol=1e-10, atol=atol)
    inputs = [getattr(lattice, name) for name in INPUTS]
    weights = torch.tensor([1.5, -2.0, 0.25], dtype=torch.float64)[: len(actual)]
    gradients = [torch.autograd.grad(value, inputs, weights) for value in (actual, expected)]
    assert_close(*gradients, rtol=1e-8, atol=atol)


@on_each_back_end
def test_log_partition_and_its_gradient(kernels, lattice, _):
    expected = [scores.logsumexp(0) for _, _, scores in enumerate_paths(lattice)]
    assert_same_values_and_gradients(lattice, kernels.place(lattice).log_partition(), expected)


@on_each_back_end
def test_loss_and_its_gradient(kernels, lattice, target):
    expected = [
        scores.logsumexp(0) - scores[target[rows, paths].all(1)].logsumexp(0)
        for rows, paths, scores in enumerate_paths(lattice)
    ]
    assert_same_values_and_gradients(lattice, kernels.place(lattice).loss(target), expected)


@on_each_back_end
def test_target_that_rules_out_nothing_gives_exact_zeros(kernels, lattice, target):
    loss = kernels.place(lattice).loss(torch.ones_like(target))
    loss.sum().backward()
    assert not loss.any()
    assert not any(getattr(lattice, name).grad.any() for name in INPUTS)


@on_each_back_end
def test_marginals(kernels, lattice, _):
    expected = torch.zeros_like(lattice.scores, dtype=torch.float64)
    for rows, paths, scores in enumerate_paths(lattice):
        expected.index_put_((rows, paths), scores.detach().softmax(0)[:, None], accumulate=True)
    actual = kernels.place(lattice).marginals().cpu().double()
    assert_close(actual, expected, rtol=1e-8, atol=1e-12 + rounding(lattice))


@on_each_back_end
def test_best_path(kernels, lattice, _):
    best = kernels.place(lattice).best_path().cpu()
    for rows, paths, scores in enumerate_paths(lattice):
        [score] = scores[(paths == best[rows]).all(1)]
        assert score >= scores.max() - 1e-9 - rounding(lattice)


@given(lattices(), st.sampled_from([1, 2, 7, 2000]))
def test_best_paths(case, n):
    lattice, _ = case
    best = lattice.best_path()
    ranked = lattice.best_paths(n)
    for found, (rows, paths, scores) in zip(ranked, enumerate_paths(lattice), strict=True):
        score_of = dict(zip(map(tuple, paths.tolist()), scores.tolist(), strict=True))
        reported = {tuple(tags.tolist()): score for tags, score in found}
        assert len(reported) == len(found)
        assert reported == pytest.approx({tags: score_of[tags] for tags in reported})
        assert list(reported.values()) == pytest.approx(sorted(score_of.values())[::-1][:n])
        assert torch.equal(found[0].tags, best[rows])


@given(lattices(), st.randoms(use_true_random=False))
def test_span_probabilities(case, random):
    lattice, _ = case
    tags = lattice.best_path()
    spans, expected = [], []
    for rows, paths, scores in enumerate_paths(lattice):
        if not len(rows) or random.random() < 0.2:
            continue
        tags[random.choice(rows.tolist())] = random.randrange(lattice.scores.shape[1])
        for first in range(len(rows)):
            for stop in range(first + 1, len(rows) + 1):
                matches = (paths == tags[rows])[:, first:stop].all(1)
                spans.append((rows[first], rows[stop - 1] + 1))
                expected.append(scores.softmax(0)[matches].sum().item())
    starts, ends = torch.tensor(spans, dtype=torch.int64).reshape(-1, 2).T
    actual = lattice.span_probabilities(tags, starts, ends)
    assert_close(actual, torch.tensor(expected, dtype=torch.float64), rtol=1e-8, atol=1e-12)


def flat_lattice(**changes):
    """Two sequences of 2 and 3 tokens, in which every path scores 0."""
    zeros = torch.zeros
    lattice = Lattice(zeros(5, 3), torch.tensor([0, 2, 5]), zeros(3, 3), zeros(3), zeros(3))
    return replace(lattice, **changes)


def span_probability(lattice, first=2, stop=4, tag=0):
    tags = torch.full((5,), tag)
    return lattice.span_probabilities(tags, torch.tensor([first]), torch.tensor([stop]))


def test_ties_go_to_the_lowest_tag(kernels):
    assert kernels.place(flat_lattice()).best_path().tolist() == [0] * 5
    no_repeats = torch.zeros(3, 3).fill_diagonal_(-math.inf)
    lattice = kernels.place(flat_lattice(transitions=no_repeats))
    assert lattice.best_path().tolist() == [1, 0, 0, 1, 0]


@pytest.mark.parametrize(
    "ask",
    [
        Lattice.log_partition,
        Lattice.marginals,
        Lattice.best_path,
        lambda lattice: lattice.best_paths(2),
        lambda lattice: lattice.loss(torch.ones(5, 3, dtype=torch.bool)),
        lambda lattice: replace(lattice, allowed=None).loss(lattice.allowed),
        span_probability,
    ],
)
def test_no_legal_path_is_an_error_that_names_the_sequence(kernels, ask):
    only_repeats = torch.eye(3).log()
    allowed = torch.eye(3, dtype=torch.bool)[[0, 0, 1, 1, 2]]
    with pytest.raises(InputError, match=r"Sequence 1 .* no legal path"):
        ask(kernels.place(flat_lattice(transitions=only_repeats, allowed=allowed)))


@pytest.mark.parametrize("value", [math.nan, math.inf])
@pytest.mark.parametrize("row", [2, 3, 4])
def test_broken_score_spoils_only_its_own_sequence(kernels, value, row):
    scores = torch.zeros(5, 3)
    scores[row, 1] = value
    lattice = kernels.place(flat_lattice(scores=scores.requires_grad_()))
    loss = lattice.loss(torch.eye(3, dtype=torch.bool)[[0] * 5])
    loss.sum().backward()
    assert_close(loss.cpu(), torch.tensor([2 * math.log(3), math.nan]), equal_nan=True)
    assert scores.grad.isnan().any(1).tolist() == [False, False, True, True, True]
    assert span_probability(lattice).isnan()
    with pytest.raises(InputError, match=r"Sequence 1 .* NaN"):
        lattice.best_path()


@pytest.mark.parametrize("value", [math.nan, math.inf])
@pytest.mark.parametrize("name", INPUTS[1:])
def test_broken_transition(kernels, name, value):
    lattice = flat_lattice()
    getattr(lattice, name).view(-1)[1] = value
    lattice = kernels.place(lattice)
    assert lattice.log_partition().isnan().all()
    with pytest.raises(InputError, match="NaN"):
        lattice.best_path()
    with pytest.raises(InputError, match="NaN"):
        lattice.best_paths(2)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("scores", torch.zeros(5)),
        ("scores", torch.zeros(5, 0)),
        ("scores", torch.zeros(5, 3, dtype=torch.int64)),
        ("offsets", torch.tensor([0, 2, 5], dtype=torch.int32)),
        ("offsets", torch.tensor([], dtype=torch.int64)),
        ("offsets", torch.tensor([-1, 2, 5])),
        ("offsets", torch.tensor([0, 2, 6])),
        ("offsets", torch.tensor([0, 7, 5])),
        ("transitions", torch.zeros(3, 4)),
        ("start", torch.zeros(4)),
        ("end", torch.zeros(3, 3)),
        ("allowed", torch.ones(4, 3, dtype=torch.bool)),
        ("allowed", torch.ones(5, 3)),
    ],
)
def test_malformed_input_is_refused(name, value):
    with pytest.raises(InputError, match=f"expected {name}"):
        flat_lattice(**{name: value})


@pytest.mark.parametrize(
    "span", [(-1, 1, 0), (1, 3, 0), (3, 3, 0), (4, 6, 0), (5, 6, 0), (0, 1, 3), (0, 1, -1)]
)
def test_malformed_span_is_refused(span):
    with pytest.raises(InputError, match="span 0"):
        span_probability(flat_lattice(), *span)


def test_backward_frees_the_forward_pass_unless_the_graph_is_kept(kernels):
    scores = torch.zeros(5, 3, requires_grad=True)
    log_partition = kernels.place(flat_lattice(scores=scores)).log_partition()
    forward_pass = weakref.ref(log_partition.grad_fn.log_partition)
    log_partition.sum().backward(retain_graph=True)
    log_partition.sum().backward()
    assert_close(scores.grad, torch.full((5, 3), 2 / 3))
    assert forward_pass() is None
    with pytest.raises(RuntimeError, match="second time"):
        log_partition.sum().backward()


def test_second_derivative_is_refused():
    scores = torch.zeros(5, 3, requires_grad=True)
    total = flat_lattice(scores=scores).log_partition().sum()
    with pytest.raises(InputError, match="second derivative"):
        torch.autograd.grad(total, scores, create_graph=True)
