from spacy_crf_ner.nesting import in_layers, outer_first, outermost

SPANS = [(8, 13, "LOC"), (0, 13, "ORG"), (20, 25, "PER"), (20, 25, "AUTHOR"), (0, 20, "ORG")]


def test_each_span_lies_one_layer_below_what_holds_it():
    assert in_layers(outer_first(SPANS)) == [
        [(0, 20, "ORG"), (20, 25, "AUTHOR")],
        [(0, 13, "ORG"), (20, 25, "PER")],
        [(8, 13, "LOC")],
    ]
    assert outermost(outer_first(SPANS)) == [(0, 20, "ORG"), (20, 25, "AUTHOR")]
