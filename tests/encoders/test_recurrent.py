import pytest
import torch

from spacy_crf_ner.encoders.recurrent import WindowBiLstm
from spacy_crf_ner.encoders.windows import Window


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("lengths", [[1], [7], [3, 1, 9, 4, 4, 2], [3000, 2, 2500]])
def test_equals_torch_on_each_window_alone(lengths, training):
    torch.manual_seed(0)
    ours = WindowBiLstm(input_width=5, width=6, depth=2).train(training)
    reference = torch.nn.LSTM(5, 6, num_layers=2, bidirectional=True)
    reference.load_state_dict(
        {
            f"{name[:-1]}{depth}{suffix}": value
            for depth, layer in enumerate(ours.layers)
            for lstm, suffix in zip(layer, ("", "_reverse"), strict=True)
            for name, value in lstm.state_dict().items()
        }
    )
    rows = 3 * torch.randn(sum(lengths), 5)
    windows = [Window(["w"] * n, [True] * n, n // 3, n - n // 4) for n in lengths]
    parts = zip(rows.split(lengths), windows, strict=True)
    expected = torch.cat([reference(part)[0][w.core_start : w.core_end] for part, w in parts])
    with torch.set_grad_enabled(training):
        torch.testing.assert_close(ours(rows, windows, 0.0), expected, atol=1e-5, rtol=0)
