import random

import pytest
from spacy.training import Example

from spacy_crf_ner.corpora.docs import to_doc
from spacy_crf_ner.corpora.reading import ReadOptions, read_corpus
from spacy_crf_ner.pipeline.tokenizers import blank_pipeline
from spacy_crf_ner.training.augment.recasing import recase_examples
from spacy_crf_ner.training.augment.swapping import swap_mentions
from spacy_crf_ner.training.augment.touching import touch_examples


@pytest.mark.parametrize("change", [swap_mentions, touch_examples, recase_examples])
def test_an_entity_keeps_what_it_holds(nested_corpus, change):
    nlp = blank_pipeline("en")
    records = read_corpus([nested_corpus], "en", ReadOptions(nested=True))
    examples = [Example(nlp.make_doc(each.text), to_doc(each, nlp)) for each in records]

    def contents(examples):
        return {
            frozenset(
                (span.text.lower(), span.label_)
                for span in each.y.spans["sc"]
                if entity.start <= span.start < entity.end
            )
            for each in examples
            for entity in each.y.ents
        }

    changed = list(change(examples, 1.0, random.Random(0)))
    assert [each.text for each in changed] != [each.text for each in examples]
    assert contents(changed) == contents(examples)
