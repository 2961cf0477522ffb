"""A bidirectional LSTM on packed rows."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from spacy_crf_ner.encoders.windows import batch_by_length

_PADDED_TOKENS = 4096


class PackedBiLstm(nn.Module):
    """Each direction reads its own copy of the rows, padded at the far end.

    Padding then never reaches a real row, and torch keeps to its fused kernels, which it leaves
    for a `PackedSequence` on the CPU.
    """

    def __init__(self, *, input_width: int, width: int, depth: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            nn.ModuleList(nn.LSTM(2 * width if layer else input_width, width) for _ in range(2))
            for layer in range(depth)
        )

    def forward(self, rows: Tensor, lengths: Sequence[int], dropout: float) -> Tensor:
        """`[rows, input_width]` to `[rows, 2 * width]`, with dropout between layers."""
        directions = _padded_layouts(lengths, rows.device)
        for index, layer in enumerate(self.layers):
            if index:
                rows = drop(rows, dropout)
            halves = []
            for lstm, (batches, unpad) in zip(layer, directions, strict=True):  # type: ignore[call-overload]
                states = [lstm(nn.functional.embedding(batch, rows))[0] for batch in batches]
                halves.append(torch.cat([s.flatten(0, 1) for s in states]).index_select(0, unpad))
            rows = torch.cat(halves, dim=1)
        return rows


def drop(values: Tensor, rate: float) -> Tensor:
    """Dropout. `torch.rand` draws its mask several times faster than `nn.Dropout` on a CPU."""
    if not rate:
        return values
    return values * torch.rand_like(values).ge_(rate).div_(1 - rate)


def _padded_layouts(
    lengths: Sequence[int], device: torch.device
) -> list[tuple[list[Tensor], Tensor]]:
    """Per direction: `[steps, sequences]` row indices for each batch, and each row's cell."""
    sizes = np.array(lengths)
    ends = sizes.cumsum()
    batches: tuple[list[Tensor], list[Tensor]] = ([], [])
    cells = np.empty((2, ends[-1]), dtype=np.int64)
    used = 0
    for members in batch_by_length(lengths, _PADDED_TOKENS):
        size, end = sizes[members], ends[members]
        steps = np.arange(size[-1])[:, None]
        real = steps < size
        real_cells = used + np.flatnonzero(real)
        for direction, index in enumerate((end - size + steps, end - 1 - steps)):
            cells[direction, index[real]] = real_cells
            batches[direction].append(torch.from_numpy(index * real).to(device))
        used += real.size
    return [(batches[side], torch.from_numpy(cells[side]).to(device)) for side in range(2)]
