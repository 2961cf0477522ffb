"""The `kernels` fixture runs a test on each back end, with no GPU in Triton's interpreter."""

import os
import warnings
from dataclasses import replace
from typing import NamedTuple

import pytest
import torch

from spacy_crf_ner.crf import backend

if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"  # Triton reads this when it is first imported.


class Kernels(NamedTuple):
    device: str
    dtype: torch.dtype  # The most precise input that they take.
    interpreted: bool  # If so, a step of one sequence takes milliseconds.

    def place(self, lattice):
        """The lattice on this device. Gradients still reach the original."""
        parts = {name: part for name, part in vars(lattice).items() if part is not None}
        del parts["offsets"]
        return replace(lattice, **{name: part.to(self.device) for name, part in parts.items()})


@pytest.fixture
def triton_kernels(monkeypatch):
    pytest.importorskip("triton")
    if torch.cuda.is_available():
        assert backend._runs_triton(torch.device("cuda"))
        yield Kernels("cuda", torch.float32, interpreted=False)
    else:
        monkeypatch.setattr(backend, "_runs_triton", lambda device: True)
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # NumPy's, on -inf.
            yield Kernels("cpu", torch.float32, interpreted=True)


@pytest.fixture(params=["numba", "triton"])
def kernels(request):
    if request.param == "triton":
        return request.getfixturevalue("triton_kernels")
    return Kernels("cpu", torch.float64, interpreted=False)
