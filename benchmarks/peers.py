"""Training spaCy's own components, as its documentation recommends, on our tokens and splits.

Run as a script, it is the `spacy` command with a logger that times any training alike.
"""

import resource
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import spacy
import srsly
from spacy.cli import setup_cli
from spacy.cli.init_config import init_config
from spacy.language import Language
from thinc.api import Config, NumpyOps, set_current_ops

from spacy_crf_ner.pipeline.tokenizers import blank_pipeline, tokenizer_name
from spacy_crf_ner.text.languages import CHARACTER_LANGUAGES

LOGGER = "benchmarks.Curve.v1"
CURVE = "curve.json"  # Written last, so a folder without it holds an unfinished run.


def run_spacy(name: str, *arguments: object) -> None:
    def cpu_seconds() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    started, used = time.perf_counter(), cpu_seconds()
    subprocess.run([sys.executable, __file__, *map(str, arguments)], check=True)
    wall, cpu = (time.perf_counter() - started) / 60, (cpu_seconds() - used) / 60
    print(f"{name} trained in {wall:.1f} minutes ({cpu:.1f} of CPU time)")


def ner_config(lang: str, vectors: str | None = None) -> Config:
    """What `spacy init config` gives for a CPU: for efficiency, or with vectors for accuracy."""
    is_characters = lang in CHARACTER_LANGUAGES
    config = init_config(
        lang="zh" if is_characters else lang,
        pipeline=["ner"],
        optimize="accuracy" if vectors else "efficiency",
        silent=True,
    )
    if is_characters:
        config["nlp"].update(lang=lang, tokenizer={"@tokenizers": tokenizer_name(lang)})
        config["initialize"]["tokenizer"] = {}
    config["paths"]["vectors"] = vectors
    config["corpora"]["train"]["augmenter"] = {"@augmenters": "spacy_crf_ner.AttachPunctuation.v1"}
    return config


def spancat_config(lang: str, longest: int) -> Config:
    """What `spacy init config` gives for a CPU, with every n-gram up to `longest` suggested."""
    config = init_config(lang=lang, pipeline=["spancat"], optimize="efficiency", silent=True)
    config["components"]["spancat"]["suggester"]["sizes"] = list(range(1, longest + 1))
    config["nlp"]["batch_size"] = 32  # A thousand texts' n-grams would not fit in memory.
    return config


def textcat_config(lang: str) -> Config:
    """The default `textcat`, an ensemble, with the best checkpoint chosen by accuracy."""
    nlp = blank_pipeline(lang)
    nlp.add_pipe("textcat")
    config = nlp.config.copy()
    config["training"]["score_weights"] = {"cats_score": 0.0, "cats_micro_f": 1.0}
    config["initialize"]["tokenizer"] = {}
    return config


def train_peer(config: Config, data: Path, output: Path, seed: int = 0) -> None:
    """Train to spaCy's own early stop, unless `output` holds a finished run."""
    if (output / CURVE).exists():
        return
    config["paths"].update(train=str(data / "train"), dev=str(data / "dev"))
    config["system"]["seed"] = seed
    config["training"]["logger"] = {"@loggers": LOGGER, "path": str(output / CURVE)}
    output.mkdir(parents=True, exist_ok=True)
    config.to_disk(output / "config.cfg")
    run_spacy("spaCy", "train", output / "config.cfg", "--output", output)


@spacy.registry.loggers(LOGGER)
def make_curve_logger(path: str) -> Callable[..., Any]:
    """Records each dev score with the CPU seconds of training so far."""

    def set_up(nlp: Language, stdout: IO[str] = sys.stdout, stderr: IO[str] = sys.stderr) -> Any:
        started, curve = time.process_time(), []

        def log_step(info: dict[str, Any] | None) -> None:
            if info:
                curve.append({"seconds": time.process_time() - started, "score": info["score"]})
                print(info["step"], curve[-1], file=stdout, flush=True)

        def finalize() -> None:
            if sys.exception() is None:
                srsly.write_json(path, curve)

        return log_step, finalize

    return set_up


if __name__ == "__main__":
    set_current_ops(NumpyOps(use_blis=False))  # BLIS is slow on processors newer than itself.
    setup_cli()
