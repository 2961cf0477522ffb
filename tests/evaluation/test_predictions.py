from dataclasses import replace

import pytest
import spacy
from spacy.tokens import Doc

from spacy_crf_ner.corpora.record import Place, Record, Span
from spacy_crf_ner.errors import InputError
from spacy_crf_ner.evaluation.predictions import predict


def ruler(*patterns):
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "PER", "pattern": p} for p in patterns])
    return nlp


def test_whitespace_at_an_entitys_edges_is_trimmed():
    nlp = ruler([{"IS_SPACE": True}, {"TEXT": "Ana"}], [{"TEXT": "\t"}])
    [prediction], speed = predict(nlp, [Record("Hi\nAna\tthere")])
    assert prediction.entities == {Span(3, 6, "PER"): None}
    assert speed[:2] == (5, 12)


def test_a_tokenizer_may_change_spaces_but_not_characters():
    nlp = ruler([{"TEXT": "Ana"}])
    nlp.tokenizer = lambda text: Doc(nlp.vocab, words=text.replace("!", "").split())
    [prediction], _ = predict(nlp, [Record("  Hi \u3000 Ana")])
    assert list(prediction.entities) == [Span(7, 10, "PER")]
    with pytest.raises(InputError, match=r"a\.bio:3: .* adds or drops characters"):
        predict(nlp, [Record("Hi! Ana", place=Place("a.bio", 3))])


def test_only_the_tokenizer_makes_a_span_misaligned():
    nlp = ruler("Pat Jones")
    nlp.add_pipe("merge_entities")
    record = Record("Pat Jones of SeoulCity", (Span(0, 3, "PER"), Span(13, 18, "LOC")))
    [prediction], _ = predict(nlp, [record])
    assert prediction.misaligned == {Span(13, 18, "LOC")}


def test_a_prediction_is_judged_unless_it_is_all_in_unlabelled_text(script):
    nlp, [record] = script(("⟦a¦X⟧ b c d e", "⟦a¦Y⟧ ⟦b¦X⟧ ⟦c d¦X⟧ ⟦e¦X⟧"))
    [prediction], _ = predict(nlp, [replace(record, unknown=((0, 5),))])
    assert [span.start for span in prediction.entities] == [0, 4, 8]
    assert prediction.unjudged == 1


def test_a_text_past_the_pipelines_limit():
    nlp = ruler("Ana")
    nlp.max_length = 5
    with pytest.raises(InputError, match="has 6 characters, and the pipeline takes 5"):
        predict(nlp, [Record("Hi Ana")])


@pytest.mark.parametrize("extents", [[(0, 4), (3, 6)], [(3, 6), (0, 2)], [(2, 6)], [(3, 9)]])
def test_spans_that_read_corpus_would_not_give(extents):
    record = Record("Hi Ana", tuple(Span(*extent, "PER") for extent in extents))
    with pytest.raises(InputError, match="spans must be in order"):
        predict(ruler("Ana"), [record])
