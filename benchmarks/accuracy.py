"""Train on a public corpus with the defaults, and score the test split as raw text.

Further arguments go to `spacy crf train`. A model already in --output is scored without training.
"""

import argparse
import resource
import subprocess
import sys
import time
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import spacy
from public_corpora import CORPORA, parser, read_split
from spacy.cli.init_config import init_config
from spacy.language import Language

from spacy_crf_ner import EntityStream
from spacy_crf_ner.corpora.record import Record, Span
from spacy_crf_ner.evaluation.result import evaluate
from spacy_crf_ner.pipeline.tokenizers import CHARACTER_LANGUAGES, tokenizer_name

SENTENCES_PER_DOCUMENT = 200


def run_spacy(name: str, *arguments: object) -> None:
    def cpu_seconds() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    started, used = time.perf_counter(), cpu_seconds()
    subprocess.run([sys.executable, "-m", "spacy", *map(str, arguments)], check=True)
    wall, cpu = (time.perf_counter() - started) / 60, (cpu_seconds() - used) / 60
    print(f"{name} trained in {wall:.1f} minutes ({cpu:.1f} of CPU time)")


def train_ours(arguments: argparse.Namespace, extra: list[str]) -> None:
    corpus, folder = CORPORA[arguments.corpus], arguments.corpora / arguments.corpus
    dev = ["--dev", folder / corpus.dev] if corpus.dev else []
    output = ["--lang", corpus.lang, "--output", arguments.output]
    run_spacy("crf_ner", "crf", "train", folder / corpus.train, *dev, *output, *extra)


def train_peer(lang: str, ours: Path, output: Path) -> None:
    """spaCy's recommended CPU config, on our split and with its own early stop."""
    is_characters = lang in CHARACTER_LANGUAGES
    config = init_config(lang="zh" if is_characters else lang, pipeline=["ner"], silent=True)
    if is_characters:
        config["nlp"].update(lang=lang, tokenizer={"@tokenizers": tokenizer_name(lang)})
        config["initialize"]["tokenizer"] = {}
    config["paths"].update(train=str(ours / "data" / "train"), dev=str(ours / "data" / "dev"))
    config["corpora"]["train"]["augmenter"] = {"@augmenters": "spacy_crf_ner.AttachPunctuation.v1"}
    output.mkdir(exist_ok=True)
    config.to_disk(output / "config.cfg")
    run_spacy("spaCy ner", "train", output / "config.cfg", "--output", output)


def join(records: list[Record], joint: str) -> list[Record]:
    documents = []
    for first in range(0, len(records), SENTENCES_PER_DOCUMENT):
        group = records[first : first + SENTENCES_PER_DOCUMENT]
        shifts = accumulate((len(record.text) + len(joint) for record in group), initial=0)
        spans = [
            Span(start + shift, end + shift, label)
            for record, shift in zip(group, shifts, strict=False)
            for start, end, label in record.spans
        ]
        documents.append(Record(joint.join(record.text for record in group), tuple(spans)))
    return documents


def show(name: str, scores: dict[str, Any]) -> None:
    f, p, r = (100 * scores[key] for key in ("ents_f", "ents_p", "ents_r"))
    error = f"  calibration error {scores['ents_ece']:.3f}" if scores.get("ents_ece") else ""
    print(f"{name:<32} F1 {f:5.2f}  P {p:5.2f}  R {r:5.2f}{error}")


def waits(nlp: Language, documents: list[Record]) -> list[int]:
    """For each entity, the tokens fed after its end until it was final."""
    counts = []
    for record in documents:
        doc, stream = nlp.make_doc(record.text), EntityStream(nlp)
        ends = np.array([token.idx + len(token) for token in doc if not token.is_space])
        for token in doc:
            fed = ends.searchsorted(token.idx + len(token), "right")
            found = stream.feed(token.text_with_ws)
            counts += [fed - ends.searchsorted(entity.end, "right") for entity in found]
        counts += [len(ends) - ends.searchsorted(entity.end, "right") for entity in stream.close()]
    return counts


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--output", type=Path, required=True)
    options.add_argument("--peer", action="store_true", help="also train and score spaCy's ner")
    options.add_argument("--streaming", action="store_true", help="also documents and lookahead")
    arguments, extra = options.parse_known_args()
    corpus, best = CORPORA[arguments.corpus], arguments.output / "model-best"
    if not best.exists():
        train_ours(arguments, extra)
    records = read_split(arguments, "test")
    nlp = spacy.load(best)
    show("crf_ner", evaluate(nlp, records).to_json())
    if arguments.streaming:
        documents = join(records, corpus.joint)
        show("crf_ner, joined", evaluate(nlp, documents).to_json())
        nlp = spacy.load(best, config={"components.crf_ner.lookahead": 8})
        show("crf_ner, lookahead 8", evaluate(nlp, records).to_json())
        counts = waits(nlp, documents[:3])
        print(f"Wait: 95% within {np.percentile(counts, 95):.0f} tokens, all within {max(counts)}")
    if arguments.peer:
        peer = arguments.output / "peer"
        if not (peer / "model-best").exists():
            train_peer(corpus.lang, arguments.output, peer)
        show("spaCy ner", evaluate(spacy.load(peer / "model-best"), records).to_json())


if __name__ == "__main__":
    main()
