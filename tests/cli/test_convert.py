import pytest
import spacy
from spacy.cli import app as spacy_app
from spacy.tokens import DocBin
from spacy.training import Corpus
from typer.testing import CliRunner

import spacy_crf_ner.cli.app  # noqa: F401 (registers the commands)


@pytest.fixture
def convert(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sentences = (f"Pat B-PER\nsaw O\n{number} O\nRome B-LOC\n\n" for number in range(19))
    (tmp_path / "in.txt").write_text("".join(sentences) + "Oslo I-LOC\n")
    return lambda line: CliRunner().invoke(spacy_app, f"crf convert --lang en {line}")


def load(path):
    return [example.reference for example in Corpus(path)(spacy.blank("en"))]


def test_summary(convert):
    result = convert("in.txt --output out/all.spacy")
    assert result.exit_code == 0
    assert result.output.splitlines() == [
        "Format     columns",
        "Encoding   ascii",
        "Columns    separated by spaces, token=1,tag=2",
        "Scheme     BIO",
        "Documents  20 (0 without any span)",
        "Tokens     77",
        "Entities   39 (LOC 20, PER 19)",
        "Repair     BIO entity without its opening tag, kept: 1 (first at in.txt:96)",
        "Written    out/all.spacy",
    ]
    assert sum(len(doc.ents) for doc in load("out/all.spacy")) == 39


def test_split(convert):
    assert convert("in.txt -o out --split train=0.7,dev=0.1,test=0.2").exit_code == 0
    assert [len(load(f"out/{name}.spacy")) for name in ("train", "dev", "test")] == [14, 2, 4]


def test_reading_options(convert):
    assert convert("in.txt -o out --labels PER=NAME --partial --columns tag=2").exit_code == 0
    assert [(t.ent_iob_, t.ent_type_) for t in load("out")[0]] == [("B", "NAME"), *[("", "")] * 3]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("missing.txt -o out", "no such file"),
        ("in.txt -o out --strict", "in.txt:96"),
        ("in.txt -o out --format xml", "Unknown --format"),
        ("in.txt -o out --labels PER=", "Cannot read --labels"),
        ("in.txt -o out --columns word=1", "Unknown role"),
        ("in.txt -o out --tag-names tags.txt", "no such file of names"),
        ("in.txt -o out --split ../a=0.5,b=0.5", "Cannot read --split"),
        ("in.txt -o out --split a=0.5,b=0.6", "add up to 1"),
        ("in.txt -o out.spacy --split a=0.5,b=0.5", "names a folder"),
        ("in.txt -o in.txt", "part of the input"),
        ("in.txt -o .", "part of the input"),
    ],
)
def test_mistakes_get_one_message_and_write_nothing(convert, tmp_path, line, message):
    result = convert(line)
    assert (result.exit_code, len(result.output.splitlines())) == (1, 1)
    assert message in result.output
    assert [path.name for path in tmp_path.iterdir()] == ["in.txt"]


def test_a_folder_keeps_the_splits_that_it_names(run_command, tmp_path):
    (tmp_path / "in").mkdir()
    for name, count in (("my2train.txt", 18), ("valid.txt", 7), ("notes.md", 1)):
        (tmp_path / "in" / name).write_text(
            "\n".join(f"{name}{n} B-X\nx O\n" for n in range(count))
        )
    arguments = ["-l", "en", "-o", tmp_path / "out", "--split", "train=.8,dev=.1,test=.1"]
    output = run_command("convert", tmp_path / "in", *arguments, "--keep-splits").stdout
    assert all(part in output for part in ("train.spacy (16)", "dev.spacy (7)", "test.spacy (2)"))
    assert "not named after a part, not read: 1" in output


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        ("-o out/dev.spacy", "dev.spacy"),
        ("-o out --split train=0.5,dev=0.5", "dev.spacy"),
        ("-o out", "shard-00000.spacy"),
    ],
)
def test_only_an_earlier_conversion_is_replaced(convert, tmp_path, arguments, name):
    assert [convert(f"in.txt {arguments}").exit_code for _ in range(2)] == [0, 0]
    path = tmp_path / "out" / name
    corrected = DocBin(attrs=["ENT_IOB", "ENT_TYPE"], docs=load(path))
    for mine in (corrected.to_bytes(), DocBin().to_bytes(), b"notes"):
        path.write_bytes(mine)
        result = convert(f"in.txt {arguments}")
        assert (result.exit_code, "would replace" in result.stderr) == (1, True)
        assert path.read_bytes() == mine


def test_nested_spans_with_inclusive_ends(convert, tmp_path):
    spans = '[[0, 2, "ORG"], [2, 2, "LOC"]]'
    (tmp_path / "in.json").write_text(f'{{"text": "Bank of China shut", "ner": {spans}}}')
    result = convert("in.json -o out.spacy --nested --offsets tokens --ends inclusive")
    assert "Offsets    tokens, with inclusive ends" in result.output
    [doc] = load("out.spacy")
    assert [span.text for span in doc.spans["sc"]] == ["Bank of China", "China"]
    assert [span.text for span in doc.ents] == ["Bank of China"]
