import pytest

from spacy_crf_ner.corpora.record import Record, Span
from spacy_crf_ner.pipeline.tokenizers import blank_pipeline
from spacy_crf_ner.training.preparation import cut_into_passages


@pytest.mark.parametrize("unit", ["They met at Go. Ltd today. ", "they met at Go. Ltd and "])
def test_passages_keep_every_character_span_and_unknown_range(unit):
    text = unit * 200
    spans = tuple(Span(at + 12, at + 19, "ORG") for at in range(0, len(text), len(unit)))
    record = Record(text, spans, unknown=((100, 3000),))
    passages = list(cut_into_passages(record, blank_pipeline("en")))
    assert len(passages) >= 3
    assert "".join(passage.text for passage in passages) == text
    assert [p.text[start:end] for p in passages for start, end, _ in p.spans] == ["Go. Ltd"] * 200
    assert (
        "".join(p.text[start:end] for p in passages for start, end in p.unknown) == text[100:3000]
    )
