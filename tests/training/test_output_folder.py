import pytest
import spacy

from spacy_crf_ner.errors import InputError
from spacy_crf_ner.training.output_folder import save_pipeline


def test_an_untouched_output_is_replaced(tmp_path):
    save_pipeline(spacy.blank("xx"), tmp_path / "out")
    save_pipeline(spacy.blank("xx", meta={"name": "second"}), tmp_path / "out")
    assert spacy.load(tmp_path / "out").meta["name"] == "second"
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


@pytest.mark.parametrize("name", ["notes.txt", "vocab/notes.txt", "config.cfg"])
def test_added_and_changed_files_are_kept(tmp_path, name):
    save_pipeline(spacy.blank("xx"), tmp_path / "out")
    (tmp_path / "out" / name).write_text("mine")
    with pytest.raises(InputError, match="would delete"):
        save_pipeline(spacy.blank("xx"), tmp_path / "out")
    assert (tmp_path / "out" / name).read_text() == "mine"
