from spacy_crf_ner.evaluation.mistakes import Kind, count_confusions
from spacy_crf_ner.evaluation.result import evaluate


def test_kinds_come_most_confident_first(every_kind):
    _, result = every_kind
    assert [(m.kind, len(m.gold), len(m.predicted), m.confidence) for m in result.mistakes] == [
        (Kind.LABEL, 1, 1, 0.99),
        (Kind.BOUNDARY, 1, 2, 0.65),
        (Kind.SPURIOUS, 0, 1, 0.35),
        (Kind.MISSED, 1, 0, None),
    ]


def test_spans_that_only_touch_are_separate_mistakes(script):
    result = evaluate(*script(("⟦北京¦LOC⟧大学", "北京⟦大学¦ORG⟧"), lang="zh"))
    assert [mistake.kind for mistake in result.mistakes] == [Kind.MISSED, Kind.SPURIOUS]


def test_a_chain_of_overlaps_is_one_mistake(script):
    result = evaluate(*script(("⟦a b¦X⟧ ⟦c d¦X⟧ e", "a ⟦b c¦X⟧ ⟦d e¦Y⟧")))
    [mistake] = result.mistakes
    assert (mistake.kind, len(mistake.gold), len(mistake.predicted)) == (Kind.BOUNDARY, 2, 2)


def test_confusions_count_each_span_once(every_kind):
    _, result = every_kind
    assert count_confusions({"PER": 2, "LOC": 2, "ORG": 1}, result.mistakes) == {
        ("PER", "PER"): 2,
        ("LOC", "PER"): 1,
        ("LOC", Kind.MISSED): 1,
        (Kind.SPURIOUS, "ORG"): 1,
        ("ORG", Kind.BOUNDARY): 1,
        (Kind.BOUNDARY, "ORG"): 1,
        (Kind.BOUNDARY, "LOC"): 1,
    }
