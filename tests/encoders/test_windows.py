import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_crf_ner.encoders.windows import WindowCutter, WindowPlan, batch_by_length, cut_windows
from spacy_crf_ner.encoders.words import Words
from spacy_crf_ner.errors import InputError

plans = st.builds(WindowPlan, st.integers(0, 5), st.integers(1, 5), st.integers(1, 5))


def numbered(first, stop, starts):
    texts = [str(number) for number in range(first, stop)]
    own = sorted(start - first for start in starts if first <= start < stop)
    return Words(texts, [True] * len(texts), list(range(len(texts))), own)


@given(plans, st.integers(0, 40), st.sets(st.integers(1, 39), max_size=4))
def test_cores_hold_each_word_once_and_windows_stay_in_their_sentence(plan, length, starts):
    words = numbered(0, length, starts)
    windows = cut_windows(words, plan)
    assert [text for w in windows for text in w.texts[w.core_start : w.core_end]] == words.texts
    for window in windows:
        assert len(window.texts) <= plan.left + plan.core + plan.right
        assert starts.isdisjoint(map(int, window.texts[1:]))


@given(plans, st.integers(0, 40), st.sets(st.integers(1, 39), max_size=4))
def test_word_by_word_gives_the_same_windows(plan, length, starts):
    cutter = WindowCutter(plan)
    windows = [
        window
        for at in range(length)
        for window in cutter.cut(numbered(at, at + 1, starts), ends_sentence=False)
    ]
    windows += cutter.cut(Words(), ends_sentence=True)
    assert windows == cut_windows(numbered(0, length, starts), plan)


@given(st.lists(st.integers(1, 30)), st.integers(1, 60))
def test_batches_keep_to_the_budget(lengths, budget):
    batches = list(batch_by_length(lengths, budget))
    assert sorted(index for batch in batches for index in batch) == list(range(len(lengths)))
    for batch in batches:
        assert len(batch) == 1 or len(batch) * max(lengths[index] for index in batch) <= budget


@pytest.mark.parametrize("lookahead", [-1, 0, 1, 257])
def test_lookahead_out_of_range(lookahead):
    with pytest.raises(InputError, match="from 2 to 256"):
        WindowPlan.for_lookahead(lookahead)


def test_the_longest_wait_is_as_documented():
    for lookahead in range(2, 257):
        plan = WindowPlan.for_lookahead(lookahead)
        assert plan.right >= 1
        assert 2 * plan.core + plan.right - 1 == lookahead + lookahead // 2 - 1
