"""How many labelled sentences `suggest` saves, with a corpus's labels standing in for a person.

Both start from the same random sentences. Each round trains a model, which picks the next ones.
"""

from pathlib import Path

import numpy as np
from few_labels import score, shuffled_sentences, train_on
from public_corpora import parser
from spacy.language import Language

from spacy_crf_ner.corpora.record import Record
from spacy_crf_ner.labelling.suggesting import suggest

LONGEST = 400  # Characters. `suggest` would cut a longer text, whose parts have no labels here.


def needed(target: float, sizes: list[int], scores: list[float]) -> float:
    """How many random sentences reach that F1, by a straight line through F1 against log size."""
    slope, intercept = np.polyfit(np.log(sizes), scores, 1)
    return float(np.exp((target - intercept) / slope))


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--output", type=Path, required=True)
    options.add_argument("--rounds", type=int, nargs="+", default=[50, 100, 150, 200])
    options.add_argument("--random", type=int, nargs="+", default=[100, 200, 400, 800])
    options.add_argument("--seeds", type=int, default=1)
    arguments = options.parse_args()
    sizes, scores, finals, lengths = [], [], [], []
    for seed in range(arguments.seeds):

        def run(name: str, records: list[Record], seed: int = seed) -> tuple[Language, float]:
            nlp = train_on(records, arguments, arguments.output / f"{name}-{seed}-{len(records)}")
            f1 = 100 * score(nlp, arguments).to_json()["ents_f"]
            print(f"Seed {seed}, {name}, {len(records)} sentences: {f1:.1f}")
            return nlp, f1

        every = shuffled_sentences(arguments, seed)
        pool = {each.text.strip(): each for each in every if len(each.text) <= LONGEST}
        chosen = every[: arguments.rounds[0]]
        nlp, f1 = run("random", chosen)
        for size in arguments.rounds[1:]:
            picked = suggest(nlp, pool.values(), size - len(chosen), labelled=chosen)
            chosen += (pool[each.doc.text] for each in picked)
            nlp, f1 = run("suggested", chosen)
        finals.append(f1)
        lengths.append(
            np.mean([len(r.text) for r in chosen]) / np.mean([len(r.text) for r in every])
        )
        sizes += arguments.random
        scores += (run("random", every[:size])[1] for size in arguments.random)
    last, f1, longer = arguments.rounds[-1], float(np.mean(finals)), np.mean(lengths)
    random = needed(f1, sizes, scores)
    print(f"{last} suggested sentences score {f1:.1f}, as {random:.0f} random ones do.")
    saved = 1 - last / random, 1 - last * longer / random
    print("That saves {:.0%} of the sentences, and {:.0%} of the text.".format(*saved))


if __name__ == "__main__":
    main()
