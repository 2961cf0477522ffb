"""A batch of linear-chain CRFs over packed rows, and everything that can be asked of it."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor

from spacy_crf_ner.crf.backend import Backend, backend_for
from spacy_crf_ner.errors import InputError


class ScoredPath(NamedTuple):
    """One path through one sequence. Its probability is `exp(score - log_partition)`."""

    tags: Tensor  # [length] int64
    score: float


@dataclass(frozen=True)
class Lattice:
    """Sequence `k` owns the rows `offsets[k]:offsets[k + 1]` of `scores`.

    A path's score is `start[first tag] + sum(scores) + sum(transitions) + end[last tag]`, and
    `-inf` anywhere makes it illegal. An empty sequence has one path, of score 0.

    Results are on the scores' device, in at least float32. A sequence with no legal path raises
    `InputError`. A NaN or `+inf` score makes its sequence's sums and gradients NaN, as loss
    scaling expects, and is an `InputError` in decoding.
    """

    scores: Tensor  # [tokens, tags]
    offsets: Tensor  # [sequences + 1] int64, on the CPU
    transitions: Tensor  # [tags, tags], from -> to
    start: Tensor  # [tags] or [sequences, tags]
    end: Tensor  # [tags] or [sequences, tags]
    allowed: Tensor | None = None  # [tokens, tags] bool; restricts the paths of every method

    def __post_init__(self) -> None:
        # The kernels check no bounds, so these checks are what keeps them inside their arrays.
        shape = self.scores.shape
        if len(shape) != 2 or not shape[1] or not self.scores.is_floating_point():
            raise InputError(f"expected scores as floats [tokens, tags], got {_kind(self.scores)}")
        tokens, tags = shape
        if self.offsets.dtype != torch.int64 or self.offsets.ndim != 1 or not self.offsets.is_cpu:
            raise InputError(f"expected offsets as int64 on the CPU, got {_kind(self.offsets)}")
        rows = self.offsets.tolist()
        if not rows or rows[0] or rows[-1] != tokens or rows != sorted(rows):
            raise InputError(f"expected offsets that rise from 0 to {tokens}, got {self.offsets}")
        _expect("transitions", self.transitions, None, (tags, tags))
        _expect("start", self.start, None, (tags,), (len(rows) - 1, tags))
        _expect("end", self.end, None, (tags,), (len(rows) - 1, tags))
        if self.allowed is not None:
            _expect("allowed", self.allowed, torch.bool, shape)

    def log_partition(self) -> Tensor:
        """[sequences]: log Z, the log of the sum of `exp(score)` over all paths. Differentiable."""
        return _LogPartition.apply(self, None, self.scores, self.transitions, self.start, self.end)

    def loss(self, target: Tensor) -> Tensor:
        """[sequences]: -log P(the path stays within `target`), a bool [tokens, tags].

        Differentiable. A target that rules nothing out gives a loss and a gradient of exactly 0.
        """
        _expect("target", target, torch.bool, self.scores.shape)
        return _LogPartition.apply(
            self, target, self.scores, self.transitions, self.start, self.end
        )

    def marginals(self) -> Tensor:
        """[tokens, tags]: the probability of each tag at each token. Carries no gradient."""
        return self._result(self._backend.marginals(self))

    def best_path(self) -> Tensor:
        """[tokens] int64: each sequence's best path. Ties go to the lowest tag, from the end."""
        return _move(self._backend.best_path(self), self.scores.device)

    def best_paths(self, n: int) -> list[list[ScoredPath]]:
        """Each sequence's `n` best paths, `best_path` first; fewer where fewer are legal."""
        if n < 1:
            raise InputError(f"expected a number of paths of at least 1, got {n}")
        return [
            [ScoredPath(_move(tags, self.scores.device), score) for tags, score in paths]
            for paths in self._backend.best_paths(self, n)
        ]

    def span_probabilities(self, tags: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
        """[spans] float64: P(path[start:end] == tags[start:end]), for packed `tags` [tokens].

        Each span is a non-empty range of rows inside one sequence. Spans may overlap. Sequences
        with no span cost nothing.
        """
        _expect("tags", tags, torch.int64, self.scores.shape[:1])
        _expect("starts", starts, torch.int64, (starts.numel(),))
        _expect("ends", ends, torch.int64, starts.shape)
        probabilities = self._backend.span_probabilities(self, tags, starts, ends)
        if self.scores.is_mps:  # Apple's GPUs have no float64.
            probabilities = probabilities.float()
        return _move(probabilities, self.scores.device)

    @property
    def is_double(self) -> bool:
        return torch.float64 in (self.scores.dtype, self.transitions.dtype)

    @property
    def _backend(self) -> Backend:
        return backend_for(self)

    def _result(self, values: Tensor) -> Tensor:
        return _move(values.double() if self.is_double else values.float(), self.scores.device)


class _LogPartition(torch.autograd.Function):
    """log Z, less log Z(target) if there is a target.

    The gradient of log Z is the expected count of each tag and move, so no graph is needed.
    """

    @staticmethod
    def forward(ctx: Any, lattice: Lattice, target: Tensor | None, *inputs: Tensor) -> Tensor:
        ctx.kinds = [(tensor.dtype, tensor.device) for tensor in inputs]
        ctx.log_partition = lattice._backend.LogPartition(lattice, target)
        return lattice._result(ctx.log_partition.value.clone())

    @staticmethod
    def backward(ctx: Any, weights: Tensor) -> tuple[Tensor | None, ...]:
        if torch.is_grad_enabled():
            raise InputError("The CRF has no second derivative: call it without create_graph=True.")
        ctx.saved_tensors  # noqa: B018  Raises torch's own error if the graph has been freed.
        pairs = zip(ctx.log_partition.gradients(weights), ctx.kinds, strict=True)
        # Torch frees only saved tensors. Without this, `total += loss` would keep every batch.
        if not torch._C._autograd._get_current_graph_task_keep_graph():
            del ctx.log_partition
        return None, None, *(_move(value.type(dtype), device) for value, (dtype, device) in pairs)


def _move(tensor: Tensor, device: torch.device) -> Tensor:
    return tensor if tensor.device == device else tensor.to(device)  # Even an idle `to` is slow.


def _expect(name: str, tensor: Tensor, dtype: torch.dtype | None, *shapes: tuple[int, ...]) -> None:
    if tensor.shape not in shapes or (dtype is not None and tensor.dtype != dtype):
        wanted = " or ".join(str(list(shape)) for shape in shapes)
        raise InputError(f"expected {name} as {dtype or 'floats'} {wanted}, got {_kind(tensor)}")


def _kind(tensor: Tensor) -> str:
    return f"{tensor.dtype} {list(tensor.shape)} on {tensor.device}"
