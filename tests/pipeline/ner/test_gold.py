import pytest
import spacy
from spacy.tokens import Doc
from spacy.training import Example

from spacy_crf_ner.errors import InputError
from spacy_crf_ner.pipeline.ner.gold import GoldWords
from spacy_crf_ner.pipeline.ner.label_numbers import LabelNumbers
from spacy_crf_ner.pipeline.ner.scoring import score_entities
from spacy_crf_ner.tags import tag_names
from spacy_crf_ner.text.docs import read_tokens

NLP = spacy.blank("en")


def example(text, words, tags):
    return Example(NLP(text), Doc(NLP.vocab, words=words, ents=tags))


def targets(*arguments):
    pair = example(*arguments)
    words = read_tokens([pair.predicted]).scanned.words
    rows = GoldWords(pair.reference, pair.predicted.text, words).allowed_tags(LabelNumbers(("X",)))
    return ["?" if row.all() else tag_names(["X"])[row.argmax()] for row in rows]


def test_gold_tokens_and_spacing_may_differ():
    tags = targets("New\nYork's mayor", ["New York", "'", "s", "mayor"], ["B-X", "O", "O", "O"])
    assert tags == ["B-X", "L-X", "O", "O"]


def test_a_misaligned_span_is_unknown_and_never_o():
    assert targets(
        "in Seoulite cafes", ["in", "Seoul", "ite", "cafes"], ["O", "B-X", "O", "O"]
    ) == ["O", "?", "O"]


def test_a_space_at_the_edge_of_a_span_is_trimmed():
    assert targets("Pat \n left", ["Pat", "\n", "left"], ["B-X", "I-X", "O"]) == ["U-X", "O"]


def test_unlabelled_tokens_are_unknown():
    assert targets("a b c", ["a", "b", "c"], ["B-X", None, "O"]) == ["U-X", "?", "O"]


def test_a_tokenizer_that_misaligns_many_spans_is_refused():
    nlp = spacy.blank("en")
    nlp.add_pipe("crf_ner")
    with pytest.raises(InputError, match=r"1 of 1 .*'부산'.*CharacterTokenizer"):
        nlp.initialize(lambda: [example("부산에서", ["부산", "에서"], ["B-X", "O"])])


def test_scores_count_a_misaligned_span_as_missed_and_skip_unlabelled_text():
    scored = example(
        "Pat Seoulite Acme", ["Pat", "Seoul", "ite", "Acme"], ["B-X", "B-X", "O", None]
    )
    scored.predicted.ents = [("X", 0, 1), ("X", 1, 2), ("X", 2, 3)]
    assert score_entities([scored])["ents_per_type"] == {"X": {"p": 0.5, "r": 0.5, "f": 0.5}}
