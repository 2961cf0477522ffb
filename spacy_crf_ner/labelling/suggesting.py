"""`spacy crf suggest`: the sentences that a model is least sure of, with its guesses."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from spacy_crf_ner.batching import batch_in_order
from spacy_crf_ner.corpora.record import Place, Record
from spacy_crf_ner.corpora.splitting import text_key
from spacy_crf_ner.errors import InputError
from spacy_crf_ner.labelling.shortlist import Shortlist
from spacy_crf_ner.pipeline.loading import crf_components
from spacy_crf_ner.pipeline.ner.alternatives import expected_errors
from spacy_crf_ner.pipeline.ner.component import CrfNer
from spacy_crf_ner.pipeline.textcat.model import classifiers
from spacy_crf_ner.text.docs import read_tokens
from spacy_crf_ner.text.words import STARTS_SENTENCE

_CHARACTERS_AT_ONCE = 20_000
_KEPT_WHOLE = 400  # Characters. A longer text is cut into its sentences.
_LONGEST_SENTENCE = 200  # Words.
_OVERHEAD = 10  # Words added to each length, so that fragments are not favoured.


class Suggestion(NamedTuple):
    doc: Doc  # With the model's guesses.
    place: Place
    doubt: float


def suggest(
    nlp: Language, records: Iterable[Record], count: int, *, labelled: Iterable[Record] = ()
) -> list[Suggestion]:
    """Up to `count` texts, the most doubtful first. None is among those already `labelled`."""
    if not crf_components(nlp) and not classifiers(nlp):
        raise InputError(
            "Only a crf_ner or a classifier of ours says how sure it is, and this pipeline has "
            f"neither. Its components: {', '.join(nlp.pipe_names) or 'none'}."
        )
    known = {text_key(each) for record in labelled for each in _sentences(record, nlp)}
    texts = (each for record in records for each in _sentences(record, nlp))
    new = (each for each in texts if not known or text_key(each) not in known)
    shortlist = Shortlist(count)
    for batch in batch_in_order(new, lambda record: len(record.text), _CHARACTERS_AT_ONCE):
        with nlp.memory_zone():
            doubts = _doubts(nlp, [record.text for record in batch])
        for record, doubt in zip(batch, doubts.tolist(), strict=True):
            shortlist.offer(record, doubt)
    best = shortlist.best()
    docs = nlp.pipe(record.text for record, _ in best)
    return [
        Suggestion(doc, record.place, doubt)
        for doc, (record, doubt) in zip(docs, best, strict=True)
    ]


def _sentences(record: Record, nlp: Language) -> Iterator[Record]:
    """A class is for a whole text, so a pipeline with a classifier cuts none."""
    text, cuts = record.text, [0]
    if len(text) > nlp.max_length:
        raise InputError(f"{record.place}: this text has over {nlp.max_length:,} characters.")
    if len(text) > _KEPT_WHOLE and not classifiers(nlp):
        with nlp.memory_zone():
            words = read_tokens([nlp.make_doc(text)]).scanned.words
        starts = np.flatnonzero(words.flags & STARTS_SENTENCE)
        for first, stop in pairwise([0, *starts.tolist(), len(words)]):
            cuts += words.spans[first:stop:_LONGEST_SENTENCE, 0].tolist()
    for start, end in pairwise([*cuts, len(text)]):
        if any(map(str.isalnum, sentence := text[start:end].strip())):
            yield Record(sentence, place=record.place)


def _doubts(nlp: Language, texts: Sequence[str]) -> np.ndarray:
    components, heads = crf_components(nlp), classifiers(nlp).values()
    needs_docs = heads or any(component.scanner is None for component in components)
    docs = list(nlp.pipe(texts)) if needs_docs else []
    doubts = np.zeros(len(texts))
    for component in components:
        doubts += _entity_doubts(component, texts, docs)
    for head in heads:
        scores = np.array([[doc.cats[label] for label in head.labels] for doc in docs])
        is_apart = head.model.attrs["multi_label"]
        doubts += np.minimum(scores, 1 - scores).sum(1) if is_apart else 1 - scores.max(1)
    return doubts


def _entity_doubts(component: CrfNer, texts: Sequence[str], docs: list[Doc]) -> np.ndarray:
    """A long sentence teaches more, and also takes longer to label, so this is a compromise."""
    recognizer = component.recognizer()
    if recognizer.scanner is None:
        scanned, scores = component.score_docs(recognizer, docs)
    else:
        scanned, scores = recognizer.score_texts(texts)
    errors = expected_errors(recognizer, scanned, list(scores))
    return errors / np.sqrt(np.diff(scanned.edges) + _OVERHEAD)
