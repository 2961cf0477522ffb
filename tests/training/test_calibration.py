from spacy.training import Example

from spacy_crf_ner.training.calibration import calibrate


def test_a_model_that_is_too_sure_is_brought_to_its_precision(load):
    nlp, text = load(), "We asked Pat Jones to come."
    assert nlp(text).ents[0]._.confidence > 0.9
    gold = [[(9, 18, "PER")]] * 30 + [[]] * 20
    calibrate(nlp, [Example.from_dict(nlp.make_doc(text), {"entities": spans}) for spans in gold])
    [span] = nlp(text).ents
    assert span.text == "Pat Jones"
    assert abs(span._.confidence - 0.6) < 0.05
