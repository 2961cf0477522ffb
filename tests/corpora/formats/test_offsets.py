import json
import re

import pytest

from spacy_crf_ner.errors import InputError

SENTENCES = {
    "en": ("I met Pat Jones in Paris today.", ["Pat Jones", "Paris"]),
    "zh": ("我在北京见到了王小明。", ["北京", "王小明"]),
    "ko": ("나는 서울에서 김철수를 만났다.", ["서울", "김철수"]),
}
COUNTS = {
    "characters": len,
    "utf-16": lambda text: len(text.encode("utf-16-le")) // 2,
    "crlf-as-one": lambda text: len(text.replace("\r\n", "\n")),
    "utf-16+crlf-as-one": lambda text: COUNTS["utf-16"](text.replace("\r\n", "\n")),
}


def objects(spans, **more):
    return [{"start": a, "end": b, "label": "X", **more} for a, b, _ in spans]


def regions(spans):
    return [{"start": a, "end": b, "text": quoted, "labels": ["X"]} for a, b, quoted in spans]


TOOLS = {
    "doccano": lambda text, spans: {"text": text, "label": [[a, b, "X"] for a, b, _ in spans]},
    "spaCy": lambda text, spans: [text, {"entities": [[a, b, "X"] for a, b, _ in spans]}],
    "Prodigy": lambda text, spans: {"text": text, "spans": objects(spans), "answer": "accept"},
    "CLUENER": lambda text, spans: {
        "text": text,
        "label": {"X": {quoted: [[a, b - 1]] for a, b, quoted in spans}},
    },
    "Label Studio": lambda text, spans: {
        "data": {"text": text},
        "annotations": [{"result": [{"value": value} for value in regions(spans)]}],
    },
}


def line(text, names, count, tool="doccano"):
    matches = re.finditer("|".join(names), text)
    spans = [(*(COUNTS[count](text[:at]) for at in each.span()), each[0]) for each in matches]
    return json.dumps(TOOLS[tool](text, spans)) + "\n"


def mentions(result):
    return [text for text, _ in result.entities]


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("lang", SENTENCES)
@pytest.mark.parametrize("count", COUNTS)
@pytest.mark.parametrize("start", ["😀 ", "😀😀", "Hi\r\n", "a\r\n\r\n", "😀😀😀\r\n"])
def test_each_count_gives_the_marked_words(read, tool, lang, count, start):
    sentence, names = SENTENCES[lang]
    result = read(line(start + sentence, names, count, tool), lang)
    assert (result.texts, mentions(result)) == ([start + sentence], names)
    assert bool(result.summary.repairs) == (COUNTS[count](start) != len(start))


UNCLEAR = ("😀 欢迎南京大学代表", ["南京大学"])


@pytest.mark.parametrize("count", ["characters", "utf-16"])
def test_a_record_that_fits_two_counts_needs_the_option(read, count):
    with pytest.raises(InputError, match=r"corpus:1: .*--offsets characters.*--offsets utf-16"):
        read(line(*UNCLEAR, count))
    assert mentions(read(line(*UNCLEAR, count), offsets=count, strict=True)) == ["南京大学"]


@pytest.mark.parametrize("count", ["characters", "utf-16"])
@pytest.mark.parametrize(
    "other", [("😀 我住在上海。", ["上海"]), ("南京大学", ["南京大学"])], ids=["count", "mention"]
)
def test_later_records_settle_it(read, count, other):
    assert mentions(read(line(*UNCLEAR, count) + line(*other, count))) == ["南京大学", *other[1]]


def test_the_file_outweighs_one_record_s_odd_edge(read):
    content = line("😀 欢迎在野党代表", ["在野党"], "utf-16")
    assert mentions(read(content + line("😀 住在上海。", ["上海"], "utf-16") * 4))[0] == "在野党"


def test_exports_that_were_joined_keep_their_own_counts(read):
    text = "😀 Ask Pat today"
    content = line(text, ["Pat"], "utf-16") * 9 + line(text, ["Pat"], "characters")
    assert mentions(read(content)) == ["Pat"] * 10


def test_a_quote_is_not_moved_to_a_nearer_copy(read):
    text = "😀" * 4 + " Bo, Bo, Bo"
    span = {"start": 9, "end": 11, "text": "Bo", "label": "X"}
    other = {"start": 17, "end": 19, "text": "Bo", "label": "X"}
    [record] = read(json.dumps({"text": text, "spans": [span, other]})).records
    assert record.spans == ((5, 7, "X"), (13, 15, "X"))


def test_counts_that_differ_by_a_space_need_no_option(read):
    assert mentions(read(line("😀 Pat left", ["Pat "], "characters"))) == ["Pat"]


def test_strict_stops_at_a_recount(read):
    with pytest.raises(InputError, match="corpus:1: record whose offsets count CRLF once"):
        read(line("Hi\r\nPat left", ["Pat"], "crlf-as-one"), strict=True)


def test_unknown_count(read):
    with pytest.raises(InputError, match="Unknown --offsets"):
        read("a O\n", offsets="bytes")
