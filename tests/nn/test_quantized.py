import numpy as np
import pytest

from spacy_crf_ner.nn.quantized import as_floats, quantize_table
from spacy_crf_ner.nn.saving import dump_network, load_network


@pytest.mark.parametrize(("bits", "width", "size"), [(4, 64, 32), (4, 63, 63), (8, 64, 64)])
def test_a_table_is_saved_in_its_bits_and_comes_back_whole(bits, width, size):
    table = np.random.default_rng(0).normal(size=(1000, width))
    arrays = quantize_table({"table": table, "other": np.ones((2, 2), np.int8)}, "table", bits=bits)
    saved = dump_network({}, arrays)
    assert len(saved) // 1000 == size + 4
    np.testing.assert_equal(load_network(saved)[1], arrays)


def test_rows_that_training_left_alone_go_back_to_four_bits():
    generator = np.random.default_rng(0)
    table = as_floats(quantize_table({"table": generator.normal(size=(1000, 64))}, "table", bits=4))
    table["table"][::4] += generator.normal(size=(250, 64)) / 10
    arrays = quantize_table(table, "table")
    saved = dump_network({}, arrays)
    assert len(saved) // 1000 == (750 * 32 + 250 * 64) // 1000 + 4 + 1
    np.testing.assert_equal(load_network(saved)[1], arrays)
    np.testing.assert_allclose(as_floats(arrays)["table"], table["table"], atol=0.02)
