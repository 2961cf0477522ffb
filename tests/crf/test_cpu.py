"""What is particular to the CPU kernels: when they load, and when they fall back to log space."""

import math
import subprocess
import sys

import pytest
import torch
from torch.testing import assert_close

from spacy_crf_ner.crf import log_space
from spacy_crf_ner.crf.lattice import Lattice


def one_sequence(scores, transitions):
    edge = torch.zeros(len(transitions))
    return Lattice(scores, torch.tensor([0, len(scores)]), transitions, edge, edge)


def test_numba_loads_on_first_use_and_prediction_compiles_nothing_else():
    program = """
import sys, torch
from spacy_crf_ner.crf.lattice import Lattice
assert "triton" not in sys.modules
import spacy_crf_ner.crf.module
assert "numba" not in sys.modules
for dtype in torch.float16, torch.bfloat16, torch.float32, torch.float64:
    moves = torch.zeros(3, 3, dtype=dtype).T
    lattice = Lattice(moves, torch.tensor([0, 3]), moves, moves[0], moves[:1])
    lattice.span_probabilities(lattice.best_path(), torch.tensor([0]), torch.tensor([2]))
from spacy_crf_ner.crf import log_space, scaled, targets, viterbi
for kernel in viterbi.decode, scaled.forward, scaled.backward:
    assert len(kernel.signatures) == 1
for kernel in log_space.forward, scaled.count_moves, targets.classify:
    assert not kernel.signatures
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_confident_scores_and_illegal_moves_stay_on_the_fast_path(monkeypatch):
    monkeypatch.delattr(log_space, "forward")
    generator = torch.Generator().manual_seed(0)
    scores = torch.randn(5000, 20, generator=generator) * 20
    transitions = torch.randn(20, 20, generator=generator).fill_diagonal_(-math.inf)
    assert one_sequence(scores, transitions).log_partition().isfinite()


@pytest.mark.parametrize("steps", [5, 50, 57, 58, 70, 74, 75, 200])
def test_path_that_sinks_slowly_and_then_wins_is_not_lost(steps):
    scores = torch.tensor([[0.0, -10.0]] * steps + [[-11.0, 0.0]] * steps, dtype=torch.float64)
    only_repeats = torch.eye(2).log()
    expected = torch.tensor([-11.0 * steps, -10.0 * steps], dtype=torch.float64).softmax(0)
    marginals = one_sequence(scores, only_repeats).marginals()
    assert_close(marginals, expected.expand_as(scores), rtol=1e-9, atol=0)
