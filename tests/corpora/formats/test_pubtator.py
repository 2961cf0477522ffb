import pytest

from spacy_crf_ner.errors import InputError

ARTICLE = (
    "71|t|Aspirin and gout.\n"
    "71|a|Renal or liver failure | rash followed.\n"
    "71\t0\t7\tAspirin\tChemical\tD001\n"
    "71\t18\t40\tRenal or liver failure\tDisease\tD002|D003\tRenal failure|liver failure\n"
    "71\t43\t47\trash\tDisease\n"
    "71\tCID\tD001\tD002\n"
)
ENTITIES = [("Aspirin", "Chemical"), ("Renal or liver failure", "Disease"), ("rash", "Disease")]


@pytest.mark.parametrize("gap", ["", "\n", "\n\n"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_articles(read, gap, end):
    content = "\ufeff" + gap + ARTICLE + gap + ARTICLE.replace("71", "PMC8") + gap
    result = read(content.replace("\n", end), strict=True)
    assert result.texts == ["Aspirin and gout. Renal or liver failure | rash followed."] * 2
    assert (result.entities, result.noticed("relations")) == (ENTITIES * 2, 2)


@pytest.mark.parametrize("abstract", ["", "5|a|\n"])
def test_a_title_alone(read, abstract):
    result = read(f"5|t|On gout\n{abstract}5\t3\t7\tgout\tDisease\t-\n")
    assert (result.texts, result.entities) == (["On gout"], [("gout", "Disease")])


@pytest.mark.parametrize(
    ("line", "message"),
    [("72\t0\t7\tAspirin\tChemical", "id of the article"), ("71\t0\t7", "is no mention")],
)
def test_faults_name_their_line(read, line, message):
    with pytest.raises(InputError, match=f"corpus:7: .*{message}"):
        read(ARTICLE + line)
