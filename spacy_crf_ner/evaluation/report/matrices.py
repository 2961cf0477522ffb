"""The report's confusion and transition matrices, as rows of shaded cells."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from spacy_crf_ner.evaluation.mistakes import Confusions, Kind, Mistake, count_confusions
from spacy_crf_ner.evaluation.scores import Scores
from spacy_crf_ner.pipeline.ner.component import CrfNer
from spacy_crf_ner.tags import OUTSIDE, ROLES, tag_id, tag_names

MOST_LABELS = 40  # A matrix grows with the square of this, and a larger one cannot be read.
_MOST_PAIRS = 30
_SHADES = 6  # As in report.css.


class Cell(NamedTuple):
    """`gold`, `predicted` and `kind` select a confusion's mistakes. An empty label matches any."""

    value: float
    shade: int
    kind: Kind | None = None
    gold: str = ""
    predicted: str = ""


class Matrix(NamedTuple):
    """None stands for a cell that cannot occur."""

    columns: Sequence[str | Kind]
    rows: Sequence[tuple[str | Kind, Sequence[Cell | None]]]


class ConfusionView(NamedTuple):
    """The whole matrix or, with too many labels for that, the commonest of `n_pairs` errors."""

    matrix: Matrix | None
    pairs: Sequence[Cell] = ()
    n_pairs: int = 0


def confusion_view(scores: Scores, mistakes: Sequence[Mistake], swap: Kind) -> ConfusionView:
    """`swap` is the kind of mistake that takes one label for another."""
    support = {label: score.support for label, score in scores.per_label.items()}
    counts = count_confusions(support, mistakes)
    errors: Confusions = Counter({pair: n for pair, n in counts.items() if pair[0] != pair[1]})
    most_wrong = max(errors.values(), default=1)

    def cell(gold: str | Kind, predicted: str | Kind) -> Cell | None:
        count = counts[gold, predicted]
        if isinstance(gold, Kind):
            if isinstance(predicted, Kind):
                return None
            return Cell(count, _shade(count / most_wrong), gold, predicted=predicted)
        if isinstance(predicted, Kind):
            return Cell(count, _shade(count / most_wrong), predicted, gold=gold)
        if gold == predicted:
            return Cell(count, _shade(count / max(support[gold], 1)))
        return Cell(count, _shade(count / most_wrong), swap, gold, predicted)

    if len(support) > MOST_LABELS:
        commonest = (cell(*pair) for pair, _ in errors.most_common(_MOST_PAIRS))
        return ConfusionView(None, list(filter(None, commonest)), len(errors))
    rows: list[str | Kind] = [*support]
    columns: list[str | Kind] = [*support]
    if swap is Kind.LABEL:
        rows += [Kind.BOUNDARY, Kind.SPURIOUS]
        columns += [Kind.BOUNDARY, Kind.MISSED]
    elif any(predicted is swap for _, predicted in counts):  # Texts that were given no class.
        columns.append(swap)
    return ConfusionView(
        Matrix(columns, [(row, [cell(row, to) for to in columns]) for row in rows])
    )


def transition_matrix(component: CrfNer, support: Mapping[str, int]) -> Matrix:
    """Scores for a move from each tag to each, for the `MOST_LABELS` commonest labels."""
    labels = {number: name for name, number in component.numbers.of.items()}
    commonest = sorted(labels, key=lambda number: -support.get(labels[number], 0))
    shown = sorted(commonest[:MOST_LABELS])
    tags = [OUTSIDE, *(tag_id(label, role) for label in shown for role in range(len(ROLES)))]
    scores = component.head.move_arrays()[0][0][tags][:, tags]
    largest = float(abs(scores[scores > -math.inf]).max()) or 1.0
    cells = [
        [
            Cell(score, _shade(abs(score) / largest)) if math.isfinite(score) else None
            for score in row
        ]
        for row in scores.tolist()
    ]
    names = tag_names([labels[number] for number in shown])
    return Matrix(names, list(zip(names, cells, strict=True)))


def _shade(share: float) -> int:
    return math.ceil(_SHADES * share)
