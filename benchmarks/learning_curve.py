"""F1 against the number of labelled sentences, beside spaCy's `ner` tuned from a pipeline."""

import random
from dataclasses import replace
from pathlib import Path
from statistics import mean

import matplotlib.pyplot as plt
import spacy
from few_labels import score, shuffled_sentences, train_on
from public_corpora import parser, read_split
from spacy.language import Language
from spacy.training import Example
from spacy.util import fix_random_seed, minibatch
from thinc.api import NumpyOps, set_current_ops

from spacy_crf_ner.corpora.docs import to_doc
from spacy_crf_ner.corpora.record import Record, Span
from spacy_crf_ner.evaluation.result import evaluate
from spacy_crf_ner.training.preparation import choose_dev_set

MOST_EPOCHS, PATIENCE = 30, 5
# The peer's own names for the corpus's labels, so that it keeps what it knows of them.
PEERS_NAMES = {"PER": "PERSON", "LOC": "GPE", "MISC": "NORP"}


def renamed(records: list[Record]) -> list[Record]:
    def rename(span: Span) -> Span:
        return span._replace(label=PEERS_NAMES.get(span.label, span.label))

    return [replace(each, spans=tuple(map(rename, each.spans))) for each in records]


def tune_peer(name: str, records: list[Record]) -> Language:
    """Until the same held-out tenth as ours has not improved for some epochs."""
    nlp = spacy.load(name, enable=["ner"])
    train, dev = choose_dev_set(records, None, streamed=False, say=lambda _: None)
    examples = [Example(nlp.make_doc(each.text), to_doc(each, nlp)) for each in train]
    for span in (span for record in records for span in record.spans):
        nlp.get_pipe("ner").add_label(span.label)
    optimizer, best = nlp.resume_training(), (-1.0, 0, b"")
    for epoch in range(MOST_EPOCHS):
        random.shuffle(examples)
        for batch in minibatch(examples, 8):
            nlp.update(batch, sgd=optimizer, drop=0.2)
        if (f1 := evaluate(nlp, dev).to_json()["ents_f"]) >= best[0]:
            best = f1, epoch, nlp.get_pipe("ner").model.to_bytes()
        elif epoch - best[1] >= PATIENCE:
            break
    nlp.get_pipe("ner").model.from_bytes(best[2])
    return nlp


def plot(sizes: list[int], curves: dict[str, list[float]], path: Path) -> None:
    figure, axes = plt.subplots(figsize=(6, 3.6), layout="constrained")
    for name, scores in curves.items():
        axes.plot(sizes, scores, "o-", label=name)
    axes.set(xscale="log", xlabel="Labelled sentences", ylabel="Test F1")
    axes.set_xticks(sizes, map(str, sizes))
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend()
    with plt.rc_context({"svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--output", type=Path, required=True)
    options.add_argument("--sizes", type=int, nargs="+", default=[50, 100, 200, 400, 800])
    options.add_argument("--seeds", type=int, default=1)
    options.add_argument("--peer", default="en_core_web_lg")
    arguments = options.parse_args()
    set_current_ops(NumpyOps(use_blis=False))
    test = renamed(read_split(arguments, "test"))
    curves: dict[str, list[float]] = {"crf_ner": [], f"ner from {Path(arguments.peer).name}": []}
    for size in arguments.sizes:
        ours, theirs = [], []
        for seed in range(arguments.seeds):
            records = shuffled_sentences(arguments, seed)[:size]
            nlp = train_on(records, arguments, arguments.output / f"random-{seed}-{size}")
            ours.append(score(nlp, arguments).to_json())
            fix_random_seed(seed)
            theirs.append(evaluate(tune_peer(arguments.peer, renamed(records)), test).to_json())
        for curve, runs in zip(curves.values(), (ours, theirs), strict=True):
            curve.append(100 * mean(run["ents_f"] for run in runs))
        shown = ", ".join(f"{name} {curve[-1]:.1f}" for name, curve in curves.items())
        print(f"{size}: {shown}; our calibration error {mean(run['ents_ece'] for run in ours):.3f}")
    plot(arguments.sizes, curves, arguments.output / "learning-curve.svg")


if __name__ == "__main__":
    main()
