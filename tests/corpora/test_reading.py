import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_crf_ner.corpora.docs import to_doc
from spacy_crf_ner.corpora.reading import read_corpus
from spacy_crf_ner.errors import InputError
from spacy_crf_ner.pipeline.tokenizers import blank_pipeline

# The letters for an entity's only, first, middle and last token.
SCHEMES = {"BIO": "BBII", "IOB1": "IIII", "BILUO": "UBIL", "BIOES": "SBIE", "BMES": "SBME"}
WORDS = st.sampled_from(["Pat", "Köln", "南京", "of", "the", "#", "/", ",", "it's", "3.5", "#tag"])
PHRASES = st.tuples(st.lists(WORDS, min_size=1, max_size=3), st.sampled_from([None, "PER", "a-b"]))
# Real files give more to go by than two rows of punctuation.
OPENING = [(["We", "were", "with"], None), (["Bo", "Li"], "PER"), (["and"], None), (["Jo"], "PER")]
CORPORA = st.lists(st.lists(PHRASES, min_size=1, max_size=5), max_size=4).map(
    lambda sentences: [OPENING, *sentences]
)


def tagged(sentence, scheme):
    only, first, middle, last = SCHEMES[scheme]
    rows, previous = [], None
    for words, label in sentence:
        letters = first + middle * (len(words) - 2) + last if len(words) > 1 else only
        if scheme == "IOB1" and label == previous:
            letters = "B" + letters[1:]
        rows += zip(
            words, (f"{letter}-{label}" if label else "O" for letter in letters), strict=True
        )
        previous = label
    return rows


def annotated(sentence):
    text, spans = "", []
    for words, label in sentence:
        phrase = " ".join(words)
        if label:
            spans.append((len(text), len(text) + len(phrase), label))
        text += phrase + " "
    return text[:-1], tuple(spans)


def in_columns(row):
    return lambda sentence, scheme: "".join(
        row.format(word=word, tag=tag, index=index)
        for index, (word, tag) in enumerate(tagged(sentence, scheme), 1)
    )


def in_marks(sentence, _):
    phrases = ((" ".join(words), label) for words, label in sentence)
    return " ".join(f"<{phrase}:{label}>" if label else phrase for phrase, label in phrases)


def in_tokens(sentence, scheme):
    tokens, tags = zip(*tagged(sentence, scheme), strict=True)
    return json.dumps({"tokens": tokens, "ner_tags": tags})


WRITERS = {
    "tabs": in_columns("{word}\t{tag}\n"),
    "spaces": in_columns("{index} {word} X {tag}\n"),
    "commas": in_columns('"{word}",{tag}\n'),
    "slash": in_columns("{word}/{tag} "),
    "tokens": in_tokens,
    "marks": in_marks,
    "korean": lambda sentence, _: f"; {annotated(sentence)[0]}\n${in_marks(sentence, _)}\n",
    "spans": lambda sentence, _: json.dumps(
        dict(zip(("text", "label"), annotated(sentence), strict=True))
    ),
}


def write(corpus, form, scheme):
    return "".join(WRITERS[form](sentence, scheme) + "\n" for sentence in corpus)


@pytest.mark.parametrize("form", WRITERS)
@settings(max_examples=50)
@given(corpus=CORPORA, scheme=st.sampled_from(list(SCHEMES)))
def test_random_spans_read_back_the_same(read, form, corpus, scheme):
    result = read(write(corpus, form, scheme), encoding="utf-8", strict=True)
    assert [(record.text, record.spans) for record in result.records] == list(
        map(annotated, corpus)
    )


SEEDS = [
    *(write([OPENING] * 3, form, "BIOES").encode() for form in WRITERS),
    b'text,label\n"one, two",a\nthree four,b\nfive six,a\n',
    "19980101-01-001-001/m [南京/ns 大学/n]nt 李/nr 明/nr 说/o\n".encode("gbk"),
    b'[{"data": {"text": "Pat"}, "annotations": [{"result": [{"value": {"choices": ["a"]}}]}]}]',
]
JUNK = st.binary(max_size=3) | st.sampled_from([bytes([byte]) for byte in b'\n\t ,"[]{}/<>:#-0'])
EDITS = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 12), JUNK), min_size=1, max_size=5)


