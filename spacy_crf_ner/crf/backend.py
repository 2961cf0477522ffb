"""What a set of kernels gives the lattice, and which set serves which scores.

A back end takes a checked `Lattice`, and returns tensors on its own device and in its own
precision. The lattice owns autograd, and moves the results to the scores' device.
"""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Protocol, Self, cast

from torch import Tensor

if TYPE_CHECKING:
    from spacy_crf_ner.crf.lattice import Lattice


class Posterior(Protocol):
    """The distribution over the paths that keep to `allowed`, after the forward pass."""

    log_partition: Tensor  # [sequences]

    def __init__(self, lattice: "Lattice", allowed: Tensor | None) -> None: ...

    def expectations(
        self, weights: Tensor, *, moves: bool = False, less: Self | None = None
    ) -> tuple[Tensor, Tensor]:
        """Expected counts of tags [tokens, tags] and, if `moves`, of moves [tags, tags].

        Each sequence counts `weights` [sequences] times. The counts under `less` are subtracted.
        """
        ...


class Backend(Protocol):
    """A module of kernels. The functions are described at the `Lattice` methods of their names."""

    Posterior: type[Posterior]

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
