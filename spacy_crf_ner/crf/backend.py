"""What a set of kernels gives the lattice, and which set serves which scores.

A back end takes a checked `Lattice`, and returns tensors on its own device and in its own
precision. The lattice owns autograd, and gives the results their final dtype and device.
"""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Protocol, cast

from torch import Tensor

if TYPE_CHECKING:
    from spacy_crf_ner.crf.lattice import Lattice


class LogPartition(Protocol):
    """log Z of each sequence, less log Z(target) if there is a target.

    It keeps what `gradients` needs, and does not read the lattice again.
    """

    value: Tensor  # [sequences]

    def __init__(self, lattice: "Lattice", target: Tensor | None) -> None: ...

    def gradients(self, weights: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The gradient of `(weights * value).sum()` in scores, transitions, start and end."""
        ...


class Backend(Protocol):
    """A module of kernels. The functions are described at the `Lattice` methods of their names."""

    LogPartition: type[LogPartition]

    def marginals(self, lattice: "Lattice") -> Tensor: ...

    def best_path(self, lattice: "Lattice") -> Tensor: ...

    def best_paths(self, lattice: "Lattice", n: int) -> list[list[tuple[Tensor, float]]]: ...

    def span_probabilities(
        self, lattice: "Lattice", tags: Tensor, starts: Tensor, ends: Tensor
    ) -> Tensor: ...


def backend_for(scores: Tensor) -> Backend:
    """The CPU kernels serve every device, on a copy of the scores."""
    return _load("cpu")


@cache
def _load(name: str) -> Backend:
    return cast(Backend, import_module(f"spacy_crf_ner.crf.{name}"))
