"""Training on the device, and what it leaves for the CPU."""

import pytest
import spacy
import torch
from spacy.training import Example
from thinc.api import use_ops

SENTENCES = {"Pat Jones visited Seoul .": "B-PER I-PER O B-LOC O", "Seoul is big .": "B-LOC O O O"}
CLASSES = {"Pat Jones visited Seoul": "travel", "the bill is wrong": "billing"}


@pytest.fixture
def train(run_command, tmp_path, request, encoder, gpu_id):
    """`spacy crf train` on the device, for a corpus that a few steps can learn by heart."""

    def run(files, *settings):
        (corpus := tmp_path / "corpus").mkdir()
        for name, text in files.items():
            (corpus / name).write_text(text)
        model = encoder if encoder == "bilstm" else request.getfixturevalue("tiny_bert")
        arguments = [corpus, "--dev", corpus, "--lang", "en", "--encoder", model]
        arguments += ["--from-scratch"]  # The ready weights need not be on a GPU host.
        arguments += ["--training.max_steps", 30, "--training.eval_frequency", 30]
        arguments += ["--training.optimizer.learn_rate.initial_rate", 0.005, *settings]
        with use_ops("numpy"):
            result = run_command("train", *arguments, "--gpu-id", gpu_id, "-o", tmp_path / "run")
        assert result.exit_code == 0, result.output
        return tmp_path / "run" / "model-best"

    return run


def test_recogniser_loads_on_the_cpu(train):
    rows = (zip(text.split(), tags.split(), strict=True) for text, tags in SENTENCES.items())
    corpus = "".join("".join(f"{word}\t{tag}\n" for word, tag in each) + "\n" for each in rows)
    nlp = spacy.load(train({"names.bio": corpus * 3}, "--training.accumulate_gradient", 2))
    assert nlp.get_pipe("crf_ner").head.module.weight.is_cpu
    found = [[(e.text, e.label_) for e in doc.ents] for doc in nlp.pipe(SENTENCES)]
    assert found == [[("Pat Jones", "PER"), ("Seoul", "LOC")], [("Seoul", "LOC")]]


def test_classifier_gives_the_same_scores_on_the_cpu(train, on_device, in_float32):
    rows = "".join(f"{text},{label}\n" for text, label in CLASSES.items())
    path, texts = train({"classes.csv": "text,label\n" + rows * 3}), [*CLASSES, "", "Seoul bill"]
    config = {f"components.textcat.{name}": value for name, value in in_float32.items()}
    expected = [doc.cats for doc in spacy.load(path, config=config).pipe(texts)]
    assert [max(cats, key=cats.get) for cats in expected[:2]] == list(CLASSES.values())
    with on_device():
        actual = [doc.cats for doc in spacy.load(path, config=config).pipe(texts)]
    assert actual == [pytest.approx(cats, abs=1e-4) for cats in expected]


def test_shared_encoder_leaves_no_tensor_on_docs(train, on_device):
    columns = {"seq.in": SENTENCES, "seq.out": SENTENCES.values(), "label": ["travel", "size"]}
    path = train({name: ("\n".join(lines) + "\n") * 3 for name, lines in columns.items()})
    with on_device():
        nlp = spacy.load(path)
        docs = list(nlp.pipe(SENTENCES))
    assert "tok2vec" in nlp.pipe_names
    assert all(doc.ents and doc.cats and not doc.tensor.size for doc in docs)


def test_accumulated_gradient_is_the_sum_over_its_batches(nlp):
    """On a GPU this is under mixed precision, where a loss scaler would lose the first batch."""
    component = nlp.get_pipe("crf_ner")
    networks = [shim.network.module for node in component.model.walk() for shim in node.shims]
    labels = {"Pat Jones visited Seoul.": (0, 9, "LOC"), "Seoul is big.": (0, 5, "PER")}

    def gradient(*texts):
        for network in networks:
            network.zero_grad()
        for text in texts:
            torch.manual_seed(0)  # The same dropout each time.
            example = Example.from_dict(nlp.make_doc(text), {"entities": [labels[text]]})
            nlp.update([example], sgd=False)
        weights = [each for network in networks for each in network.parameters()]
        return torch.cat([w.grad.to_dense().ravel() for w in weights if w.grad is not None])

    gradient(*labels)  # The feature table grows.
    first, second = map(gradient, labels)
    error = gradient(*labels) - first - second
    assert error.dtype == torch.float32
    assert error.norm() < 0.05 * min(first.norm(), second.norm())
