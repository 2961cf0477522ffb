"""Train on a public corpus's entities with the defaults, and score the test split as raw text.

Further arguments go to `spacy crf train`. Models already in --output are scored without training.
"""

import argparse
from itertools import accumulate
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
import spacy
import srsly
from peers import CURVE, LOGGER, ner_config, run_spacy, train_peer
from public_corpora import CORPORA, parser, read_split
from spacy.language import Language

from spacy_crf_ner import EntityStream
from spacy_crf_ner.corpora.record import Record, Span
from spacy_crf_ner.evaluation.result import evaluate

SENTENCES_PER_DOCUMENT = 200


def train_ours(arguments: argparse.Namespace, seed: int, extra: list[str]) -> Language:
    corpus, output = CORPORA[arguments.corpus], arguments.output / f"seed-{seed}"
    if not (output / "model-best").exists():
        files = {split: arguments.output / f"{split}.jsonl" for split in ("train", "dev")}
        arguments.output.mkdir(parents=True, exist_ok=True)
        for split, path in files.items():
            if getattr(corpus, split) and not path.exists():
                records = read_split(arguments, split)
                srsly.write_jsonl(path, ({"text": r.text, "label": r.spans} for r in records))
        settings = ["--lang", corpus.lang, "--output", output, "--system.seed", seed, *extra]
        settings += ["--training.logger.@loggers", LOGGER, "--training.logger.path", output / CURVE]
        settings += ["--dev", files["dev"]] if corpus.dev else []
        settings += ["--vectors", arguments.vectors] if arguments.vectors else []
        run_spacy("crf_ner", "crf", "train", files["train"], *settings)
    return spacy.load(output / "model-best")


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


def score_seeds(name: str, models: list[Language], records: list[Record]) -> float:
    scores = [evaluate(nlp, records).to_json() for nlp in models]
    for seed, each in enumerate(scores):
        show(f"{name}, seed {seed}", each)
    keys = ("ents_f", "ents_p", "ents_r", "ents_ece")
    means = {key: mean(each.get(key) or 0 for each in scores) for key in keys}
    show(f"{name}, mean", means)
    return means["ents_f"]


def compare_times(ours: list[dict[str, Any]], theirs: list[dict[str, Any]]) -> None:
    """CPU seconds. Both curves count evaluations, and leave out start-up."""
    best = max(theirs, key=lambda point: point["score"])
    reached = next((point["seconds"] for point in ours if point["score"] >= best["score"]), None)
    verdict = f"{reached:.1f} s ({best['seconds'] / reached:.1f}x)" if reached else "never"
    print(
        f"spaCy's best dev F1, {100 * best['score']:.1f}: {best['seconds']:.0f} s; ours {verdict}"
    )


def score_streaming(best: Path, records: list[Record], joint: str) -> None:
    documents = join(records, joint)
    show("crf_ner, joined", evaluate(spacy.load(best), documents).to_json())
    nlp = spacy.load(best, config={"components.crf_ner.lookahead": 8})
    show("crf_ner, lookahead 8", evaluate(nlp, records).to_json())
    counts = waits(nlp, documents[:3])
    print(f"Wait: 95% within {np.percentile(counts, 95):.0f} tokens, all within {max(counts)}")


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--output", type=Path, required=True)
    options.add_argument("--seeds", type=int, default=1)
    options.add_argument("--peer-seeds", type=int, default=0, help="runs of spaCy's ner")
    options.add_argument("--vectors", help="for ours and, if it is a pipeline, for spaCy's ner")
    options.add_argument("--streaming", action="store_true", help="also documents and lookahead")
    arguments, extra = options.parse_known_args()
    corpus, first = CORPORA[arguments.corpus], arguments.output / "seed-0"
    records = [Record(each.text, each.spans) for each in read_split(arguments, "test")]
    models = [train_ours(arguments, seed, extra) for seed in range(arguments.seeds)]
    our_f1 = score_seeds("crf_ner", models, records)
    if arguments.streaming:
        score_streaming(first / "model-best", records, corpus.joint)
    if peers := [arguments.output / f"spacy-{seed}" for seed in range(arguments.peer_seeds)]:
        for seed, peer in enumerate(peers):
            train_peer(ner_config(corpus.lang, arguments.vectors), first / "data", peer, seed)
        f1 = score_seeds("spaCy ner", [spacy.load(peer / "model-best") for peer in peers], records)
        print(f"Ours makes {1 - (1 - our_f1) / (1 - f1):.0%} fewer errors")
        compare_times(srsly.read_json(first / CURVE), srsly.read_json(peers[0] / CURVE))


if __name__ == "__main__":
    main()
