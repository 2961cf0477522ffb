import pytest

from spacy_crf_ner import atomic


@pytest.fixture
def earlier(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "old").touch()
    return tmp_path / "model"


def names(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))


@pytest.mark.parametrize("can_exchange", [True, False])
def test_a_folder_is_replaced_whole(earlier, monkeypatch, can_exchange):
    if not can_exchange:
        monkeypatch.setattr(atomic, "_exchange", lambda first, second: False)
    with atomic.replacing(earlier) as draft:
        draft.mkdir()
        (draft / "new").touch()
    assert names(earlier.parent) == ["model", "model/new"]


def test_an_interruption_leaves_what_was_there(earlier):
    with pytest.raises(KeyboardInterrupt), atomic.replacing(earlier) as draft:
        draft.mkdir()
        raise KeyboardInterrupt
    assert names(earlier.parent) == ["model", "model/old"]
