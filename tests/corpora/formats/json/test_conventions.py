import json

import pytest

from spacy_crf_ner.errors import InputError

SENTENCES = [("Ask", "Pat Jones", "for it"), ("In", "Rome", ", yes"), ("We thank", "Bo", "")]


def corpus(unit, ends, keys, quoted=False):
    lines = []
    for before, name, after in SENTENCES:
        text = f"{before} {name} {after}".strip()
        start = len(before) + 1 if unit == "characters" else len(before.split())
        end = start + len(name if unit == "characters" else name.split()) - (ends == "inclusive")
        span = {"start": start, "end": end, "type": "X"} | ({"text": name} if quoted else {})
        texts = {"text": text, "tokens": text.split()}
        lines.append(json.dumps({key: texts[key] for key in keys} | {"entities": [span]}))
    return "\n".join(lines)


@pytest.mark.parametrize("unit", ["characters", "tokens"])
@pytest.mark.parametrize("ends", ["exclusive", "inclusive"])
@pytest.mark.parametrize("keys", [["text"], ["tokens"], ["text", "tokens"]])
@pytest.mark.parametrize("quoted", [False, True])
def test_each_convention_is_recognised(read, unit, ends, keys, quoted):
    result = read(corpus(unit, ends, keys, quoted), strict=True)
    assert result.entities == [(name, "X") for _, name, _ in SENTENCES]
    is_usual = (unit, ends) == ("characters", "exclusive")
    expected = None if is_usual else [f"{unit}, with {ends} ends"]
    assert result.summary.findings.get("offsets") == expected


def test_tokens_beside_their_text(read):
    record = {"text": "Ask Pat Jones", "tokens": ["Ask", "Pat", "Jones"], "spans": [[1, 3, "PER"]]}
    assert read(json.dumps(record)).entities == [("Pat Jones", "PER")]


def test_ends_that_the_file_does_not_show_need_the_option(read):
    content = json.dumps({"tokens": ["Ask", "Pat", "Jones", "Smith"], "ner": [[1, 2, "PER"]]})
    with pytest.raises(InputError, match=r"corpus:1: .*'Pat' with --ends exclusive.*'Pat Jones'"):
        read(content)
    assert read(content, ends="exclusive").entities == [("Pat", "PER")]
    assert read(content, ends="inclusive").entities == [("Pat Jones", "PER")]


def test_the_unit_can_be_given(read):
    content = json.dumps({"text": "I met Pat Jones", "ner": [[2, 4, "PER"]]})
    assert read(content, offsets="tokens").entities == [("Pat Jones", "PER")]


def chinese(names, end, after=""):
    return json.dumps([{"text": f"我在{name}{after}。", "ner": [[2, end, "X"]]} for name in names])


CITIES = [f"南{last}" for last in "京宁昌通阳平充安海山湖川江城口"]


def test_chinese_ends_show_in_what_follows_them(read):
    for end in (3, 4):
        assert [name for name, _ in read(chinese(CITIES, end), "zh").entities] == CITIES
    assert [name for name, _ in read(chinese(CITIES, 4, "住"), "zh").entities] == CITIES
    with pytest.raises(InputError, match="'南' with --ends exclusive, and '南京' with"):
        read(chinese(CITIES[:5], 3), "zh")


def test_one_span_inside_a_word_changes_no_convention(read):
    result = read(json.dumps({"text": "the Pats won", "label": [[4, 7, "PER"]]}))
    assert (result.entities, result.noticed("--ends")) == ([("Pat", "PER")], 1)


def test_a_span_past_the_tokens_gives_its_line(read):
    stray = json.dumps({"tokens": ["Hi"], "entities": [{"start": 0, "end": 5, "type": "X"}]})
    with pytest.raises(InputError, match=r"corpus:4: .*record's 1 tokens"):
        read(f"{corpus('tokens', 'exclusive', ['tokens'])}\n{stray}")
