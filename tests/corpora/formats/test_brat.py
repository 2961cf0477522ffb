import gzip

import pytest

from spacy_crf_ner.errors import InputError

TEXT = "Dear Bo,\nthe Bank of\nChina thanks Bo.\n"
MARKS = [("PER", 5, 7), ("LOC", 21, 26), ("PER", 34, 36)]
ENTITIES = [("Bo", "PER"), ("China", "LOC"), ("Bo", "PER")]


def annotate(count=len):
    return "".join(
        f"T{at}\t{label} {count(TEXT[:start])} {count(TEXT[:end])}\t{TEXT[start:end]}\n"
        for at, (label, start, end) in enumerate(MARKS, 1)
    )


@pytest.fixture
def pair(tmp_path, read_paths):
    def read(annotations, text=TEXT, **options):
        (tmp_path / "a.ann").write_bytes(annotations.encode())
        (tmp_path / "a.txt").write_bytes(text.encode())
        return read_paths([tmp_path], **options)

    return read


@pytest.mark.parametrize("names", [["."], ["a.ann"], ["a.txt"], ["a.ann", "a.txt"]])
def test_a_folder_or_either_file_stands_for_the_pair(pair, read_paths, tmp_path, names):
    pair(annotate())
    assert read_paths([tmp_path / name for name in names]).entities == ENTITIES


def test_other_annotations_and_files_are_counted(pair, tmp_path):
    (tmp_path / "annotation.conf").write_text("[entities]\nPER\n")
    (tmp_path / "unlabelled.txt").write_text("Hello\n")
    others = "R1\tIn Arg1:T1 Arg2:T2\nE1\tGo:T1\nA1\tSure T1\n#1\tNotes T1\tok\n*\tSame T1 T3\n"
    result = pair(others + annotate())
    assert result.entities == ENTITIES
    assert (result.noticed("relations"), result.noticed("beside brat")) == (5, 2)


@pytest.mark.parametrize("bom", ["", "\ufeff"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r\r\n", "\r"])
@pytest.mark.parametrize("saved", ["before", "after"])
def test_a_text_saved_before_or_after_it_was_annotated(pair, bom, end, saved):
    def save(text):
        return bom + text.replace("\n", end)

    annotations = annotate(lambda text: len(save(text) if saved == "before" else text))
    assert pair(save(annotations), save(TEXT), strict=True).records == pair(annotate()).records


def test_pieces_are_one_span_only_where_no_word_parts_them(pair):
    pieces = "T1\tORG 13 20;21 26\tBank of China\nT2\tX 0 4;27 33\tDear thanks\n"
    result = pair(pieces)
    assert result.entities == [("Bank of\nChina", "ORG")]
    assert (result.noticed("discontinuous"), result.records[0].unknown) == (1, ((0, 33),))


def test_an_empty_file_says_that_there_is_no_entity(pair):
    [record] = pair("").records
    assert (record.text, record.spans, record.marks_entities) == (TEXT, (), True)


def test_both_files_can_be_compressed(read_paths, tmp_path):
    (tmp_path / "a.ann.gz").write_bytes(gzip.compress(annotate().encode()))
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(TEXT.encode()))
    assert read_paths([tmp_path]).entities == ENTITIES


@pytest.mark.parametrize(
    ("more", "message"),
    [("T4\tPER five\tBo\n", "is no brat annotation"), ("T4\tPER 0 4\tPat\n", "check that a.txt")],
)
def test_faults_name_their_line(pair, more, message):
    with pytest.raises(InputError, match=f"a.ann:4: .*{message}"):
        pair(annotate() + more)


def test_annotations_without_their_text(read):
    with pytest.raises(InputError, match=r"corpus:1: .*corpus.txt is not beside it"):
        read(annotate())
