"""The entities of many texts, without the cost of Docs."""

from collections.abc import Iterable, Iterator

from spacy.language import Language
from spacy.tokens import Doc

from spacy_crf_ner.batching import batch_in_order
from spacy_crf_ner.errors import InputError
from spacy_crf_ner.pipeline.loading import finds_nested
from spacy_crf_ner.pipeline.ner.confidence import get_confidence
from spacy_crf_ner.pipeline.ner.gold import spans_of
from spacy_crf_ner.pipeline.ner.recognizer import Entity, Recognizer
from spacy_crf_ner.streaming.eligibility import streamed_component
from spacy_crf_ner.streaming.stream import EntityStream

_CHARACTERS_AT_ONCE, _MOST_TEXTS = 65_536, 1000


def find_entities(nlp: Language, texts: Iterable[str]) -> Iterator[list[Entity]]:
    """The entities that `nlp.pipe` gives each text, in bounded memory.

    If the pipeline can be streamed, only its `crf_ner` runs, and no Docs are made.
    """
    if isinstance(texts, str):
        raise TypeError("find_entities takes several texts. For one, pass [text].")
    batches = batch_in_order(texts, _length, _CHARACTERS_AT_ONCE, most=_MOST_TEXTS)
    try:
        component = streamed_component(nlp)
    except InputError:
        return (found for batch in batches for found in _from_docs(nlp, batch))
    return (found for batch in batches for found in _find(nlp, component.recognizer(), batch))


def entities_in(doc: Doc, *, nested: bool) -> list[Entity]:
    return [
        Entity(span.start_char, span.end_char, span.label_, span.text, get_confidence(span))  # type: ignore[arg-type]
        for span in spans_of(doc, nested)
    ]


def _length(text: str) -> int:
    if not isinstance(text, str):
        raise TypeError(f"Each text must be a str; got {type(text).__name__}.")
    return len(text)


def _find(nlp: Language, recognizer: Recognizer, batch: list[str]) -> list[list[Entity]]:
    if len(batch[-1]) <= _CHARACTERS_AT_ONCE:  # Only the last text of a batch can be long.
        return recognizer.find(batch)
    stream = EntityStream(nlp)
    return [*recognizer.find(batch[:-1]), stream.feed(batch[-1]) + stream.close()]


def _from_docs(nlp: Language, batch: list[str]) -> list[list[Entity]]:
    with nlp.memory_zone():
        return [entities_in(doc, nested=finds_nested(nlp)) for doc in nlp.pipe(batch)]