@pytest.fixture(scope="module")
def nlp():
    return blank_pipeline("xx")


@settings(max_examples=400)
@given(data=st.sampled_from(SEEDS), edits=EDITS, encoding=st.sampled_from([None, "latin-1"]))
def test_mangled_bytes_give_a_message_or_valid_records(read, nlp, data, edits, encoding):
    for share, removed, junk in edits:
        at = int(share * len(data))
        data = data[:at] + junk + data[at + removed :]
    try:
        records = read(data, encoding=encoding).records
    except InputError as error:
        assert "corpus" in str(error)
        return
    for record in records:
        entities = to_doc(record, nlp).ents
        assert tuple((ent.start_char, ent.end_char, ent.label_) for ent in entities) == record.spans


def test_reading_is_lazy(tmp_path):
    (tmp_path / "file").write_text("Pat B-PER\nleft O\n\n" * 20_000 + "broken\n")
    records = read_corpus([tmp_path / "file"], "en")
    assert next(records).text == "Pat left"
    with pytest.raises(InputError, match="file:60001"):
        list(records)


def test_format_overrides(read):
    assert read("good\tO\nbad\tB\n", format="labelled", columns={"label": "2"}).classes == [
        ["O"],
        ["B"],
    ]


@pytest.mark.parametrize(
    "row", ["{0}\t{1}", "BOS {0} EOS\tO {1} flight", "{0}\n{1}", '"{0}","{2}"', "{0},{1}"]
)
def test_a_whole_sentence_of_tags_is_not_misread(read, row):
    tags = [["B-PER", *["O"] * size] for size in (3, 4, 5, 6)]
    content = "".join(
        row.format("Pat" + " ha" * len(each[1:]), " ".join(each), each) + "\n" for each in tags
    )
    with pytest.raises(InputError, match=r"corpus:\d: .*tags of a whole sentence"):
        read(content)


@pytest.mark.parametrize("top", ["", "a\tO\n" * 40_000, "Some text\tx\n" * 20_000], ids=len)
def test_too_many_columns(read, top):
    with pytest.raises(InputError, match="over the limit of 1,000 columns"):
        read(top + "a\t" * 2000 + "O\n")


def test_missing_and_empty_input(read, read_paths, tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_paths([tmp_path / "missing"])
    with pytest.raises(InputError, match="no corpus files"):
        read_paths([tmp_path])
    with pytest.raises(InputError, match="is empty"):
        read(" \n\n")


@pytest.mark.parametrize(
    ("pattern", "documents", "entities", "classes"),
    [
        ("peoples-daily/example.dev", 2318, 3819, 0),
        ("resume/train.char.bmes", 3821, 13440, 0),
        ("korean-hclt2016/original/train.txt", 3555, 10208, 0),
        ("wnut17/wnut17train.conll", 3394, 1975, 0),
        ("wikigold/wikigold.conll.txt", 1696, 3558, 0),
        ("btc", 9339, 14885, 0),
        ("uner-en-ewt/*-test.iob2", 2077, 1088, 0),
        ("uner-zh-gsdsimp/*-dev.iob2", 500, 753, 0),
        ("crossner/*/train.txt", 700, 4100, 0),
        ("snips/dev", 700, 1794, 7),
        ("taipei-qa", 7986, 0, 149),
        ("thucnews-titles/dev.txt", 10000, 0, 10),
        ("banking77/test.csv", 3080, 0, 77),
        ("samples/phrase-slash-tag.txt", 200, 540, 0),
        ("samples/sentence-column.csv", 200, 448, 0),
        ("samples/germeval.tsv", 200, 248, 0),
        ("samples/doccano.jsonl", 36, 435, 0),
        ("samples/prodigy.jsonl", 200, 85, 0),
        ("samples/label-studio.json", 2, 13, 0),
    ],
)
def test_public_corpora(read_paths, corpora, pattern, documents, entities, classes):
    summary = read_paths(corpora.glob(pattern)).summary
    found = summary.documents, summary.entities.total(), len(summary.categories)
    assert found == (documents, entities, classes)
