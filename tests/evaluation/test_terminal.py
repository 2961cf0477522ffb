from spacy_crf_ner.evaluation.result import evaluate
from spacy_crf_ner.evaluation.terminal import format_result


def test_wide_labels_line_up_and_control_codes_are_shown(script):
    nlp, records = script(("⟦a¦人名⟧ ⟦b¦\x1b[2J⟧", "⟦a¦人名⟧ b"))
    text = format_result(evaluate(nlp, records))
    assert "\x1b" not in text
    assert text.splitlines()[2:4] == [
        "\\x1b[2J             0.00       0.00       0.00          1",
        "人名              100.00     100.00     100.00          1",
    ]


def test_categories(classify):
    result = evaluate(*classify(({"a": 1.0}, {"a": 0.9}), ({"b": 1.0}, {"a": 0.9})))
    lines = format_result(result).splitlines()
    assert lines[0].split() == ["Categories", "Precision", "Recall", "F1", "Support"]
    assert lines[2].split() == ["a", "50.00", "100.00", "66.67", "1"]
    assert "Accuracy   50.00" in lines
