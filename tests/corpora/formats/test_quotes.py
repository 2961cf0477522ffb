import json

import pytest

from spacy_crf_ner.errors import InputError

TEXT = 'Ask Pat "PJ" Jones or pat'


def line(start, end, quoted):
    span = {"start": start, "end": end, "text": quoted, "label": "PER"}
    return json.dumps({"text": TEXT, "spans": [span]}) + "\n"


SOUND = line(4, 7, "Pat") * 20


@pytest.mark.parametrize(
    ("slip", "mentions", "repair"),
    [
        (line(6, 9, "Pat"), ["Pat"], "moved to that text"),
        (line(22, 25, "Pat"), ["pat"], "case or punctuation"),
        (line(4, 18, "Pat  PJ  Jones"), ['Pat "PJ" Jones'], "case or punctuation"),
        (line(13, 18, "Smith"), ["Jones"], "kept at its offsets"),
        (line(14, 17, "Smith"), [], "left out"),
    ],
)
def test_a_slip_is_repaired_and_reported(read, slip, mentions, repair):
    result = read(slip + SOUND)
    assert [TEXT[start:end] for start, end, _ in result.records[0].spans] == mentions
    assert result.repaired(repair) == [1]


def test_many_quotes_that_are_nowhere_stop_the_command(read):
    with pytest.raises(InputError, match=r"corpus:21: .*quotes 'Smith'.*--columns text="):
        read(SOUND + line(13, 18, "Smith") * 3)
