from pathlib import Path

import pytest

from spacy_crf_ner.errors import InputError
from spacy_crf_ner.tagging.folders import write_folder
from spacy_crf_ner.tagging.jobs import Tagged
from spacy_crf_ner.tagging.sources import Source


def files_in(folder):
    return sorted(
        path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()
    )


def test_the_output_mirrors_the_input(run_command, model_path, write_records, tmp_path):
    given, output = tmp_path / "in", tmp_path / "out"
    first = write_records(given / "a.jsonl")
    write_records(given / "2024" / "a.jsonl", extra=["{"])
    for name in ("empty.ndjson", "notes.md", "_SUCCESS"):
        (given / name).touch()
    result = run_command("tag", model_path(), given, "--output", output)
    assert files_in(output) == ["2024/a.jsonl", "_BAD_RECORDS", "a.jsonl", "empty.ndjson"]
    assert (output / "a.jsonl").read_text() == run_command("tag", model_path(), first).stdout
    assert (output / "2024/a.jsonl").read_text() == (output / "a.jsonl").read_text()
    assert "a.jsonl:31: " in (output / "_BAD_RECORDS").read_text()
    assert (result.exit_code, result.stdout) == (1, "")
    assert "notes.md: skipped" in result.stderr
    assert "_SUCCESS" not in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a", "-o", "b"], "not an empty folder"),
        (["a", "-o", "a/x.jsonl"], "not an empty folder"),
        (["a", "b", "-o", "out"], "would both be written"),
        (["a", "a/x.jsonl", "-o", "out"], "given twice"),
        (["empty", "-o", "out"], "holds no .jsonl"),
        (["a", "bad.txt", "-o", "out"], "not utf-8"),
        (["a", "--ray", "local"], "need an --output"),
    ],
)
def test_a_failure_changes_nothing(
    arguments, message, run_command, model_path, write_records, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    for name in "ab":
        write_records(tmp_path / name / "x.jsonl", 2)
    Path("empty").mkdir()
    Path("bad.txt").write_bytes(b"\xff")
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
    result = run_command("tag", model_path(), *arguments)
    assert (result.exit_code, message in result.stderr) == (1, True)
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")} == before


def test_files_that_come_meanwhile_are_kept(tmp_path):
    source, output = Source(Path("-")), tmp_path / "out"

    def results():
        yield Tagged(source, "{}\n")
        assert not output.exists()
        output.mkdir()
        (output / "mine").touch()

    with pytest.raises(InputError, match="not an empty folder"):
        write_folder(results(), [(source, Path("stdin.jsonl"))], output)
    assert files_in(tmp_path) == ["out/mine"]
