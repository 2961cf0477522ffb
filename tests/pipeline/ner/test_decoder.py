import weakref
from collections import namedtuple
from itertools import pairwise, product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from spacy_crf_ner.crf.lattice import Lattice
from spacy_crf_ner.errors import InputError
from spacy_crf_ner.pipeline.ner import decoder
from spacy_crf_ner.pipeline.ner.alternatives import Readings
from spacy_crf_ner.pipeline.ner.decoder import LONGEST_ENTITY, Decoder
from spacy_crf_ner.pipeline.ner.head import CrfHead
from spacy_crf_ner.pipeline.ner.scores import Scores, lay_out_scores
from spacy_crf_ner.tags import BEGIN, INSIDE, closed_entities, tag_id
from spacy_crf_ner.text.windows import CORE_START, WindowPlan, cut_windows
from spacy_crf_ner.text.words import SPACED, STARTS_SENTENCE, Words

seeds = st.integers(0, 10_000)


def problem(seed, length, *, starts=(), scale=2.0):
    head = CrfHead(learn_transitions=True, lr_scale=1.0, layers=1)
    head.module.rebuild({"width": 1, "n_labels": 1})
    generator = np.random.default_rng(seed)
    head.module.transitions.data = torch.from_numpy(generator.normal(size=(5, 5)).astype("float32"))
    words = Words.of(
        ["w"] * length, [SPACED | STARTS_SENTENCE * (at in starts) for at in range(length)]
    )
    return words, generator.normal(0, scale, (length, 5)).astype("float32"), head.move_arrays()[0]


Decoded = namedtuple("Decoded", ["start", "end", "label", "confidence"])


def listed(found):
    return [
        Decoded(*span, value)
        for span, value in zip(found.spans.tolist(), found.confidences, strict=True)
    ]


def laid_out(words, scores, moves, plan):
    windows = cut_windows(words, plan)
    return lay_out_scores(windows, scores[windows.rows(CORE_START)]), moves


def run(words, scores, moves, plan, temperature=1.0):
    return listed(Decoder().advance(*laid_out(words, scores, moves, plan), temperature))


def enumerate_readings(scores, moves, temperature=1.0):
    """(probability, entities) of every legal path, best first."""
    paths = np.array(list(product(range(5), repeat=len(scores))))
    transitions, start, end = moves
    totals = start[paths[:, 0]] + end[paths[:, -1]] + scores[range(len(scores)), paths].sum(1)
    weights = np.exp((totals + transitions[paths[:, :-1], paths[:, 1:]].sum(1)) / temperature)
    legal = np.argsort(-weights)[: np.count_nonzero(weights)]
    return [(weights[i] / weights.sum(), closed_entities(paths[i].tolist(), 0)[0]) for i in legal]


@given(seeds, st.sampled_from([1.0, 2.5]))
def test_path_and_confidence_equal_enumeration(seed, temperature):
    words, scores, moves = problem(seed, 6)
    readings = enumerate_readings(scores, moves, temperature)
    found = run(words, scores, moves, WindowPlan(), temperature)
    assert [entity[:3] for entity in found] == readings[0][1]
    for entity in found:
        expected = sum(value for value, spans in readings if entity[:3] in spans)
        assert entity.confidence == pytest.approx(expected, abs=1e-5)


@given(seeds)
def test_alternatives_equal_enumeration_over_sentences(seed):
    words, scores, moves = problem(seed, 6, starts=[2])
    pairs = product(enumerate_readings(scores[:2], moves), enumerate_readings(scores[2:], moves))
    joint = [(p * q, a + [(s + 2, e + 2, label) for s, e, label in b]) for (p, a), (q, b) in pairs]
    readings = Readings(*laid_out(words, scores, moves, WindowPlan()), 1.0).best(7)
    actual = [
        (pytest.approx(value, abs=1e-5), [e[:3] for e in listed(found)])
        for found, value in readings
    ]
    assert sorted(joint, reverse=True)[:7] == actual


