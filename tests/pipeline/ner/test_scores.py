import numpy as np
import pytest

from spacy_crf_ner.pipeline.ner.decoder import Decoder
from spacy_crf_ner.pipeline.ner.head import CrfHead
from spacy_crf_ner.pipeline.ner.scores import lay_out_scores
from spacy_crf_ner.pipeline.tokenizers import blank_pipeline
from spacy_crf_ner.tags import tag_names
from spacy_crf_ner.text.windows import WindowPlan, cut_windows

TAGS = [name[0] for name in tag_names(["X"])]


def decoded(text, tags, **options):
    """The entities, if a model is fairly sure of these tags."""
    words = blank_pipeline("en").tokenizer.scanner.scan([text]).words
    head = CrfHead(learn_transitions=True, lr_scale=1.0, layers=1)
    head.module.rebuild({"width": 1, "n_labels": 1})
    rows = 5 * np.eye(len(TAGS), dtype="float32")[list(map(TAGS.index, tags))]
    scores = lay_out_scores(cut_windows(words, WindowPlan()), rows, **options)
    found = Decoder().advance(scores, head.move_arrays(0.0)[0], 1.0)
    return [text[words.spans[a, 0] : words.spans[b - 1, 1]] for a, b, _ in found.spans]


@pytest.mark.parametrize(
    ("text", "tags", "name"),
    [
        ("to st. albans", "OBIL", "st. albans"),
        ("at Yahoo! Japan", "OBIL", "Yahoo! Japan"),
        ("in mount. pleasant", "OBIL", "mount. pleasant"),
        ("see Who? Me", "OBIL", "Who? Me"),
    ],
)
def test_an_entity_may_cross_a_guessed_sentence_end(text, tags, name):
    assert decoded(text, tags) == [name]


@pytest.mark.parametrize("text", ["Pat,Jones", "Pat|Jones", "Pat .\n\nJones"])
def test_no_entity_crosses_a_delimiter_or_a_blank_line(text):
    assert not any("Pat" in name and "Jones" in name for name in decoded(text, "BIL"))


def test_the_later_parts_of_a_compound_can_follow_the_first():
    assert decoded("Jean-Luc spoke", "BOOO", ties_compounds=True) == ["Jean-Luc"]
    assert decoded("1. Lena", "OUU", ties_compounds=True) == ["Lena"]
