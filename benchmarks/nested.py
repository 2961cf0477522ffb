"""Nested entities beside spaCy's `spancat`: F1 over all spans, and speed in one run.

Further arguments go to `spacy crf train`. Models already in --output are scored without training.
"""

import time
from pathlib import Path

import spacy
from peers import run_spacy, spancat_config, train_peer
from public_corpora import CORPORA, parser, read_split
from spacy.language import Language
from thinc.api import NumpyOps, set_current_ops

from spacy_crf_ner.corpora.record import Record
from spacy_crf_ner.evaluation.result import evaluate
from spacy_crf_ner.training.preparation import cut_into_passages

COVERED = 0.995  # Of the training spans, by the suggester's n-grams.


def longest_ngram(nlp: Language, records: list[Record]) -> int:
    lengths = sorted(
        len(nlp.make_doc(record.text[start:end]))
        for record in records
        for start, end, _ in record.spans
    )
    return lengths[int(COVERED * len(lengths))]


def score(name: str, nlp: Language, records: list[Record]) -> float:
    result = evaluate(nlp, records)
    assert result.entities and result.inner
    error = "" if result.calibration_error is None else f"  ECE {result.calibration_error:.3f}"
    f1, inner = 100 * result.entities.micro.f1, result.inner
    recall = f"recall of {inner.support} inner spans {100 * inner.recall:.1f}"
    print(f"{name:<10} F1 {f1:.1f}  {recall}{error}")
    return f1


def speed(path: Path, texts: list[str], batch_size: int) -> float:
    """Tokens a second, on text that is new to this copy of the pipeline."""
    nlp = spacy.load(path)
    nlp("A first text loads the kernels.")
    started = time.process_time()
    tokens = sum(map(len, nlp.pipe(texts, batch_size=batch_size)))
    return tokens / (time.process_time() - started)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--output", type=Path, required=True)
    options.add_argument("--peer-steps", type=int, help="also train spancat, for at most so many")
    arguments, extra = options.parse_known_args()
    set_current_ops(NumpyOps(use_blis=False))
    corpus, output = CORPORA[arguments.corpus], arguments.output
    folder, best = arguments.corpora / arguments.corpus, output / "model-best"
    if not best.exists():
        files = [folder / corpus.train, "--dev", folder / str(corpus.dev), "--output", output]
        run_spacy("Ours", "crf", "train", *files, "--lang", corpus.lang, "--nested", *extra)
    nlp, test = spacy.load(best), read_split(arguments, "test", nested=True)
    ours = score("crf_ner", nlp, test)
    if not arguments.peer_steps:
        return
    longest = longest_ngram(nlp, read_split(arguments, "train", nested=True))
    config = spancat_config(corpus.lang, longest)
    config["training"]["max_steps"] = arguments.peer_steps
    train_peer(config, output / "data", output / "spancat")
    peer = output / "spancat" / "model-best"
    passages = [each for record in test for each in cut_into_passages(record, nlp)]
    theirs = score("spancat", spacy.load(peer), passages)
    fewer = 1 - (100 - ours) / (100 - theirs)
    print(f"With n-grams up to {longest}, ours makes {fewer:.0%} fewer errors")
    texts = [each.text for each in passages]
    fastest = max(speed(peer, texts, size) for size in (4, 32, 256))
    own = speed(best, texts, 1000)
    print(f"Tokens a second: {own:,.0f} against {fastest:,.0f} ({own / fastest:.1f}x)")


if __name__ == "__main__":
    main()
