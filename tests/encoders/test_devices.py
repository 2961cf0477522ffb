import pytest
import torch
from spacy.training import Example

from spacy_crf_ner.encoders import devices
from spacy_crf_ner.encoders.torch_layer import network_of

TEXTS = ["Pat Jones visited Seoul.", "Hello.", "Ruth is in Hanoi. So is Laura Garcia."] * 3


@pytest.mark.parametrize("error", [torch.OutOfMemoryError, MemoryError])
def test_a_batch_that_runs_out_of_memory_is_split(load, entities_of, error):
    nlp = load()
    expected, most = list(map(entities_of, nlp.pipe(TEXTS))), 2

    network = network_of(nlp.get_pipe("crf_ner").encoder)
    predict = network.predict_on_cpu

    def refuse(windows):
        if len(windows) > most:
            raise error
        return predict(windows)

    network.predict_on_cpu = refuse
    assert list(map(entities_of, nlp.pipe(TEXTS))) == expected
    most = 0
    with pytest.raises(error):
        nlp("Hello.")


def test_mixed_precision_accumulates_the_gradient_of_float32(load, monkeypatch):
    nlp = load("en", "transformer")
    network, kinds = network_of(nlp.get_pipe("crf_ner").encoder), set()
    dense = network.transformer.encoder.layer[0].intermediate.dense
    dense.register_forward_hook(lambda layer, given, output: kinds.add(output.dtype))
    labels = {"Pat Jones visited Seoul.": (0, 9, "LOC"), "Seoul is big.": (0, 5, "PER")}

    def gradient():
        network.zero_grad()
        torch.manual_seed(0)
        for text, span in labels.items():
            nlp.update([Example.from_dict(nlp.make_doc(text), {"entities": [span]})], sgd=False)
        return dense.weight.grad.clone()

    for module in network.modules():  # Its masks depend on the precision.
        if isinstance(module, torch.nn.Dropout):
            module.p = 0
    monkeypatch.setattr(devices, "trains_in_bfloat16", lambda device: False)
    exact = gradient()
    monkeypatch.setattr(devices, "trains_in_bfloat16", lambda device: True)
    mixed = gradient()
    assert kinds == {torch.float32, torch.bfloat16}
    assert mixed.dtype == torch.float32
    assert (mixed - exact).norm() < 0.1 * exact.norm()
