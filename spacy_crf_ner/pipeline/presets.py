"""Entities and blocked tokens that a Doc has before the model runs."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from spacy.attrs import ENT_IOB
from spacy.tokens import Doc, Span

from spacy_crf_ner.encoders.words import Words
from spacy_crf_ner.pipeline.confidence import get_confidence
from spacy_crf_ner.pipeline.decoder import Found, ScoredWindow
from spacy_crf_ner.tags import OUTSIDE


class Presets(NamedTuple):
    """The model decodes around these, as if their tokens were O."""

    entities: Sequence[Span] = ()
    taken: np.ndarray | None = None  # For each token, whether it is closed to the model.
    replaced: Sequence[Span] = ()  # Entities that the model's will overwrite.

    @classmethod
    def of(cls, doc: Doc, *, keep_own: bool = True) -> "Presets":
        """`keep_own=False` leaves out the entities that have a confidence."""
        if not doc.has_annotation(ENT_IOB):
            return cls()
        taken = doc.to_array(ENT_IOB) % 2 == 1  # I is 1; B and blocked are 3.
        entities = []
        for span in doc.ents:
            if keep_own or get_confidence(span) is None:
                entities.append(span)
            else:
                taken[span.start : span.end] = False
        return cls(entities, taken)

    def constrain(self, words: Words, windows: list[ScoredWindow]) -> list[ScoredWindow]:
        """Rule out every tag but O at the taken words, in place."""
        if self.taken is not None:
            taken = self.taken[words.positions]
            for core, preview in windows:
                core[taken[: len(core)], OUTSIDE + 1 :] = -np.inf
                taken = taken[len(core) :]
                preview[taken[: len(preview)], OUTSIDE + 1 :] = -np.inf
        return windows

    def place(self, words: Words, entities: list[Found]) -> list[Found]:
        """The entities over tokens instead of words, less any that spans a taken space."""
        at = words.positions
        if entities and at[-1] >= len(at):  # There are whitespace tokens.
            entities = [e._replace(start=at[e.start], end=at[e.end - 1] + 1) for e in entities]
        if self.taken is None:
            return entities
        return [entity for entity in entities if not self.taken[entity.start : entity.end].any()]

    def write(self, doc: Doc, spans: list[Span]) -> None:
        """Set `doc.ents` to the presets and `spans`, and keep blocked tokens blocked."""
        for token in chain.from_iterable(self.replaced):
            token.ent_id = token.ent_kb_id = 0  # A new entity there would inherit them.
        blocked = []
        if self.taken is not None:
            taken = np.flatnonzero(self.taken).tolist()
            blocked = [doc[index : index + 1] for index in taken if not doc[index].ent_type]
        doc.set_ents([*self.entities, *spans], blocked=blocked)
