import pytest
import spacy
from spacy.tokens import Doc, DocBin
from spacy.training import Corpus

from spacy_crf_ner.corpora import docs
from spacy_crf_ner.corpora.docs import MISALIGNED, to_doc, write_docs
from spacy_crf_ner.corpora.record import Place, Record, Span
from spacy_crf_ner.corpora.summary import Summary
from spacy_crf_ner.errors import InputError
from spacy_crf_ner.pipeline.tokenizers import blank_pipeline

RECORDS = [
    Record(" Pat  Jones\nleft. ", (Span(1, 11, "PER"),)),
    Record("Ask Pat or Bo", (Span(4, 7, "PER"),), unknown=((0, 13),)),
    Record("Ask Bo at noon", (), {"ask": 1.0, "tell": 0.0}, unknown=((4, 7),)),
    Record("Only a class", (), {"tell": 1.0}, unknown=((0, 12),)),
    Record("Visit Googleplex", (Span(6, 12, "ORG"),)),
    Record("PERSON is one of spaCy's symbols", (Span(0, 6, "PERSON"),)),
]


@pytest.fixture(scope="module")
def nlp():
    return blank_pipeline("en")


def test_spacys_own_tokenizer_gives_the_same_entities():
    stock = spacy.blank("en")
    for record in RECORDS:
        doc = to_doc(record, stock)
        assert doc.text == record.text
        assert tuple((ent.start_char, ent.end_char, ent.label_) for ent in doc.ents) == record.spans


def test_unknown_text_has_no_tag(nlp):
    tags = [[token.ent_iob_ for token in to_doc(record, nlp)] for record in RECORDS[1:4]]
    assert tags == [["", "B", "", ""], ["O", "", "O", "O"], ["", "", ""]]


def test_a_span_that_ends_inside_a_token_is_kept_and_reported(nlp):
    summary, place = Summary(), Place("file", 7)
    doc = to_doc(Record("Visit Googleplex now", (Span(6, 12, "ORG"),), place=place), nlp, summary)
    assert [token.text_with_ws for token in doc] == ["Visit ", "Google", "plex ", "now"]
    assert [ent.text for ent in doc.ents] == ["Google"]
    assert (summary.notices[MISALIGNED].places, summary.tokens) == ([place], 3)


@pytest.mark.parametrize("name", ["corpus.spacy", "shards"])
def test_round_trip(read_paths, nlp, tmp_path, monkeypatch, name):
    monkeypatch.setattr(docs, "SHARD_TOKENS", 5)
    write_docs(RECORDS, nlp, tmp_path / name)
    assert len(list(tmp_path.rglob("*.spacy"))) == (4 if name == "shards" else 1)
    assert read_paths([tmp_path / name]).records == RECORDS
    references = [example.reference for example in Corpus(tmp_path / name)(spacy.blank("en"))]
    assert [doc.to_json() for doc in references] == [to_doc(r, nlp).to_json() for r in RECORDS]


def test_partly_annotated_docs_made_elsewhere(read_paths, nlp, tmp_path):
    doc = Doc(nlp.vocab, words=["Pat", "met", "Bo"], ents=["B-PER", "O", None])
    DocBin(docs=[doc]).to_disk(tmp_path / "in.spacy")
    [record] = read_paths([tmp_path / "in.spacy"]).records
    assert [token.ent_iob_ for token in to_doc(record, nlp)] == ["B", "O", ""]


def test_a_truncated_file_is_refused(read_paths, nlp, tmp_path):
    write_docs(RECORDS, nlp, path := tmp_path / "corpus.spacy")
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match=r"not a whole \.spacy file"):
        read_paths([path])


def test_writing_leaves_the_vocabulary_as_it_was(nlp, tmp_path):
    before = len(nlp.vocab.strings)
    write_docs((Record(f"word{number}") for number in range(500)), nlp, tmp_path / "shards")
    assert len(nlp.vocab.strings) == before


@pytest.mark.parametrize("name", ["corpus.spacy", "shards"])
def test_a_failure_keeps_the_earlier_output(read_paths, nlp, tmp_path, name):
    def failing():
        yield RECORDS[0]
        raise InputError("bad line")

    write_docs(RECORDS, nlp, tmp_path / name)
    with pytest.raises(InputError, match="bad line"):
        write_docs(failing(), nlp, tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert read_paths([tmp_path / name]).records == RECORDS


def test_a_folder_of_other_files_is_not_replaced(nlp, tmp_path):
    (tmp_path / "dev.spacy").write_text("mine")
    with pytest.raises(InputError, match="other than shards"):
        write_docs(RECORDS, nlp, tmp_path)
    assert (tmp_path / "dev.spacy").read_text() == "mine"
