import numpy as np
import pytest
import spacy
import torch

from spacy_crf_ner.crf.lattice import Lattice
from spacy_crf_ner.pipeline.ner.head_module import _constraints
from spacy_crf_ner.pipeline.ner.label_numbers import LabelNumbers
from spacy_crf_ner.pipeline.ner.marginals import KEY, Marginals, soft_tags
from spacy_crf_ner.pipeline.ner.targets import soft_loss

OFFSETS = torch.tensor([0, 0, 4, 5, 11, 11])


def lattice(seed, *, scale=1.0, with_moves=True):
    generator = torch.Generator().manual_seed(seed)
    scores = (scale * torch.randn(11, 9, generator=generator)).requires_grad_()
    moves = (with_moves * torch.randn(9, 9, generator=generator)).requires_grad_()
    legal = _constraints(2)
    return Lattice(scores, OFFSETS, moves + legal.transitions, legal.start, legal.end), moves


def gradients(loss, student, moves):
    return torch.cat([each.ravel() for each in torch.autograd.grad(loss, [student.scores, moves])])


def test_a_certain_teacher_gives_the_loss_of_its_path():
    path = torch.nn.functional.one_hot(lattice(0, scale=5)[0].best_path(), 9)
    soft, hard = lattice(1), lattice(1)
    losses = soft_loss(soft[0], path.float()), hard[0].loss(path.bool()).sum()
    assert losses[0].item() == pytest.approx(losses[1].item(), rel=1e-5)
    torch.testing.assert_close(gradients(losses[0], *soft), gradients(losses[1], *hard))


def test_a_student_that_equals_its_teacher_has_nothing_to_learn():
    student, moves = lattice(2, with_moves=False)
    assert gradients(soft_loss(student, student.marginals()), student, moves).abs().max() < 1e-5


def test_labels_are_matched_by_name_and_others_become_outside():
    doc = spacy.blank("en")("a")
    values = np.array([[0.125, 0, 0, 0, 0.25, 0, 0, 0, 0.625]])
    doc.user_data[KEY] = Marginals.pack(("MISC", "PER"), values)
    assert soft_tags(doc, 1, LabelNumbers(("PER", "LOC"))).tolist() == [
        [0.375, 0, 0, 0, 0.625, 0, 0, 0, 0]
    ]
    assert soft_tags(doc, 2, {"PER": 0}) is None
