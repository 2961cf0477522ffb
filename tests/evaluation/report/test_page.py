"""The report as a reader meets it: opened from a file in Chromium."""

from dataclasses import replace

import pytest
import spacy

from spacy_crf_ner.corpora.record import Place, Record, Span
from spacy_crf_ner.evaluation.report import matrices
from spacy_crf_ner.evaluation.report.page import render_report
from spacy_crf_ner.evaluation.result import evaluate
from spacy_crf_ner.tags import tag_names

HISTORY = [
    {"step": 100, "epoch": 1, "loss": 0.5, "score": 0.81, "seconds": 1.0},
    {"step": 200, "epoch": 2, "loss": 0.2, "score": 0.75, "seconds": 2.0},
]


@pytest.fixture
def show(open_page, tmp_path):
    def open_report(nlp, result, name="model", history=()):
        html = render_report(result, nlp, pipeline=name, corpus=name, history=history)
        (path := tmp_path / "report.html").write_text(html, encoding="utf-8")
        return open_page(path)

    return open_report


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def sections(page):
    return [each.get_attribute("id") for each in page.locator("section").all()]


def test_gold_is_above_the_prediction(show, every_kind):
    page = show(*every_kind)
    assert texts(page, ".kind") == ["wrong label", "wrong boundary", "spurious", "missed"]
    first = page.locator("#list li").first
    assert texts(first, ".line") == ["GoldPat left ParisLOC", "PredictedPat left ParisPER"]
    assert texts(first, ".confidence, .place") == ["confidence 0.990", "test.bio:3"]
    assert texts(first, "u") == ["Pat", "Pat"]
    gold, predicted = (line.bounding_box() for line in first.locator("mark").all())
    assert gold["x"] == predicted["x"]
    assert gold["y"] < predicted["y"]


def test_filters(show, every_kind):
    page = show(*every_kind)
    page.select_option("#label", label="ORG")
    assert texts(page, ".kind") == ["wrong boundary", "spurious"]
    assert texts(page, ".count") == ["2", "0", "1", "0", "1"]
    page.click("#kinds [value=spurious]")
    assert texts(page, "mark") == ["badORG"]
    page.click("#kinds [value=missed]")
    assert texts(page, "#shown") == ["No error matches these filters."]
    page.click("#kinds [value='']")
    page.select_option("#label", label="All labels")
    page.select_option("#order", "corpus")
    assert texts(page, ".place") == [f"test.bio:{line}" for line in (1, 2, 3, 4)]
    page.fill("#search", "ROME")
    assert texts(page, ".kind") == ["missed"]


def test_the_confusion_matrix_leads_to_its_errors(show, every_kind):
    page = show(*every_kind)
    rows = [texts(row, "th, td") for row in page.locator(".confusions tr").all()]
    assert rows == [
        ["gold ↓ predicted →", "LOC", "ORG", "PER", "boundary", "missed"],
        ["LOC", "·", "·", "1", "·", "1"],
        ["ORG", "·", "·", "·", "1", "·"],
        ["PER", "·", "·", "2", "·", "·"],
        ["boundary", "1", "1", "·", "", ""],
        ["spurious", "·", "1", "·", "", ""],
    ]
    page.fill("#search", "nothing")
    page.locator(".confusions button").first.click()
    assert texts(page, "mark") == ["ParisLOC", "ParisPER"]
    page.click("#kinds [value='']")
    assert texts(page, "#pair, #shown") == ["gold LOC, predicted PER ×", "1–1 of 1"]
    page.click("#pair")
    assert texts(page, "#shown") == ["1–4 of 4"]


def test_markup_stays_text(show, script):
    markup = "</script><!--<script><b id=made>x</b> &amp; {{ 7 * 7 }} \"'></title>"
    gold = f"{markup} ⟦<i>¦{markup}⟧ ⟦cu¦{markup}⟧t"
    nlp, [record] = script((gold, f"{markup} ⟦<i>¦__proto__¦0.5⟧ cut"))
    result = evaluate(nlp, [replace(record, place=Place(markup, 1))])
    page = show(nlp, result, markup)
    assert page.locator("#made, #list i").count() == 0
    assert page.locator("script").count() == 2
    assert page.title() == texts(page, "h1")[0] == f"{markup} on {markup}"
    assert texts(page, ".text")[0] == f"{markup} <i>{markup} cut"
    assert texts(page, ".chip") == texts(page, "#label option")[1:] == [markup, "__proto__"]
    assert texts(page, ".place")[0] == f"{markup}:1"
    assert texts(page, ".misaligned") == ["gold cuts a token"]
    assert markup in texts(page, ".note")[0]
    assert page.locator(".confusions button").first.get_attribute("title").startswith(markup)


