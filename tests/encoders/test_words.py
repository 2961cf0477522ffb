import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_crf_ner.encoders.words import WordReader, read_words
from spacy_crf_ner.pipeline.tokenizers import blank_pipeline

BLANK = {lang: blank_pipeline(lang) for lang in ("en", "zh", "ko")}


@pytest.mark.parametrize(
    ("lang", "marked"),
    [
        ("en", "She left Seoul. ¶He stayed! ¶Why? ¶Nobody knows."),
        ("en", 'She said "go home." ¶Then he left. ¶"Why," she asked.'),
        ("en", "Mr. Jones met Sgt. Pepper, Capt. Hook and J. K. Rowling at No. 5."),
        ("en", "It rained in 2016. ¶Nobody came to Yahoo! and its party."),
        ("en", "Pat\nJones left\n\n¶A new paragraph\r\n\r\n¶and one more\r\nline"),
        ("en", "far" + " " * 300 + "¶apart"),
        ("zh", "他说：“走吧。”¶我走了！¶“为什么？”¶价格是3.5元。"),
        ("ko", "박지민은 왔다. ¶J. K. 롤링은 2016. 3. 1. 왔다."),
    ],
)
def test_sentence_ends(lang, marked):
    doc = BLANK[lang](marked.replace("¶", ""))
    words = read_words(doc)
    starts = {doc[words.positions[start]].idx for start in words.sentence_starts}
    assert "".join("¶" * (at in starts) + char for at, char in enumerate(doc.text)) == marked


def test_a_newline_can_end_a_sentence():
    assert read_words(BLANK["en"]("a\nb c"), newline_ends_sentence=True).sentence_starts == [1]


@pytest.mark.parametrize(
    ("lang", "text", "spaced"), [("zh", "南\n京", False), ("ko", "부\n산", True)]
)
def test_a_line_break_is_a_space_only_where_spaces_are_written(lang, text, spaced):
    assert read_words(BLANK[lang](text)).spaced == [False, spaced]


@given(st.lists(st.sampled_from(["Go", "a", ".", "!", '"', ")", "。", "\n", " ", "中"])), st.data())
def test_tokens_read_in_two_parts_give_the_same_words(tokens, data):
    spaces = [data.draw(st.booleans()) for _ in tokens]
    cut = data.draw(st.integers(0, len(tokens)))
    whole, reader = WordReader().read(tokens, spaces), WordReader()
    first, second = reader.read(tokens[:cut], spaces[:cut]), reader.read(tokens[cut:], spaces[cut:])
    assert first.spaced + second.spaced == whole.spaced
    later = [len(first) + start for start in second.sentence_starts]
    assert first.sentence_starts + later == whole.sentence_starts
