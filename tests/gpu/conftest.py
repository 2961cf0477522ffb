"""End-to-end tests over `gpu_id`: the CPU's case runs everywhere, and the GPU's where it can."""

from contextlib import contextmanager

import pytest
from thinc.api import use_ops
from thinc.compat import has_cupy_gpu

from spacy_crf_ner.pipeline.loading import select_device

NEEDS_GPU = pytest.mark.skipif(not has_cupy_gpu, reason="needs an NVIDIA GPU and CuPy")


@pytest.fixture(params=[pytest.param(-1, id="cpu"), pytest.param(0, id="gpu", marks=NEEDS_GPU)])
def gpu_id(request):
    return request.param


@pytest.fixture(params=["bilstm", "transformer"])
def encoder(request):
    return request.param


@pytest.fixture
def on_device(gpu_id):
    """A context in which the device is selected. Outside it, everything is on the CPU."""

    @contextmanager
    def selected():
        with use_ops("numpy"):  # On leaving, this undoes the selection.
            select_device(gpu_id)
            yield

    return selected


@pytest.fixture
def in_float32(encoder):
    return {"model.tok2vec.int16": False} if encoder == "bilstm" else {}


@pytest.fixture
def on_cpu(shared, encoder, in_float32):
    return shared("en", encoder, **in_float32)


@pytest.fixture
def nlp(on_cpu, load, encoder, in_float32, on_device):
    """`on_cpu`, loaded again on the device, which stays selected for the test."""
    with on_device():
        yield load("en", encoder, **in_float32)
