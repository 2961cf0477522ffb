import runpy
from pathlib import Path

import pytest

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


def test_dry_run_prints_the_whole_table(monkeypatch, capsys):
    monkeypatch.syspath_prepend(BENCHMARKS)
    monkeypatch.setattr("sys.argv", ["gpu.py", "--dry-run"])
    monkeypatch.setattr("crf_speed.SECONDS_PER_FIGURE", 1e-9)
    with pytest.raises(SystemExit) as stopped:
        runpy.run_path(str(BENCHMARKS / "gpu.py"), run_name="__main__")
    assert not stopped.value.code
    heading, *rows = capsys.readouterr().out.splitlines()
    assert heading.startswith("Dry run on the CPU")
    assert len(rows) == 12
