import pytest

from spacy_crf_ner.corpora.names import read_names
from spacy_crf_ner.errors import InputError


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("names.txt", "O\r\nB-X \r\n\r\n"),
        ("names.json", '["O", "B-X"]'),
        ("names.json", '{"B-X": 1, "O": 0}'),
        ("names.json", '{"1": "B-X", "0": "O"}'),
    ],
)
def test_forms(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert read_names(tmp_path / name) == ["O", "B-X"]


def test_a_gap_in_the_numbers_is_refused(tmp_path):
    (tmp_path / "names.json").write_text('{"O": 0, "B-X": 2}')
    with pytest.raises(InputError, match="numbers from 0"):
        read_names(tmp_path / "names.json")
