import pytest

from spacy_crf_ner.errors import InputError

NLU = """\
version: "3.1"
nlu:
- intent: book
  examples: |
    - fly from [Rome](city) to [NYC](city:New York) 😀
    - to [Oslo]{"entity": "city", "role": "to"} [soon]
- synonym: New York
  examples: |
    - NYC
- intent: no
  metadata: {tone: flat}
  examples:
  - text: |
      not [Bo](name)
    metadata: {tone: firm}
  - text: no
"""
MARKDOWN = """\
## intent:book
- fly from [Rome](city) to [NYC](city:New York) 😀 <!-- two -->
* to [Oslo]{"entity": "city"} [soon]

## synonym:New York
- NYC

## intent:no
- not [Bo](name)
- no
"""


@pytest.mark.parametrize(
    "content", [NLU, "\ufeff" + NLU.replace("\n", "\r\n"), NLU.partition("nlu:\n")[2], MARKDOWN]
)
def test_intents_and_entities(read, content):
    result = read(content, strict=True)
    assert result.texts == ["fly from Rome to NYC 😀", "to Oslo [soon]", "not Bo", "no"]
    assert result.classes == [["book"], ["book"], ["no"], ["no"]]
    assert result.entities == [("Rome", "city"), ("NYC", "city"), ("Oslo", "city"), ("Bo", "name")]
    assert result.noticed("synonyms") == 1


def test_records_know_their_lines(read):
    assert [record.place.line for record in read(NLU).records] == [5, 6, 13, 16]


def test_one_text_with_several_entities(read):
    content = NLU.replace("[Bo](name)", '[Bo][{"entity": "name"}, {"entity": "pet"}]')
    assert read(content, nested=True).entities[-2:] == [("Bo", "name"), ("Bo", "pet")]


def test_an_example_without_its_dash_is_reported(read):
    assert read(NLU.replace("- to [Oslo]", "to [Oslo]")).repaired("start with '-'") == [6]


def test_a_project_stands_for_its_examples(read_paths, tmp_path):
    (tmp_path / "nlu.yml").write_text(NLU, "utf-8")
    (tmp_path / "stories.yml").write_text("stories:\n- story: a\n  steps:\n  - intent: book\n")
    (tmp_path / "actions.py").write_text("pass\n")
    result = read_paths([tmp_path])
    assert (len(result.records), result.noticed("beside Rasa")) == (4, 2)
    with pytest.raises(InputError, match=r"stories.yml:1: .*no list under 'nlu:'"):
        read_paths([tmp_path / "stories.yml"])


ALIASED = f"nlu:\n- &a\n  intent: x\n  examples: '- {'y ' * 500}'\n" + "- *a\n" * 200


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (NLU.replace('"entity"', "entity"), "6: .*names no entity"),
        (NLU.replace("  metadata: {tone: flat}", "\tmetadata: x"), "11: .*not valid YAML"),
        (NLU.replace("not", "\x07"), "14: "),
        (NLU.replace("- synonym", "- synonim"), "7: this is no intent"),
        (NLU + "nlu:\n- intent: x\n", "18: 'nlu' is given twice"),
        ("nlu:\n- intent: x\n", "2: an intent needs"),
        ("nlu:\n- " + "[" * 5000, "1: .*nests too deeply"),
        (ALIASED, r"\d+: aliases repeat"),
    ],
    ids=lambda value: value[-12:],
)
def test_faults_name_their_line(read, content, message):
    with pytest.raises(InputError, match=f"corpus:{message}"):
        read(content, encoding="utf-8")


def test_a_yaml_tag_runs_nothing(read, tmp_path):
    call = f"extra: !!python/object/apply:os.mkdir ['{tmp_path / 'made'}']\n"
    assert len(read(NLU + call).records) == 4
    assert not (tmp_path / "made").exists()
