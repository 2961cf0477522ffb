import numpy as np
import pytest

from spacy_crf_ner.errors import InputError
from spacy_crf_ner.evaluation.calibration import (
    Verdicts,
    calibration_bins,
    expected_calibration_error,
)
from spacy_crf_ner.evaluation.result import evaluate


def test_error_weighs_each_bin_by_its_size():
    error = expected_calibration_error([0.92, 0.96, 1.0, 0.25], [True, True, False, True])
    assert error == pytest.approx(3 / 4 * (0.96 - 2 / 3) + 1 / 4 * 0.75)


def test_bins_include_their_lower_edge():
    confidences = [step / 10 for step in range(11)]
    assert [each.size for each in calibration_bins(confidences, [True] * 11)] == [1] * 9 + [2]


def test_nothing_and_unequal_lengths():
    assert expected_calibration_error([], []) is None
    with pytest.raises(InputError, match="one verdict for each"):
        expected_calibration_error([0.5], [True, False])


def test_no_threshold_drops_an_entity_without_a_confidence():
    verdicts = Verdicts(np.array([np.nan, 0.5, 0.4]), np.array([True, False, True]), 4)
    assert verdicts.at_threshold(0.5) == pytest.approx((0.5, 1 / 2, 1 / 4, 1 / 3, 2))
    assert verdicts.rated[0].tolist() == [0.5, 0.4]


def test_the_curve_foretells_a_run_with_that_threshold(crf, monkeypatch):
    nlp, records = crf
    verdicts = evaluate(nlp, records).verdicts
    threshold = float(np.mean(verdicts.confidences))
    foretold = verdicts.at_threshold(threshold)
    assert 0 < foretold.kept < len(verdicts.correct)
    monkeypatch.setattr(nlp.get_pipe("crf_ner"), "threshold", threshold)
    assert evaluate(nlp, records).entities.micro[:3] == pytest.approx(foretold[1:4])
