import numpy as np
import pytest
import torch
from thinc.api import SGD, Adam, RAdam

from spacy_crf_ner.encoders.updating import Weights, update


@pytest.mark.parametrize(
    "make",
    [
        lambda: Adam(0.01, L2=0.01, use_averages=False),
        lambda: Adam(0.01, eps=0.1, grad_clip=0, use_averages=False),
        lambda: Adam(0.01, L2=0.1, L2_is_weight_decay=False, use_averages=False),
        lambda: Adam(0.01, use_averages=True),
        lambda: RAdam(0.01, use_averages=False),
        lambda: SGD(0.01, use_averages=False),
    ],
)
def test_dense_weights_move_as_thinc_would_move_them(make):
    generator, ours, thincs = np.random.default_rng(0), make(), make()
    expected = [generator.normal(size=shape).astype("f") for shape in [(5, 3), (7,), (2, 2)]]
    actual = [torch.tensor(each) for each in expected]
    for step in range(12):
        weights = []
        for index in range(2 if step % 3 else 3):  # The last falls behind the others.
            size = (0.0, 0.01, 5.0, 1.0)[(step + index) % 4]
            gradient = size * generator.normal(size=expected[index].shape).astype("f")
            key, scale = (0, str(index)), 1.0 + index % 2
            weights.append(Weights(key, actual[index], torch.tensor(gradient), scale))
            expected[index], _ = thincs(key, expected[index], gradient, lr_scale=scale)
        update(ours, weights, row_epsilon=0.0)
    for own, theirs in zip(actual, expected, strict=True):
        np.testing.assert_allclose(own, theirs, atol=1e-4)
    assert ours.nr_update == thincs.nr_update
