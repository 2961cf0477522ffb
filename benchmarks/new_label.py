"""Train without one label, then add it from 50 sentences that mark nothing else."""

import random
from dataclasses import replace
from pathlib import Path

import spacy
from peers import run_spacy
from public_corpora import CORPORA, parser, read_split

from spacy_crf_ner.corpora.docs import write_docs
from spacy_crf_ner.corpora.record import Record
from spacy_crf_ner.evaluation.result import evaluate
from spacy_crf_ner.pipeline.tokenizers import blank_pipeline

SENTENCES = 50


def only(records: list[Record], labels: set[str]) -> list[Record]:
    return [replace(r, spans=tuple(s for s in r.spans if s.label in labels)) for r in records]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("label")
    options.add_argument("--output", type=Path, required=True)
    options.add_argument("--split", choices=["dev", "test"], default="test")
    arguments = options.parse_args()
    lang, folder, new = CORPORA[arguments.corpus].lang, arguments.output, {arguments.label}
    records, scored = read_split(arguments, "train"), read_split(arguments, arguments.split)
    old = {span.label for record in records for span in record.spans} - new
    marked = [record for record in only(records, new) if record.spans]
    write_docs(only(records, old), blank_pipeline(lang), folder / "old.spacy")
    write_docs(
        random.Random(0).sample(marked, SENTENCES), blank_pipeline(lang), folder / "new.spacy"
    )

    def train(name: str, corpora: list[str], *options: object) -> Path:
        files, best = [folder / corpus for corpus in corpora], folder / name / "model-best"
        if not best.exists():
            run_spacy(name, "crf", "train", *files, "-l", lang, "-o", folder / name, *options)
        nlp = spacy.load(best)
        scores = [evaluate(nlp, only(scored, each), labels=each).to_json() for each in (old, new)]
        print(name, "F1: old labels {:.2%}, new {:.2%}".format(*(s["ents_f"] for s in scores)))
        return best

    before = train("before", ["old.spacy"])
    first = train("first-step", ["new.spacy"], "--from", before)
    train("second-step", ["old.spacy", "new.spacy"], "--from", first, "--training.max_epochs", 3)


if __name__ == "__main__":
    main()
