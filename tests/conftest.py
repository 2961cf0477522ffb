import os
import shutil
from functools import cache
from itertools import product
from pathlib import Path

import pytest
import spacy
import srsly
import torch
from hypothesis import settings
from typer.testing import CliRunner

from spacy_crf_ner.cli.app import app
from spacy_crf_ner.corpora.options import ReadOptions
from spacy_crf_ner.training.launch import Request, train

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# The models here are tiny: more threads only slow them, most of all on a busy machine.
os.environ["OMP_NUM_THREADS"] = "1"
torch.set_num_threads(1)

ROOT = Path(__file__).parent.parent
STARTER = ROOT / "assets" / "starter"


@pytest.fixture(scope="session")
def corpora():
    """The folder of public corpora, which is no part of the repository."""
    folder = Path(os.environ.get("CRF_CORPORA", ROOT.parent / "shared" / "corpora"))
    if not folder.is_dir():
        pytest.skip("the public corpora are not here; set CRF_CORPORA")
    return folder


@pytest.fixture(scope="session")
def starter():
    return STARTER


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    """A random BERT that takes 32 pieces, with one for each character of the starter corpora."""
    from transformers import BertConfig, BertModel, BertTokenizer

    text = "".join(path.read_text("utf-8") for path in sorted(STARTER.glob("*.bio")))
    characters = sorted(set(text) - set(" \t\n"))
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "Pat", "Jones", "Seoul", "부산"]
    pieces += characters + [f"##{character}" for character in characters]
    folder = tmp_path_factory.mktemp("tiny-bert")
    vocab = {piece: number for number, piece in enumerate(pieces)}
    BertTokenizer(vocab=vocab, do_lower_case=False).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "max_position_embeddings": 34}
    config = BertConfig(vocab_size=len(vocab), num_hidden_layers=1, num_attention_heads=2, **sizes)
    BertModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def model_path(tmp_path_factory, request):
    """`model_path(lang, encoder)` is a small pipeline trained on a starter corpus, read-only."""

    @cache
    def trained(lang, encoder):
        output = tmp_path_factory.mktemp(f"{lang}-{encoder}")
        tok2vec = "components.crf_ner.model.tok2vec"
        settings = {"training.max_steps": 250, "training.eval_frequency": 250}
        settings["training.batcher.size"] = 250
        if encoder == "bilstm":
            settings[f"{tok2vec}.width"] = 32
        else:
            encoder = str(request.getfixturevalue("tiny_bert"))
            settings["training.optimizer.learn_rate.initial_rate"] = 0.005
            settings["components.crf_ner.model.lr_scale"] = 2.0
        corpus = [STARTER / f"{lang}.bio"]
        train(
            Request(corpus=corpus, lang=lang, encoder=encoder, output=output, overrides=settings),
            say=lambda message: None,
        )
        return output / "model-best"

    return lambda lang="en", encoder="bilstm": trained(lang, encoder)


@pytest.fixture(scope="session")
def classifier_path(tmp_path_factory):
    """`classifier_path(name)` is a small pipeline trained on that starter file, read-only."""

    @cache
    def trained(name):
        output = tmp_path_factory.mktemp("classifier")
        steps = 150 if name.startswith("intents") else 40
        settings = {"training.max_steps": steps, "training.eval_frequency": steps}
        lang = Path(name).stem[-2:]
        request = Request(
            corpus=[STARTER / name], lang=lang, output=output, from_scratch=True, overrides=settings
        )
        train(request, say=lambda message: None)
        return output / "model-best"

    return trained


@pytest.fixture(scope="session")
def nested_corpus(tmp_path_factory):
    """Spans three deep, one inside its own label, and two labels on the same words."""
    path, lines = tmp_path_factory.mktemp("nested") / "corpus.jsonl", []
    for start, place, author, club in product(
        ["We asked the", "Pat left the", "They like the", "Who runs the"],
        ["China", "Korea", "Spain", "Chile"],
        ["Orwell", "Austen", "Woolf"],
        ["", "Friends of "],
    ):
        text = f"{start} {club}Bank of {place} about {author}."
        names = {(f"{club}Bank of {place}", "ORG"), (f"Bank of {place}", "ORG"), (place, "LOC")}
        names |= {(author, "PER"), (author, "AUTHOR")}
        spans = [[text.index(name), text.index(name) + len(name), label] for name, label in names]
        lines.append({"text": text, "label": sorted(spans)})
    srsly.write_jsonl(path, lines)
    return path


@pytest.fixture(scope="session")
def nested_path(nested_corpus):
    """A small pipeline trained on that with `--nested`, read-only."""
    settings = {"training.max_steps": 250, "training.eval_frequency": 250}
    settings["components.crf_ner.model.tok2vec.width"] = 32
    output, options = nested_corpus.parent / "run", ReadOptions(nested=True)
    request = Request(
        corpus=[nested_corpus], lang="en", output=output, options=options, overrides=settings
    )
    train(request, say=lambda message: None)
    return output / "model-best"


@pytest.fixture(scope="session")
def load(model_path):
    """`load(lang, encoder, **settings)` is a fresh copy of that pipeline."""

    def fresh(lang="en", encoder="bilstm", **settings):
        config = {f"components.crf_ner.{name}": value for name, value in settings.items()}
        return spacy.load(model_path(lang, encoder), config=config)

    return fresh


@pytest.fixture(scope="session")
def shared(load):
    """As `load`, but one copy for all the tests that do not change it."""
    return cache(load)


@pytest.fixture(scope="session")
def entities_of():
    """A Doc's entities in the form that streams give, with confidences compared within noise."""

    def entities(doc):
        return [
            (e.start_char, e.end_char, e.label_, e.text, pytest.approx(e._.confidence, abs=1e-4))
            for e in doc.ents
        ]

    return entities


@pytest.fixture
def run_command():
    """Run `spacy crf ...` in this process."""

    def run(*arguments, stdin=None):
        return CliRunner().invoke(app, list(map(str, arguments)), stdin, catch_exceptions=False)

    return run


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium")
    if path is None:
        pytest.skip("there is no chromium on PATH")
    api = pytest.importorskip("playwright.sync_api")
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=flags)


@pytest.fixture
def open_page(browser):
    """Opens a file, and fails the test if the page logs anything or asks for another."""
    page, complaints, requests, opened = browser.new_page(offline=True), [], set(), set()
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.on("request", lambda request: requests.add(request.url))

    def open_file(path):
        opened.add(path.as_uri())
        page.goto(path.as_uri())
        return page

    yield open_file
    page.close()
    assert complaints == []
    assert requests == opened
