import numpy as np

from spacy_crf_ner.crf.exponential import LOWEST, exponentiate


def test_matches_numpy_to_rounding():
    values = np.stack([np.linspace(LOWEST, 0, 100_001), -np.logspace(-300, 1, 100_001)])
    expected = np.exp(values)
    exponentiate(values)
    np.testing.assert_allclose(values, expected, rtol=5e-16)


def test_only_minus_infinity_gives_zero():
    values = np.array([[-np.inf, -1e300, -701.0, np.nan, 0.0]] * 9)
    exponentiate(values)
    floor = np.exp(LOWEST)
    np.testing.assert_allclose(values, [[0, floor, floor, np.nan, 1]] * 9, rtol=5e-16)
