import pytest

from spacy_crf_ner.errors import InputError

ROWS = [
    ("card", "Where is my card"),
    ("fee", "Why was I charged twice"),
    ("card", "It has not arrived"),
    ("fee", "What does a transfer cost"),
]


def table(row, top=""):
    rows = enumerate(ROWS)
    return top + "".join(row.format(label=a, text=b, id=at) + "\n" for at, (a, b) in rows)


@pytest.mark.parametrize(
    "content",
    [
        table("{label}\t{text}"),
        table("{text}\t{label}\t"),
        table("{label} {text}"),
        table("__label__{label} {text}"),
        table("{text},{label}"),
        table('"{text}";"{label}"', top="Text;Category\n"),
        table("{id},{label},{text},web", top=",intent,utterance,origin\n"),
        table("{id}\t{text}\t{label}"),
        table("{label}\t{text}", top="label\ttext_a\n"),
        table("{text},{label}\n,", top="Export of March,\n\ntext,label\n"),
        table("{label} {text}", top="Export of March\n\n"),
    ],
)
def test_layouts(read, content):
    result = read(content)
    assert (result.texts, result.classes) == ([b for _, b in ROWS], [[a] for a, _ in ROWS])
    assert not any(record.marks_entities for record in result.records)


def test_a_short_chinese_file_whose_classes_do_not_recur(read):
    result = read("交通局 公車路線要怎麼查詢\n文化局 藝術節什麼時候開始\n", "zh")
    assert result.classes == [["交通局"], ["文化局"]]


def test_ids_are_not_taken_for_texts_that_recur(read):
    rows = (f"{at}\t{text}\t{label}\n" for at, (label, text) in enumerate(ROWS * 2))
    assert read("".join(rows)).texts == [text for _, text in ROWS * 2]


def test_quotes_hold_commas_and_newlines(read):
    result = read('text,label\r\n"One, ""two""\r\nthree",a\r\nfour,b\r\n')
    assert result.texts == ['One, "two"\nthree', "four"]
    assert [record.place.line for record in result.records] == [2, 4]


def test_between_tabs_a_stray_quote_is_text(read):
    result = read('a\t"Hello, she said\nb\t"No" he said\na\tthen "quiet"\n')
    assert result.texts == ['"Hello, she said', '"No" he said', 'then "quiet"']


def test_an_unquoted_comma_stays_in_the_text(read):
    result = read(table("{text},{label}", top="text,label\n") + "Well, hello,card\n")
    assert (result.texts[-1], result.repaired("more separators")) == ("Well, hello", [6])


def test_an_unclosed_quote_is_refused(read):
    with pytest.raises(InputError, match="corpus:6: the quoting is broken"):
        read(table("{text},{label}", top="text,label\n") + '"Well,card\nmore,fee\n')


def test_rows_without_text_or_class_are_counted(read):
    result = read(table("{text}\t{label}") * 3 + "No class here\t\n\tfee\n")
    assert len(result.records) == 12
    assert (result.repaired("without a class"), result.repaired("without text")) == ([13], [14])


def test_two_possible_class_columns_are_ambiguous(read):
    content = table("{label}\t{text}\tweb")
    with pytest.raises(InputError, match="--columns text=2,label=1"):
        read(content)
    assert read(content, columns={"label": "3"}).classes == [["web"]] * 4


def test_class_names(read, read_paths, tmp_path):
    content = "first text\t1\nsecond text\t0.0\n"
    assert read(content).classes == [["1"], ["0"]]
    assert read(content, class_names=["no", "yes"]).classes == [["yes"], ["no"]]
    with pytest.raises(InputError, match="corpus:3: class number 5"):
        read(content + "third text\t5\n", class_names=["no", "yes"])
    (tmp_path / "data.txt").write_text("first text\t2\nsecond text\t1\n")
    (tmp_path / "class.txt").write_text("no\nyes\n")
    assert read_paths([tmp_path]).classes == [["yes"], ["no"]]


@pytest.mark.parametrize(
    "content",
    [
        "The sun rose.\nIt was late.\nA dog barked.\nThe day began.\nWe left.\nSo did they.\n",
        "Pat\tNNP\nleft\tVBD\n\nBo\tNNP\nsang\tVBD\n",
        "text,labels\nAsk Pat now,O B-PER O\nAsk Bo,O B-PER\nIt is as it is,O O O O O\n",
    ],
    ids=["plain text", "parts of speech", "tag sequences"],
)
def test_other_files_are_not_taken_for_classes(read, content):
    with pytest.raises(InputError, match="none of the known formats"):
        read(content)
