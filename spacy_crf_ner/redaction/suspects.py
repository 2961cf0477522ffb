"""Words that may well lie in an entity, whether or not the best path puts them in one."""

from collections.abc import Collection

import numpy as np
from spacy.language import Language

from spacy_crf_ner.pipeline.ner.head import MoveArrays
from spacy_crf_ner.pipeline.ner.recognizer import Entity, Recognizer
from spacy_crf_ner.pipeline.ner.scores import Scores
from spacy_crf_ner.streaming.stream import EntityStream
from spacy_crf_ner.tags import INSIDE, LAST, ROLES


class SuspectingStream(EntityStream):
    """Also finds each word whose probability of having one of `labels` is at least `least`.

    A probability is given the word's window alone, so it does not depend on how the text was cut.
    A suspect that may continue the one before it reaches back over that one.
    """

    def __init__(self, nlp: Language) -> None:
        super().__init__(nlp)
        self._labels: list[int] = []
        self._least = 1.0
        self._suspects: list[Entity] = []
        self._scored_words = self._scored_windows = 0
        self._starts_sentence = True  # The next window does.
        # The last suspect's start and window, and the word that could continue it.
        self._chain = 0, 0, -1

    def suspect(self, labels: Collection[str], least: float) -> None:
        self._labels = [
            at for at, name in enumerate(self.component.numbers.names) if name in labels
        ]
        self._least = least

    def collect_suspects(self) -> list[Entity]:
        suspects, self._suspects = self._suspects, []
        return suspects

    def _decode(self, recognizer: Recognizer, scores: Scores) -> None:
        if not self._labels:
            return super()._decode(recognizer, scores)
        suspects, chain = self._find_suspects(recognizer, scores)
        super()._decode(recognizer, scores)  # If it fails, nothing has changed.
        self._suspects += suspects
        self._chain, self._starts_sentence = chain, not scores.windows[-1, 2]
        self._scored_words += len(scores.cores)
        self._scored_windows += len(scores.windows)
        return None

    def _find_suspects(
        self, recognizer: Recognizer, scores: Scores
    ) -> tuple[list[Entity], tuple[int, int, int]]:
        roles = self._roles(recognizer, scores)
        by_label = roles.sum(2)
        rows = np.flatnonzero((inside := by_label.sum(1)) >= self._least)
        continues = roles[rows, :, INSIDE : LAST + 1].sum((1, 2)) >= self._least
        windows = self._scored_windows + scores.windows[:, 0].cumsum().searchsorted(rows, "right")
        spans = self._words.spans[rows + (self._scored_words - self._forgotten)]
        suspects, (first, its_window, awaited) = [], self._chain
        for row, goes_on, window, (start, end), label in zip(
            *(
                each.tolist()
                for each in (rows, continues, windows, spans, by_label[rows].argmax(1))
            ),
            strict=True,
        ):
            word = self._scored_words + row
            # Text from before the previous window may already have been shown.
            is_joined = goes_on and word == awaited and window - its_window <= 1
            if not any(map(str.isalnum, self._between(start, end))):
                awaited += is_joined
                continue
            reach = first if is_joined else start
            name = str(recognizer.labels.names[self._labels[label]])
            suspects.append(Entity(reach, end, name, self._between(reach, end), float(inside[row])))
            first, its_window, awaited = start, window, word + 1
        return suspects, (first, its_window, awaited)

    def _roles(self, recognizer: Recognizer, scores: Scores) -> np.ndarray:
        """`[core words, labels, roles]`, from the layer in which each word is most suspect."""
        best = None
        for own, moves in zip(
            scores.by_layer(len(recognizer.moves)), recognizer.moves, strict=True
        ):
            tags = _window_marginals(own, moves, recognizer.temperature, self._starts_sentence)
            roles = tags[:, 1:].reshape(len(tags), -1, len(ROLES))[:, self._labels]
            if best is not None:
                is_less = roles.sum((1, 2)) <= best.sum((1, 2))
                roles[is_less] = best[is_less]
            best = roles
        return roles


def _window_marginals(
    scores: Scores, moves: MoveArrays, temperature: float, starts_sentence: bool
) -> np.ndarray:
    """`[core words, tags]`, each given the scores of its core and right context."""
    from spacy_crf_ner.crf.posterior import Posterior

    transitions, start, end = moves
    lengths, goes_on = scores.windows[:, :2], scores.windows[:, 2] > 0
    is_core = np.tile([True, False], len(lengths)).repeat(lengths.ravel())
    rows = np.empty((len(is_core), len(transitions)))
    rows[is_core], rows[~is_core] = scores.cores, scores.previews
    offsets = np.append(0, lengths.sum(1).cumsum())
    rows[offsets[:-1][np.append(starts_sentence, ~goes_on[:-1])]] += start
    rows[offsets[1:][~goes_on] - 1] += end
    rows /= temperature
    posterior = Posterior(rows, lambda: rows, offsets, transitions / temperature)
    return posterior.marginals(np.ones(len(lengths)))[is_core]
