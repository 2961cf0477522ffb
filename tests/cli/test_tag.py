import json

import pytest

from spacy_crf_ner.tagging import sources

TEXT = "Pat Jones visited Seoul."


def records(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def texts(record):
    return [entity["text"] for entity in record["ents"]]


def test_running_text(run_command, model_path, shared, entities_of):
    text = f"{TEXT}\r\nWe asked Pat\r\nJones."
    result = run_command("tag", model_path(), stdin=text.encode())
    assert [tuple(record.values()) for record in records(result)] == entities_of(shared()(text))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
def test_lines_as_they_are_saved(run_command, model_path, tmp_path, monkeypatch, encoding):
    monkeypatch.setattr(sources, "_BYTES_AT_ONCE", 5)
    (tmp_path / "in.txt").write_bytes("我叫李小华。\r\n\r\n住在南京。".encode(encoding))
    option = [] if "utf-8" in encoding else ["--encoding", encoding]
    result = run_command("tag", model_path("zh"), tmp_path / "in.txt", "--lines", *option)
    assert [(record["text"], texts(record)) for record in records(result)] == [
        ("我叫李小华。", ["李小华"]),
        ("", []),
        ("住在南京。", ["南京"]),
    ]


def test_bad_records_are_reported_and_the_job_goes_on(
    run_command, model_path, tmp_path, monkeypatch
):
    monkeypatch.setattr(sources, "LONGEST_LINE", 100_000)
    good = b'{"id": 1.10, "text": "Pat Jones visited Seoul."}'
    bad = [b"{", b"[]", b'{"text": 1}', b'{"text": "\xff"}', rb'{"text": "\ud800"}', b"[" * 50_000]
    bad += [b'{"text": "", "ents": []}', b'{"text": "' + b"a" * 200_000 + b'"}']
    (tmp_path / "in.jsonl").write_bytes(b"\n".join([good, *bad, b"", good]))
    result = run_command("tag", model_path(), tmp_path / "in.jsonl")
    assert result.exit_code == 1
    assert [texts(record) for record in records(result)] == [["Pat Jones", "Seoul"]] * 2
    assert result.stdout.startswith('{"id": 1.10, ')
    assert all(f"in.jsonl:{number}: " in result.stderr for number in range(2, 2 + len(bad)))


def test_threshold(run_command, model_path):
    assert run_command("tag", model_path(), "--threshold", 1, stdin=TEXT).stdout == ""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.txt"], "no such file"),
        (["--encoding", "x"], "Unknown"),
        (["--lookahead", 1], "from 2"),
    ],
)
def test_bad_arguments(run_command, model_path, arguments, message):
    result = run_command("tag", model_path(), *arguments, stdin=TEXT)
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr


def test_a_missing_pipeline(run_command):
    result = run_command("tag", "no_such_pipeline", stdin=TEXT)
    assert result.exit_code == 1
    assert "Cannot load the pipeline 'no_such_pipeline'" in result.stderr


def test_a_classifier_prints_its_top_classes_for_each_line(run_command, classifier_path):
    result = run_command("tag", classifier_path("faq-en.csv"), stdin="I lost my card\n\n")
    asked, blank = map(json.loads, result.stdout.splitlines())
    assert list(asked) == ["text", "cats"]
    assert next(iter(asked["cats"])) == "lost_card"
    assert list(asked["cats"].values()) == sorted(asked["cats"].values(), reverse=True)
    assert len(asked["cats"]) == 3
    assert blank == {"text": "", "cats": {}}
    sure = run_command("tag", classifier_path("faq-en.csv"), "--threshold", 0.5, stdin="lost card")
    assert list(json.loads(sure.stdout)["cats"]) == ["lost_card"]


def test_a_joint_pipeline_prints_both_or_streams(run_command, classifier_path):
    def tag(*options, text="Wake me at 7 am"):
        return run_command("tag", classifier_path("intents-en.jsonl"), *options, stdin=text)

    both = json.loads(tag("--top", 1).stdout)
    assert (list(both["cats"]), both["ents"][0]["text"]) == (["set_alarm"], "7 am")
    assert json.loads(tag("--top", 0).stdout)["label"] == "time"
    labelled = '{"text": "Wake me", "cats": {}}'
    assert "--cats-key" in tag("--jsonl", text=labelled).stderr
    assert json.loads(tag("--jsonl", "--cats-key", "guess", text=labelled).stdout)["cats"] == {}
