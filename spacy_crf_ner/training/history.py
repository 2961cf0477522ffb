"""The curves of a training run, kept in the pipeline's meta so that they travel with it."""

from typing import Any, TypedDict

HISTORY_KEY = "crf_history"
STEPS_KEY = "crf_steps"  # Updates made when the pipeline was saved.


class Evaluation(TypedDict):
    """One evaluation on the dev set."""

    step: int  # Updates made so far.
    epoch: int
    loss: float  # Per token, since the evaluation before.
    score: float  # The weighted dev score that chooses the best model: entity F1 by default.
    seconds: float


def read_history(meta: dict[str, Any]) -> list[Evaluation]:
    """Empty for a pipeline that `spacy crf train` did not make."""
    return meta.get(HISTORY_KEY, [])
