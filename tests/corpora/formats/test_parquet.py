import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from spacy_crf_ner.corpora import source
from spacy_crf_ner.errors import InputError

TOKENS = ["Ask", "Pat", "Jones"]
PAT = [("Pat Jones", "PER")]


def named(*names):
    return {"_type": "ClassLabel", "names": names}


TAGS = named("O", "B-PER", "I-PER")


@pytest.fixture
def read_table(tmp_path, read_paths):
    def read(rows, features=None, **options):
        metadata = {"huggingface": json.dumps({"info": {"features": features}})}
        table = pa.Table.from_pylist(rows).replace_schema_metadata(metadata if features else None)
        pq.write_table(table, tmp_path / "corpus")
        return read_paths([tmp_path / "corpus"], **options)

    return read


@pytest.mark.parametrize(
    "feature", [{"_type": "Sequence", "feature": TAGS}, {"_type": "List", "feature": TAGS}, [TAGS]]
)
def test_tags_are_named_by_the_metadata(read_table, feature):
    row = {"id": "0", "tokens": TOKENS, "chunk_tags": [0, 1, 1], "ner_tags": [0, 1, 2]}
    features = {"chunk_tags": [named("B-VP", "B-NP")], "ner_tags": feature}
    result = read_table([row, {**row, "tokens": [], "ner_tags": []}], features)
    assert (result.entities, result.summary.findings["format"]) == (PAT, ["parquet"])


def test_names_can_be_given(read_table):
    rows, names = [{"tokens": TOKENS, "tags": [0, 1, 2]}], ["O", "B-X", "I-X"]
    assert read_table(rows, {"tags": [TAGS]}, tag_names=names).entities == [("Pat Jones", "X")]
    with pytest.raises(InputError, match=r"corpus:1: .*--tag-names"):
        read_table(rows)


def test_classes_are_named_and_hidden_ones_left_out(read_table):
    rows = [{"text": "hi", "label": 1}, {"text": "hm", "label": -1}]
    result = read_table(rows, {"label": named("bye", "greet")})
    assert (result.classes, result.repaired("without a class")) == ([["greet"]], [2])


@pytest.mark.parametrize(
    ("spans", "none"),
    [
        ([{"start": 4, "end": 13, "label": 0}], []),
        ({"start": [4], "end": [13], "label": [0]}, {"start": [], "end": [], "label": []}),
        ('[{"start": 4, "end": 13, "label": "PER"}]', "[]"),
        ("[{'start': 4, 'end': 13, 'label': 'PER'}]", "[]"),
    ],
)
def test_spans(read_table, spans, none):
    rows = [{"text": "Hello", "spans": none}, {"text": "Ask Pat Jones", "spans": spans}]
    result = read_table(rows, {"spans": {"_type": "Sequence", "feature": {"label": named("PER")}}})
    assert (result.entities, result.classes) == (PAT, [[], []])


def test_a_number_without_a_name_gives_its_row(read_table):
    rows = [{"tokens": ["a"], "tags": [tag]} for tag in (0, 3)]
    with pytest.raises(InputError, match=r"corpus:2: .*no name for the number 3"):
        read_table(rows, {"tags": [TAGS]})


def test_a_repository_stands_for_its_tables(read_paths, tmp_path):
    pq.write_table(pa.table({"text": ["hi"], "label": ["greet"]}), tmp_path / "train-0.parquet")
    (tmp_path / "dataset_infos.json").write_text("{}")
    result = read_paths([tmp_path])
    assert (result.classes, result.noticed("beside Parquet")) == ([["greet"]], 1)


def test_a_file_that_is_not_parquet(read, read_paths, tmp_path):
    (tmp_path / "a.parquet").write_text("version 1\n")
    with pytest.raises(InputError, match=r"a.parquet:1: this cannot be read as Parquet"):
        read_paths([tmp_path])
    assert read("PAR1 B-GENE\nbinds O\n").entities == [("PAR1", "GENE")]


def test_a_table_that_expands_without_end_is_refused(read_table, monkeypatch):
    monkeypatch.setattr(source, "_ALWAYS_EXPANDED", 1000)
    with pytest.raises(InputError, match="expands more than 200 times"):
        read_table([{"text": "a" * 10_000, "label": "x"}] * 200)
