import pytest

from spacy_crf_ner.errors import InputError

RASA = """\
version: "3.1"
nlu:
- intent: greet
  examples: |
    - hello [Pat](name)
    - good morning
"""


@pytest.mark.parametrize("options", [{}, {"format": "labelled"}, {"text_only": True}])
@pytest.mark.parametrize(
    ("content", "tool"),
    [
        (RASA, "Rasa"),
        (RASA.partition("nlu:\n")[2], "Rasa"),
        ("## intent:greet\n- hello\n- good morning\n", "Rasa"),
    ],
)
def test_formats_without_a_reader_are_refused_by_name(read, content, tool, options):
    with pytest.raises(InputError, match=f"corpus:1: this is .*{tool}.*not read"):
        read(content, **options)


@pytest.mark.parametrize(
    ("name", "content", "tool"),
    [("domain.yml", "intents:\n- a\n", "Rasa")],
)
def test_a_folder_is_refused_for_them_before_its_other_files(
    read_paths, tmp_path, name, content, tool
):
    (tmp_path / "a.txt").write_text("Pat Jones is in New York.\n")
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=f"{name}:1: this is .*{tool}"):
        read_paths([tmp_path])


def test_classes_and_suffixes_that_only_resemble_brat(read, read_paths, tmp_path):
    assert read("T1\tRoom 12 is cold\nT2\tMy card is lost\n").classes == [["T1"], ["T2"]]
    (tmp_path / "a.ann").write_text("Pat B-PER\nleft O\n")
    assert read_paths([tmp_path]).entities == [("Pat", "PER")]
