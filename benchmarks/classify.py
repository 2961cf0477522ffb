"""Train a classifier on a public corpus with the defaults, and score it beside its peers.

Further arguments go to `spacy crf train`. A model already in --output is scored without training.
"""

import argparse
import zlib
from pathlib import Path

import spacy
import srsly
from accuracy import show
from peers import run_spacy, textcat_config, train_peer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

from spacy_crf_ner.corpora.reading import read_corpus
from spacy_crf_ner.corpora.record import Record
from spacy_crf_ner.evaluation.result import evaluate

# Language, and the training, dev and test files. Without a dev file, a tenth is held out.
CORPORA = {
    "taipei-qa": ("zh", "Taipei_QA_new.txt", None, None),
    "banking77": ("en", "train.csv", None, "test.csv"),
    "thucnews-titles": ("zh", "dev.txt", None, "test.txt"),
    "snips": ("en", "train", "dev", "test"),
}


def split_by_hash(source: Path, lang: str, folder: Path) -> tuple[Path, Path]:
    """Of the distinct lines, the test set is those whose question's CRC-32 divides by 5."""
    pairs = dict.fromkeys((each.text, *each.classes) for each in read_corpus([source], lang))
    paths = folder / "train.jsonl", folder / "test.jsonl"
    folder.mkdir(parents=True, exist_ok=True)
    for is_test, path in enumerate(paths):
        own = (pair for pair in pairs if (zlib.crc32(pair[0].encode()) % 5 == 0) == is_test)
        srsly.write_jsonl(path, ({"text": text, "label": label} for text, label in own))
    return paths


def svm_accuracy(lang: str, train: list[Record], test: list[Record]) -> float:
    kinds = [("char", (1, 3))] if lang == "zh" else [("word", (1, 2)), ("char_wb", (2, 5))]
    features = [TfidfVectorizer(analyzer=a, ngram_range=n, sublinear_tf=True) for a, n in kinds]
    svm = make_pipeline(make_union(*features), LinearSVC())
    svm.fit([each.text for each in train], [each.classes[0] for each in train])
    return svm.score([each.text for each in test], [each.classes[0] for each in test])


def score(name: str, path: Path, test: list[Record]) -> None:
    scores = evaluate(spacy.load(path), test).to_json()
    print(f"{name:<32} accuracy {100 * scores['cats_accuracy']:5.2f}")
    if scores["ents_f"] is not None:
        show(f"{name}, slots", scores)


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("corpus", choices=CORPORA)
    options.add_argument("--corpora", type=Path, default=Path("assets/public"))
    options.add_argument("--output", type=Path, required=True)
    options.add_argument("--peer", action="store_true", help="also train spaCy's textcat")
    arguments, extra = options.parse_known_args()
    lang, *names = CORPORA[arguments.corpus]
    train, dev, test = (name and arguments.corpora / arguments.corpus / name for name in names)
    output, peer = arguments.output, arguments.output / "peer"
    if test is None:
        train, test = split_by_hash(train, lang, output / "split")
    if not (output / "model-best").exists():
        where = ["--lang", lang, "--output", output, *(["--dev", dev] if dev else [])]
        run_spacy("Ours", "crf", "train", train, *where, *extra)
    if arguments.peer:
        train_peer(textcat_config(lang), output / "data", peer)
    records = list(read_corpus([test], lang))
    score("Ours", output / "model-best", records)
    if arguments.peer:
        score("spaCy textcat", peer / "model-best", records)
    accuracy = svm_accuracy(lang, list(read_corpus([train], lang)), records)
    print(f"{'TF-IDF and LinearSVC':<32} accuracy {100 * accuracy:5.2f}")


if __name__ == "__main__":
    main()
