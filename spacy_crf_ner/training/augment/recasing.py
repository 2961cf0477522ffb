"""Text in lower case, in capitals and as a headline, so that a model does not lean on case."""

import random
from collections.abc import Iterable, Iterator
from typing import Any

from spacy.attrs import ENT_IOB, ENT_TYPE
from spacy.tokens import Doc, Span, SpanGroup
from spacy.training import Example

_LONGEST_SMALL_WORD = 3


def _headline(word: str) -> str:
    return word[0].upper() + word[1:] if len(word) > _LONGEST_SMALL_WORD else word


_CHANGES = [str.lower] * 8 + [str.upper, _headline]


def recase_examples(
    examples: Iterable[Example], share: float, generator: Any = random
) -> Iterator[Example]:
    """The examples, with a `share` of them in another case."""
    for example in examples:
        if generator.random() < share:
            change = generator.choice(_CHANGES)
            yield Example(_recased(example.predicted, change), _recased(example.reference, change))
        else:
            yield example


def _recased(doc: Doc, change: Any) -> Doc:
    # A word that would change its length, such as "Straße", could put the two Docs out of line.
    words = [new if len(new := change(t.text)) == len(t) else t.text for t in doc]
    recased = Doc(doc.vocab, words, [bool(token.whitespace_) for token in doc])
    recased.cats, recased.user_data = doc.cats, doc.user_data
    entities: Any = doc.to_array([ENT_IOB, ENT_TYPE])
    for key, group in doc.spans.items():
        spans = [Span(recased, span.start, span.end, span.label) for span in group]
        recased.spans[key] = SpanGroup(recased, name=key, attrs=group.attrs, spans=spans)
    return recased.from_array([ENT_IOB, ENT_TYPE], entities)
