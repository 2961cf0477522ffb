import json
from dataclasses import replace

import pytest
import srsly
from typer.testing import CliRunner

from spacy_crf_ner.cli.app import app
from spacy_crf_ner.corpora.reading import read_corpus
from spacy_crf_ner.corpora.record import Place, Record
from spacy_crf_ner.errors import InputError
from spacy_crf_ner.labelling.auditing import audit
from spacy_crf_ner.labelling.findings import Kind

MARKUP = "<img src=x onerror=alert(1)>"
PLANTED = [
    {"text": f"Yesterday Maria Lopez called us. {MARKUP}", "label": []},
    {"text": "She has lived in Berlin for years.", "label": [[17, 23, "PER"]]},
    {"text": "We thanked David Miller for the gift.", "label": [[11, 27, "PER"]]},
    {"text": "They moved to Georgia in May.", "label": [[14, 21, "LOC"]]},
    {"text": "My friend Georgia said that she was tired.", "label": [[10, 17, "PER"]]},
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, starter):
    folder = tmp_path_factory.mktemp("audit")
    clean = [{"text": r.text, "label": r.spans} for r in read_corpus([starter / "en.bio"], "en")]
    srsly.write_jsonl(corpus := folder / "corpus.jsonl", PLANTED + clean[:150])
    before = corpus.read_bytes()
    outputs = ["-o", folder / "findings.jsonl", "--report", folder / "audit.html"]
    arguments = ["audit", corpus, "-l", "en", "--folds", 2, *outputs]
    assert CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).exit_code == 0
    assert corpus.read_bytes() == before
    return folder


@pytest.fixture
def findings(folder):
    return list(map(json.loads, (folder / "findings.jsonl").read_text("utf-8").splitlines()))


def test_planted_errors_are_among_the_first(findings, folder):
    first = {
        (each["line"], each["kind"], *((s["text"], s["label"]) for s in each["suggestion"]))
        for each in findings[:6]
    }
    assert first >= {
        (1, "missing entity", ("Maria Lopez", "PER")),
        (2, "wrong label", ("Berlin", "LOC")),
        (3, "wrong boundary", ("David Miller", "PER")),
    }
    missing = next(each for each in findings if each["line"] == 1)
    assert (missing["text"], missing["file"]) == (PLANTED[0]["text"], str(folder / "corpus.jsonl"))
    assert missing["gold"] == []
    assert missing["gold_probability"] < 0.5 < missing["probability"] <= 1
    scores = [each["score"] for each in findings]
    assert scores == sorted(scores, reverse=True)


def test_a_string_with_two_labels_points_at_its_other_use(findings):
    pairs = {(each["line"], use["line"]) for each in findings for use in each["elsewhere"]}
    assert {(4, 5), (5, 4)} <= pairs


def test_the_page_shows_both_sides_and_loads_nothing(open_page, folder, findings):
    page = open_page(folder / "audit.html")
    assert page.locator("li").count() == len(findings)
    item = page.locator("li", has_text="Maria Lopez called us").first
    gold, suggested = item.locator(".text").all()
    assert MARKUP in gold.text_content()
    assert (gold.locator("mark").count(), suggested.locator("mark").first.text_content()) == (
        0,
        "Maria LopezPER",
    )
    left, right = gold.bounding_box(), suggested.bounding_box()
    assert left["y"] == right["y"]
    assert left["x"] + left["width"] <= right["x"]
    page.locator("#kinds").get_by_text("wrong label").click()
    assert set(page.locator("li:visible .kind").all_text_contents()) == {"wrong label"}


def test_a_wrong_class_is_found(starter):
    records = list(read_corpus([starter / "faq-en.csv"], "en"))
    [right], [wrong] = records[0].classes, records[-1].classes
    copy = replace(records[0], categories={wrong: 1.0}, place=Place("copy", 1))
    findings = audit([*records, copy], "en", folds=3, say=lambda _: None)
    [found] = (
        each for each in findings if each.record is copy and each.suggestion[0].label == right
    )
    assert found.kind is Kind.CLASS
    assert findings.index(found) < 5
    assert found.to_json()["gold"] == [wrong]
    assert any(each.kind is Kind.INCONSISTENT for each in findings if each.record is records[0])


def test_too_few_texts_are_refused():
    with pytest.raises(InputError, match="at least 10 different texts"):
        audit([Record("One."), Record("Two.")] * 10, "en")