@given(seeds, st.sampled_from([1.0, 10_000.0]), st.integers(2, 9))
def test_fixed_lag_gives_whole_entities_with_probabilities(seed, scale, lookahead):
    words, scores, moves = problem(seed, 60, starts=[25], scale=scale)
    scores[:, 0] -= 5 * scale
    scores[seed % 60, 1:] = -np.inf
    found = run(words, scores, moves, WindowPlan.for_lookahead(lookahead))
    assert found
    assert all(first.end <= second.start for first, second in pairwise(found))
    for start, end, _, confidence in found:
        assert 0 <= confidence <= 1
        assert not start < 25 < end
        assert not start <= seed % 60 < end


@given(seeds)
def test_fixed_lag_confidence_is_exact_at_the_last_horizon(seed):
    words, scores, moves = problem(seed, 6)
    readings = enumerate_readings(scores, moves)
    for entity in run(words, scores, moves, WindowPlan.for_lookahead(2)):
        if entity.end > 4:
            expected = sum(value for value, spans in readings if entity[:3] in spans)
            assert entity.confidence == pytest.approx(expected, abs=1e-5)


def test_an_endless_entity_is_cut():
    words, scores, moves = problem(0, 1000, scale=0.0)
    scores[:, tag_id(0, INSIDE)] = 20
    scores[:, tag_id(0, BEGIN)] = 10
    found = run(words, scores, moves, WindowPlan.for_lookahead(8))
    assert sum(entity.end - entity.start for entity in found) == 1000
    assert max(entity.end - entity.start for entity in found) <= LONGEST_ENTITY + 8


def sentences(seed, labels, scale, lengths=(7, 1, 30)):
    """Whole numbers as scores, so that many paths tie."""
    head = CrfHead(learn_transitions=True, lr_scale=1.0, layers=1)
    head.module.rebuild({"width": 1, "n_labels": labels})
    generator, tags = np.random.default_rng(seed), 1 + 4 * labels
    transitions = generator.normal(size=(tags, tags)).round()
    head.module.transitions.data = torch.from_numpy(transitions).float()
    rows = generator.normal(0, scale, (sum(lengths), tags)).round().astype("float32")
    windows = np.array([(length, 0, 0) for length in lengths])
    return Scores(rows, rows[:0], windows), tuple(map(np.copy, head.move_arrays()[0]))


@given(seeds, st.sampled_from([0, 3, 4, 8, 39]), st.sampled_from([0, 1, 5, 300]))
def test_many_labels_and_ties_give_what_the_lattice_gives(seed, labels, scale):
    scores, moves = sentences(seed, labels, scale, [7, 1, 30] * (1 + 7 * (seed % 2)))
    found = Decoder().advance(scores, moves, 2.0)
    rows, *parts = (torch.from_numpy(each).double() / 2 for each in (scores.cores, *moves))
    lattice = Lattice(rows, torch.tensor(scores.sentence_edges()), *parts)
    path = lattice.best_path()
    assert list(map(tuple, found.spans.tolist())) == closed_entities(path.tolist(), 0)[0]
    expected = lattice.span_probabilities(path, *torch.from_numpy(found.spans[:, :2].T))
    np.testing.assert_allclose(found.confidences, expected.numpy(), rtol=1e-9)


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("where", ["first word", "last word", "transition"])
def test_a_broken_score_is_an_error(value, where):
    scores, moves = sentences(0, 8, 1)
    if where == "transition":
        moves[0][-1, 1] = value
    else:
        scores.cores[0 if where == "first word" else -1, -3] = value
    with pytest.raises(InputError, match="NaN"):
        Decoder().advance(scores, moves, 1.0)


def test_tables_follow_the_moves_and_the_temperature_and_are_freed():
    scores, moves = sentences(0, 3, 2)
    for others, temperature in (
        (moves, 1.0),
        (moves, 3.0),
        ((moves[0], moves[1] - np.arange(13), moves[2]), 3.0),
    ):
        actual = Decoder().advance(scores, others, temperature)
        expected = Decoder().advance(scores, tuple(map(np.copy, others)), temperature)
        np.testing.assert_equal(actual, expected)
    search = weakref.ref(decoder._searches[id(moves[0])])
    del moves, others
    assert search() is None