def test_the_policy_allows_only_the_pages_own_script_and_style(show, every_kind):
    policy = show(*every_kind).locator("meta[http-equiv]").get_attribute("content")
    assert policy.startswith("default-src 'none';")
    assert "unsafe" not in policy


@pytest.mark.parametrize(
    ("lang", "before", "name", "label"),
    [("zh", "𠮷😀我叫", "李小华", "人名"), ("ko", "😀 어제 ", "박지민", "사람")],
)
def test_chinese_and_korean_after_astral_characters(show, script, lang, before, name, label):
    nlp, records = script((f"{before}⟦{name}¦{label}⟧。", f"{before}{name}。"), lang=lang)
    page = show(nlp, evaluate(nlp, records))
    assert texts(page, f"mark:lang({lang})") == [name + label]
    assert texts(page, f".confusions bdi:lang({lang})") == [label, label]


def test_every_error_of_a_long_text_can_be_reached(show, script):
    gold = " and then ".join(f"⟦name{number}¦PER⟧" for number in range(45))
    nlp, records = script((gold, ""))
    page, seen = show(nlp, evaluate(nlp, records)), []
    while True:
        seen += texts(page, "mark")
        assert max(map(len, texts(page, ".text"))) < 120
        if page.is_disabled("#next"):
            break
        page.click("#next")
    assert seen == [f"name{number}PER" for number in range(45)]
    assert texts(page, "#shown") == ["41–45 of 45"]
    assert sections(page) == ["entities", "errors"]


def test_a_crf_adds_confidence_transitions_and_curves(show, crf):
    nlp, records = crf
    page = show(nlp, evaluate(nlp, records), history=HISTORY)
    assert sections(page) == ["entities", "errors", "confidence", "transitions", "training"]
    assert page.locator("svg").count() == 4
    assert {"Precision", "Recall", "threshold"} <= set(texts(page, "svg text"))
    assert "best 81.0, at step 100" in texts(page, "#training")[0]
    component = nlp.get_pipe("crf_ner")
    assert texts(page, ".moves tbody th") == tag_names(component.labels)
    from_begin = texts(page.locator(".moves tbody tr").nth(1), "td")
    learned = component.head.module.transitions[1].tolist()
    assert [cell and float(cell) for cell in from_begin] == [
        round(score, 2) if tag in (2, 3) else "" for tag, score in enumerate(learned)
    ]


def test_plots_follow_the_theme(show, every_kind):
    page = show(*every_kind)
    for scheme, is_light in (("light", False), ("dark", True)):
        page.emulate_media(color_scheme=scheme)
        fill = page.locator("svg text").first.evaluate("node => getComputedStyle(node).fill")
        assert (int(fill.removeprefix("rgb(").split(",")[0]) > 128) == is_light


def test_too_many_labels_for_a_matrix(show, crf, monkeypatch):
    monkeypatch.setattr(matrices, "MOST_LABELS", 1)
    nlp, records = crf
    page = show(nlp, evaluate(nlp, records))
    assert page.locator(".confusions").count() == 0
    assert page.locator(".moves tbody tr").count() == 5
    page.locator(".pairs button").first.click()
    assert page.locator("#list li").count() > 0


def test_categories(show, classify):
    pairs = [({"a": 1.0}, {"a": 0.9}), ({"a": 1.0}, {"b": 0.8}), ({"b": 1.0}, {})]
    nlp, records = classify(*pairs)
    page = show(nlp, evaluate(nlp, records))
    assert sections(page) == ["categories", "errors"]
    assert texts(page, ".confusions thead th") == ["a", "b", "none"]
    assert texts(page, "#list .text") == ["text 1", "a", "b", "text 2", "b", "none"]


def test_nothing_wrong(show, script):
    nlp, records = script(("⟦Ana¦PER⟧", "⟦Ana¦PER¦1⟧"))
    assert texts(show(nlp, evaluate(nlp, records)), "#shown") == ["No errors."]


def test_nested_errors_are_drawn_inside_each_other(show, nested_path):
    text = "We asked the Friends of Bank of China about Orwell."
    nlp, gold = spacy.load(nested_path), (Span(44, 50, "AUTHOR"), Span(44, 50, "PER"))
    page = show(nlp, evaluate(nlp, [Record(text, gold, nested=True)]))
    assert texts(page, ".kind") == ["spurious"]
    assert texts(page, "mark mark mark") == ["ChinaLOC"]
    assert texts(page, ".line") == [
        f"Gold{text}",
        f"Predicted{text.replace('China', 'ChinaLOCORGORG')}",
    ]
    assert "100.0recall of inner spans" in texts(page, ".tile")
