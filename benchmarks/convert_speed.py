"""Time `spacy convert` and `spacy crf convert` on a token-per-line file, then ours at 10x the size.

    python benchmarks/convert_speed.py peoples-daily/example.train --lang zh

Each is a whole command, start-up included; the fastest of the repeats is reported. Needs a Unix.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from spacy.tokens import DocBin

SCALE = 10
RSS_UNITS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def measure(*arguments: object) -> Cost:
    command = [sys.executable, "-m", "spacy", *map(str, arguments)]
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    seconds = time.perf_counter() - started
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / RSS_UNITS_PER_MB)


def count_tokens(folder: Path) -> int:
    bins = (DocBin().from_disk(path) for path in folder.glob("*.spacy"))
    return sum(len(tokens) for doc_bin in bins for tokens in doc_bin.tokens)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--lang", default="zh")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        large = scratch / "large.txt"
        large.write_bytes((options.corpus.read_bytes().rstrip() + b"\n\n") * SCALE)
        theirs = ["convert", options.corpus, "--converter", "ner", "--n-sents"]
        ours = ["crf", "convert", "--lang", options.lang]
        # Each command takes its output folder last. spaCy advises 10 sentences to a Doc.
        commands = {
            "spacy convert -n 1": [*theirs, 1],
            "spacy convert -n 10": [*theirs, 10],
            "spacy crf convert": [*ours, options.corpus, "--output"],
            f"spacy crf convert, {SCALE}x": [*ours, large, "--output"],
        }
        costs: dict[str, list[Cost]] = {title: [] for title in commands}
        for _ in range(options.repeats):
            for title, command in commands.items():
                (scratch / title).mkdir(exist_ok=True)
                costs[title].append(measure(*command, scratch / title))
        best = {title: min(runs) for title, runs in costs.items()}
        print(f"{'command':<24}{'tokens':>12}{'seconds':>10}{'CPU s':>10}{'peak MB':>10}")
        for title, cost in best.items():
            figures = f"{cost.seconds:>10.1f}{cost.cpu_seconds:>10.1f}{cost.megabytes:>10.0f}"
            print(f"{title:<24}{count_tokens(scratch / title):>12,}{figures}")
    *peers, small, big = best.values()
    print(f"\nSpeed against the faster spacy convert: {min(peers).seconds / small.seconds:.1f}x")
    print(
        f"At {SCALE}x the size: {big.seconds / small.seconds:.1f}x the time, "
        f"{big.megabytes / small.megabytes:.2f}x the memory"
    )


if __name__ == "__main__":
    main()
