import textwrap

import pytest

PROSE = (
    "The committee heard from Pat Jones of the Bank of England and from Lena Fischer, who had "
    "flown in from New York. Both told the United Nations Security Council that talks with Acme "
    "Holdings would go on until March, whatever Kevin Brown might say."
)


@pytest.mark.parametrize(
    ("lang", "text"),
    [
        ("en", "Best regards,\nAlice Moore\nAcme Corporation"),
        ("en", "Thanks,\nAlice Moore\nSenior Vice President\nAcme Corporation\n12 Main Street"),
        ("en", "Sarah Johnson\nMicrosoft\nKevin Brown\nGoogle"),
        ("en", "sarah johnson\nmicrosoft\nkevin brown"),
        ("en", "Attendees:\n- Pat Jones\n- Lena Fischer\n1. Ian\n2. Bob"),
        ("en", "id,name,age\n1,Sarah Johnson,42\n2,Kevin Brown,37"),
        ("en", "Lena Fischer, Boston, 42\nKevin Brown, Seoul, 37"),
        ("en", "Lena: hi there\nKevin: hello you"),
        ("en", "12:30:01 INFO the report was sent on to Pat Jones\n12:30:02 INFO Lena left"),
        ("zh", "王小明\n北京大学\n李华"),
        ("zh", "张三，李四\n王五，赵六"),
        ("ko", "김민수\n삼성전자\n이영희"),
        ("ko", "감사합니다.\n김민수 드림\n삼성전자 영업 1팀 과장"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_each_line_of_a_list_is_read_alone(read, lang, text, newline):
    alone = [read(line, lang) for line in text.split("\n")]
    assert read(text.replace("\n", newline), lang) == " ¶ ".join(alone)


@pytest.mark.parametrize("gap", ["\t", "    "])
def test_a_wide_gap_parts_columns(read, gap):
    assert read(gap.join(["Lena Fischer", "Boston", "42"])) == "Lena Fischer ¶ Boston ¶ 42"


@pytest.mark.parametrize("width", range(40, 101, 5))
def test_wrapped_prose_is_read_as_if_unwrapped(read, width):
    assert read(textwrap.fill(PROSE, width)) == read(PROSE)


@pytest.mark.parametrize("text", ["I spoke to Pat\nJones about it.", "Pat\nJones visited Seoul."])
def test_a_name_may_be_broken_in_a_short_line(read, text):
    assert read(text) == read(text.replace("\n", " "))


@pytest.mark.parametrize(
    "run", ["FOUND AMONG THE PAPERS OF THE LATE DIEDRICH", "Ab" * 28, "A" * 56]
)
def test_a_long_run_of_capitals_beside_a_line_break_is_read(read, run):
    text = f"AS IT WAS {run} .\nA line of prose that is long enough to have been wrapped\n{run}@ x"
    assert "".join(read(text).replace("¶", "").replace("·", "").split()) == "".join(text.split())
