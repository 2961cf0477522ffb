import gzip

import pytest

from spacy_crf_ner.corpora import source
from spacy_crf_ner.errors import InputError

TEXTS = {
    "gbk": "我们明天上午在南京开会，讨论今年的工作计划和经济发展问题。",
    "big5": "我們明天上午在臺北開會，討論今年的工作計畫和經濟發展問題。",
    "cp949": "우리는 내일 오전에 부산에서 회의를 열고 올해의 계획을 이야기한다.",
    "cp1252": "She said that the café was “the best in the city”, and it cost £5.",
    "utf-16": "We met in Köln, 南京 and 부산.",
    "utf-16-le": "We met in Köln and talked until it was late.",
    "utf-8-sig": "We met in Köln, 南京 and 부산.",
}


@pytest.mark.parametrize("encoding", TEXTS)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "\r\r\n", " \n"])
def test_files_as_they_are_saved(read, encoding, newline):
    text, lang = TEXTS[encoding], "en" if " " in TEXTS[encoding] else "zh"
    rows = [f"{token} O" for token in (text.split() if lang == "en" else text)]
    assert read(newline.join([*rows, "", ""] * 5).encode(encoding), lang).texts == [text] * 5


def test_other_letters_after_a_long_run_of_ascii(read):
    content = f"{'a' * 1000}\tO\n\n" * 400 + "Köln\tB-LOC\n南京\tB-LOC\n"
    assert read(content).entities == [("Köln", "LOC"), ("南京", "LOC")]


@pytest.mark.parametrize("block", [1, 2, 3, 7])
def test_blocks_may_end_anywhere(tmp_path, monkeypatch, block):
    monkeypatch.setattr(source, "BLOCK_BYTES", block)
    (tmp_path / "file").write_bytes("\ufeffa南\r\n\r\nb\r\r\nc\u2028d\r".encode())
    file = source.Source(tmp_path / "file", options=source.ReadOptions(encoding="utf-8"))
    assert list(file.lines()) == [(1, "a南"), (2, ""), (3, "b"), (4, "c\u2028d")]


def test_a_wrong_encoding_names_the_line(read):
    content = "a O\nb O\nKöln B-LOC\n".encode("cp1252")
    assert read(content, encoding="latin-1").entities == [("Köln", "LOC")]
    with pytest.raises(InputError, match=r"corpus:3: .*not valid utf-8.*--encoding"):
        read(content, encoding="utf-8")


@pytest.mark.parametrize("name", ["klingon", "base64"])
def test_unknown_encoding(read, name):
    with pytest.raises(InputError, match="Unknown --encoding"):
        read("a O\n", encoding=name)


@pytest.mark.parametrize(("start", "what"), [("", "line"), ('{"text": "', "JSON record")])
def test_limits(read, start, what):
    with pytest.raises(InputError, match=f"corpus:1: this {what} is over the limit"):
        read(start + "x" * (source.MAX_CHARACTERS + 1))


@pytest.mark.parametrize(("lang", "text"), [("en", "naïve £"), ("fr", "à Sète")])
def test_the_language_settles_the_code_page_of_a_short_file(read, lang, text):
    content = "".join(f"{word}\tO\n" for word in text.split())
    assert read(content.encode("cp1252"), lang).texts == [text]


@pytest.mark.parametrize(("lang", "encoding"), [("zh", "gbk"), ("ko", "cp949")])
def test_damaged_utf8_names_the_line(read, lang, encoding):
    rows = "".join(f"{letter} O\n" for letter in TEXTS[encoding][:3]).encode()
    with pytest.raises(InputError, match=r"corpus:4: .*not valid utf-8"):
        read(rows + b"\xe9" + rows * 9, lang)


SENTENCES = {
    "en": "José met Zoë",
    "de": "Jürgen wohnt in Köln",
    "ru": "Иван живёт в Москве",
    "zh": "王小明 住在 北京",
    "ko": "김철수는 부산에 산다",
    "ja": "田中さんは 東京に いる",
    "th": "สมชาย อยู่ กรุงเทพ",
}
ROWS = ["{}\tO\n", '{{"text": "{}", "label": []}}\n', "<{}:PER> x\n", "{} x\tclass\n"]


@pytest.mark.parametrize("lang", SENTENCES)
@pytest.mark.parametrize("row", ROWS)
@pytest.mark.parametrize("damage", [b"it\x92s", b"\x93a\x94", "北".encode()[:2], b"\xff"])
@pytest.mark.parametrize("copies", [1, 200])
def test_damaged_utf8_is_never_read_as_another_encoding(read, lang, row, damage, copies):
    sound = "".join(map(row.format, SENTENCES[lang].split() * copies)).encode()
    damaged = row.format("@").encode().replace(b"@", damage)
    with pytest.raises(InputError, match=f"corpus:{sound.count(b'\n') + 1}: .*not valid utf-8"):
        read(sound + damaged + sound, lang)


def test_a_windows_file_with_some_utf8_pasted_in_is_refused(read):
    with pytest.raises(InputError, match=r"corpus:2: .*not valid utf-8"):
        read("José\tB-PER\n".encode() + "café\tO\n".encode("cp1252") * 30)


def test_a_charset_that_the_text_mentions_is_not_the_file_s(read):
    text = '<meta charset="windows-1252"> José'
    assert read(f"{text}\tweb\nZoë is here\tchat\n").texts[0] == text


@pytest.mark.parametrize(
    "content",
    [
        "Pat B-PER\r\nleft O\r\n",
        '{"text": "Pat left", "label": [[0, 3, "PER"]]}',
        "1|t|Pat left\n1\t0\t3\tPat\tPER\n",
        "nlu:\n- intent: a\n  examples: |\n    - [Pat](PER) left\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_gzip_around_any_text(read, content, encoding):
    result = read(gzip.compress(content.encode(encoding)))
    assert (result.texts, result.entities) == (["Pat left"], [("Pat", "PER")])


def test_gzip_that_is_cut_short(read):
    with pytest.raises(InputError, match="corpus:1: this gzip file is cut short"):
        read(gzip.compress(b"Pat B-PER\nleft O\n")[:-10])


def test_gzip_that_expands_without_end(read):
    with pytest.raises(InputError, match="expands more than 200 times"):
        read(gzip.compress(b"Pat B-PER\nleft O\n\n" * 100_000) * 1000)
