"""A layer's weights: plain arrays, until training or a GPU needs them in a torch module."""

import pickle
from collections.abc import Callable
from typing import Any

import numpy as np

from spacy_crf_ner.errors import import_extra
from spacy_crf_ner.nn.devices import CPU, Device, current_device_type
from spacy_crf_ner.nn.quantized import as_floats
from spacy_crf_ner.nn.saving import Arrays, Description


class Network[Predictor: Callable[[Any], np.ndarray]]:
    """Each kind says how to make its torch module, and its predictor for the CPU."""

    extra = "train"  # The one that brings what the module needs.
    requirements: tuple[str, ...] = ()  # What a packaged pipeline must install to predict.

    def __init__(self, **settings: Any) -> None:
        self.settings = settings
        self._description: Description | None = None
        self._arrays: Arrays = {}
        self._module: Any = None  # Once there is one, it holds the weights.
        self._predictor: tuple[int, Predictor] | None = None  # With the module's version.

    def make_module(self) -> Any:
        """A `nn.modules.base.TrainedModule` with no weights yet."""
        raise NotImplementedError

    def make_predictor(self, description: Description, arrays: Arrays) -> Predictor:
        raise NotImplementedError

    def initialize(self, docs: Any) -> None:
        """Make the weights from which an encoder starts to learn."""
        self.module.initialize(docs)

    @property
    def description(self) -> Description | None:
        """Plain data that gives the weights' shapes; None if there are no weights."""
        return self._description if self._module is None else self._module.describe()

    @property
    def device(self) -> Device:
        return CPU if self._module is None else self._module.device

    def arrays(self) -> Arrays:
        return self._arrays if self._module is None else self._module.arrays()

    def load(self, description: Description, arrays: Arrays) -> None:
        self._description, self._arrays = description, arrays
        self._module = self._predictor = None
        self.place()

    def place(self) -> None:
        """Put freshly loaded weights on the current device."""
        if current_device_type() != "cpu":
            self.module  # noqa: B018

    @property
    def has_module(self) -> bool:
        return self._module is not None

    @property
    def module(self) -> Any:
        if self._module is None:
            import_extra("torch", extra=self.extra)
            module = self.make_module().eval()
            if self._description is not None:
                module.adopt_arrays(self._description, as_floats(self._arrays))
            self._module, self._arrays, self._predictor = module, {}, None
        return self._module

    @property
    def predictor(self) -> Predictor:
        version = 0 if self._module is None else self._module.version
        if (known := self._predictor) is None or known[0] != version:
            description = self.description
            assert description is not None
            known = self._predictor = version, self.make_predictor(description, self.arrays())
        return known[1]

    def predict(self, inputs: Any) -> Any:
        """An array on the network's device."""
        if self._module is None or self._module.device.type == "cpu":
            return self.predictor(inputs)
        return self._module.run(inputs, is_train=False)[0]

    def __getstate__(self) -> dict[str, Any]:
        """multiprocessing would send a file descriptor for each tensor, and allows about 250.

        A predictor is laid out for this processor.
        """
        module = pickle.dumps(self._module, pickle.HIGHEST_PROTOCOL)
        return vars(self) | {"_module": module, "_predictor": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _module=pickle.loads(state["_module"]))
