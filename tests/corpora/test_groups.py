import pytest
from spacy.tokens import DocBin

from spacy_crf_ner.corpora.docs import to_doc, write_docs
from spacy_crf_ner.corpora.record import Record, Span
from spacy_crf_ner.corpora.shards import change_categories, is_shard
from spacy_crf_ner.pipeline.tokenizers import blank_pipeline

SPANS = (Span(4, 22, "FAC"), Span(4, 22, "ORG"), Span(12, 17, "LOC"))
RECORDS = [
    Record("the Bank of Chinatown, Inc", (Span(4, 21, "ORG"), Span(12, 17, "LOC")), nested=True),
    Record("the Bank of China Ltd. shut", SPANS, {"news": 1.0}, nested=True),
    Record("Nothing here", nested=True),
    Record("Only a class", (), {"news": 1.0}, ((0, 12),), nested=True),
]


@pytest.fixture(scope="module")
def nlp():
    return blank_pipeline("en")


def offsets(spans):
    return tuple((span.start_char, span.end_char, span.label_) for span in spans)


@pytest.mark.parametrize("record", RECORDS)
def test_the_group_has_every_span_and_the_entities_the_outermost(nlp, record):
    doc = to_doc(record, nlp)
    assert (offsets(doc.spans["sc"]), offsets(doc.ents)) == (record.spans, record.spans[:1])
    assert [span.text for span in doc.spans["sc"]] == [record.text[a:b] for a, b, _ in record.spans]


def test_a_flat_record_has_no_group(nlp):
    assert not to_doc(Record("Ask Pat", (Span(4, 7, "PER"),)), nlp).spans


@pytest.mark.parametrize("name", ["a.spacy", "shards"])
def test_groups_come_back_from_disk(nlp, read_paths, tmp_path, name):
    for _ in range(2):
        write_docs(RECORDS, nlp, tmp_path / name)
    change_categories(next(tmp_path.rglob("*.spacy")), dict)
    assert read_paths([tmp_path / name], nested=True, strict=True).records == RECORDS
    flat = read_paths([tmp_path / name])
    assert ([len(r.spans) for r in flat.records], flat.noticed("--nested")) == ([1, 1, 0, 0], 3)


def test_a_corpus_made_for_spancat_is_labelled_throughout(nlp, read_paths, tmp_path):
    docs = [nlp("Bank of China shut"), nlp("Nothing")]
    docs[0].spans["sc"] = [docs[0].char_span(8, 13, "LOC"), docs[0].char_span(0, 13, "ORG")]
    docs[0].spans["other"] = [docs[0][:1]]
    docs[1].spans["sc"] = []
    DocBin(docs=docs).to_disk(path := tmp_path / "a.spacy")
    result = read_paths([path], nested=True)
    assert result.entities == [("Bank of China", "ORG"), ("China", "LOC")]
    assert [record.unknown for record in result.records] == [(), ()]
    assert (result.noticed("other than"), is_shard(path)) == (1, False)
