"""The CRF's head in torch."""

from functools import cache
from typing import Any, NamedTuple

import torch
from thinc.api import get_torch_default_device
from torch import Tensor, nn

from spacy_crf_ner.nn.modules.base import TrainedModule
from spacy_crf_ner.nn.saving import Arrays
from spacy_crf_ner.tags import count_tags, legal_moves


class Moves(NamedTuple):
    """Scores for moving between tags, into a sentence and out of it; -inf where illegal."""

    transitions: Tensor  # [tags, tags]
    start: Tensor  # [tags]
    end: Tensor  # [tags]


@cache
def _constraints(n_labels: int) -> Moves:
    legal = legal_moves(n_labels)
    masks = (legal.transitions, legal.start, legal.end)
    return Moves(*(torch.tensor(mask, dtype=torch.float32, device="cpu").log() for mask in masks))


class CrfHeadModule(TrainedModule):
    def __init__(self, *, learn_transitions: bool, lr_scale: float, layers: int) -> None:
        super().__init__()
        self.layers = layers
        self._learn_transitions = learn_transitions
        self._lr_scale = lr_scale
        self.width: int | None = None
        self.n_labels = 0

    def describe(self) -> dict[str, Any] | None:
        return None if self.width is None else {"width": self.width, "n_labels": self.n_labels}

    def rebuild(self, description: dict[str, Any]) -> None:
        self.width, self.n_labels = description["width"], description["n_labels"]
        tags = count_tags(self.n_labels)
        self.weight = nn.Parameter(torch.zeros(self.layers * tags, description["width"]))
        self.bias = nn.Parameter(torch.zeros(self.layers * tags))
        self.transitions = nn.Parameter(torch.zeros(self.layers * tags, tags))
        self.to(get_torch_default_device())

    @torch.no_grad()
    def start_from(self, arrays: Arrays) -> None:
        """Give the outermost layer these weights."""
        for name, values in arrays.items():
            self.get_parameter(name)[: len(values)] = torch.from_numpy(values)
        self.forget_derived()

    @torch.no_grad()
    def grow(self, n_labels: int) -> None:
        """Append tags for new labels. They start far below O, so no prediction changes."""
        weight, bias, transitions = self.weight, self.bias, self.transitions
        old = count_tags(self.n_labels)
        self.rebuild({"width": self.width, "n_labels": n_labels})
        like = torch.arange(count_tags(n_labels), device=bias.device)
        like[old:] = 0
        rows = torch.cat([like + layer * old for layer in range(self.layers)])
        self.weight.copy_(weight[rows])
        self.bias.copy_(bias[rows])
        self.bias.view(self.layers, -1)[:, old:] -= 6
        self.transitions.copy_(transitions[rows][:, like])

    def lr_scale(self, parameter: str) -> float:
        return self._lr_scale

    def forward(self, vectors: Tensor) -> Tensor:
        return nn.functional.linear(vectors, self.weight, self.bias)

    def training_moves(self, layer: int = 0) -> Moves:
        legal = Moves(*(part.to(self.bias.device) for part in _constraints(self.n_labels)))
        if self._learn_transitions:
            learnt = self.transitions.chunk(self.layers)[layer]
            return legal._replace(transitions=learnt + legal.transitions)
        # With every move free, the CRF's loss is that of a softmax at each token.
        return Moves(*map(torch.zeros_like, legal))
