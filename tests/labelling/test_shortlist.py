from spacy_crf_ner.corpora.record import Record
from spacy_crf_ner.labelling.shortlist import Shortlist


def pick(size, scored):
    shortlist = Shortlist(size)
    for text, score in scored:
        shortlist.offer(Record(text), score)
    return [record.text for record, _ in shortlist.best()]


def test_a_flood_of_near_copies_takes_one_place():
    copies = [(f"Order {n} was shipped to Pat Jones in Seoul today.", 5 + n) for n in range(500)]
    others = [("The river froze.", 1), ("Nobody came to the party", 3), ("Try again later", 2)]
    variant = ("ORDER 7 was shipped to Pat Jonas in Seoul today!", 4)
    assert pick(3, [*others, *copies, variant]) == [copies[-1][0], others[1][0], others[2][0]]


def test_chinese_near_copies_are_found_and_fewer_texts_than_asked_come_back():
    texts = [
        "王小明昨天下午在北京大学参加了一个重要会议。",
        "王小明昨天下午在北京大学参加了一个重要的会议",
        "上海今天下雨。",
    ]
    assert pick(10, zip(texts, [1, 2, 0], strict=True)) == texts[1:]
