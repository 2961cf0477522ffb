"""Vectors looked up by key. Row 0 is all zeros, and stands for every key that a table lacks."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn


class KeyedRows(nn.Module):
    """An exact index from keys to the rows 1, 2, ..., saved with the weights."""

    def __init__(self) -> None:
        super().__init__()
        self._keys = np.zeros(1, dtype=np.int64)
        self._slots = np.zeros(2, dtype=np.int32)
        self.used = 1

    def find(self, keys: np.ndarray) -> np.ndarray:
        return self._find(keys, limit=0)

    def add(self, keys: np.ndarray, *, most: int = 2**31 - 1) -> np.ndarray:
        """As `find`, but a new key gets the next row while there are fewer than `most`."""
        needed = min(most, self.used + keys.size)
        if needed > len(self._keys):
            self._reindex(self._keys[1 : self.used], capacity=1 << needed.bit_length())
        return self._find(keys, limit=needed)

    def get_extra_state(self) -> Tensor:
        return torch.from_numpy(self._keys[1 : self.used].copy())

    def set_extra_state(self, state: Any) -> None:
        self._reindex(state.numpy(), capacity=1 << len(state).bit_length())

    def _reindex(self, keys: np.ndarray, *, capacity: int) -> None:
        self._keys = np.zeros(capacity, dtype=np.int64)
        self._slots = np.zeros(2 * capacity, dtype=np.int32)
        self.used = 1
        self._find(keys, limit=capacity)

    def _find(self, keys: np.ndarray, *, limit: int) -> np.ndarray:
        from spacy_crf_ner.encoders.feature_kernels import find_rows

        rows, self.used = find_rows(keys.ravel(), self._slots, self._keys, self.used, limit)
        return rows.reshape(keys.shape)


class FeatureTable(nn.Module):
    """Sums a learned vector for each feature, and grows as training meets new ones.

    Unlike a hashed table it has no collisions, so an unseen feature adds nothing rather than noise.
    """

    def __init__(self, *, width: int, most_rows: int, rows: int = 1) -> None:
        super().__init__()
        self._most_rows = most_rows
        self.index = KeyedRows()
        self.weight = nn.Parameter(torch.zeros(rows, width))

    def forward(self, keys: np.ndarray, keep: Tensor | None = None) -> Tensor:
        """`[words, features]` keys to `[words, width]`. Training ignores those not in `keep`."""
        if self.training:
            rows = torch.from_numpy(self.index.add(keys, most=self._most_rows))
            self._grow()
        else:
            rows = torch.from_numpy(self.index.find(keys))
        if keep is not None:
            rows *= keep
        return nn.functional.embedding_bag(
            rows.to(self.weight.device),
            self.weight,
            mode="sum",
            sparse=True,
            padding_idx=0 if self.training else None,
        )

    def _grow(self) -> None:
        if self.index.used <= len(self.weight):
            return
        old = self.weight
        spare = self.index.used * 5 // 4 - len(old)
        self.weight = nn.Parameter(nn.functional.pad(old.detach(), (0, 0, 0, spare)))
        if old.grad is not None:
            self.weight.grad = old.grad.sparse_resize_(self.weight.shape, 1, 1)

    def _save_to_state_dict(self, destination: Any, prefix: str, keep_vars: bool) -> None:
        destination[prefix + "weight"] = self.weight.detach()[: self.index.used]
