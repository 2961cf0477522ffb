"""One vector for each text, from the vectors of its words."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import torch
from spacy.tokens import Doc
from thinc.api import Model, get_torch_default_device, torch2xp, xp2torch
from thinc.types import Floats2d
from torch import Tensor

from spacy_crf_ner.encoders.devices import predict_in_batches
from spacy_crf_ner.encoders.torch_layer import network_of
from spacy_crf_ner.encoders.windowed import encode_docs, window_encoder, word_rows
from spacy_crf_ner.encoders.windows import WindowPlan, cut_windows
from spacy_crf_ner.encoders.words import Words


def pool(
    tok2vec: Model[Any, Any], docs: list[Doc], words: Sequence[Words], kind: str, is_train: bool
) -> tuple[Floats2d, Callable[[Floats2d], Any]]:
    """`[docs, width]`: the "max" or the "mean" over each Doc's words, or zeros if it has none."""
    lengths = [len(each) for each in words]
    if not any(lengths):
        zeros = torch.zeros(len(docs), tok2vec.get_dim("nO"), device=get_torch_default_device())
        return torch2xp(zeros), lambda gradient: []  # type: ignore[return-value]
    reduction = "max" if kind == "max" else "sum"
    if not is_train and (encoder := window_encoder(tok2vec)):
        # Window by window, so that the vectors of a long text are never all in memory.
        windows = [cut_windows(each, WindowPlan()) for each in words]
        encoded = predict_in_batches(encoder.predict, chain(*windows), network_of(encoder).device)
        parts = [
            _reduce(xp2torch(rows), [window.core_length for window in batch], reduction)
            for batch, rows in encoded
        ]
        pooled = _reduce(torch.cat(parts), list(map(len, windows)), reduction)
    else:
        token_vectors, backprop_tokens = encode_docs(tok2vec, docs, is_train)
        vectors = xp2torch(token_vectors, requires_grad=is_train)
        pooled = _reduce(vectors[word_rows(docs, words)], lengths, reduction)
    counts = pooled.new_tensor(lengths)[:, None]
    pooled = pooled.where(counts > 0, 0) / (1 if kind == "max" else counts.clamp_min(1))

    def backprop(gradient: Floats2d) -> Any:
        pooled.backward(xp2torch(gradient))
        return backprop_tokens(torch2xp(vectors.grad))  # type: ignore[arg-type]

    return torch2xp(pooled.detach()), backprop  # type: ignore[return-value]


def _reduce(rows: Tensor, lengths: list[int], reduction: str) -> Tensor:
    return torch.segment_reduce(rows, reduction, lengths=torch.tensor(lengths, device=rows.device))
