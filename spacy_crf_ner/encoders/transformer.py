"""The transformer encoder."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from spacy.tokens import Doc
from torch import Tensor, nn

from spacy_crf_ner.encoders.checkpoints import load_checkpoint
from spacy_crf_ner.encoders.pieces import PLACES, PieceTokenizer
from spacy_crf_ner.encoders.recurrent import WindowBiLstm, drop
from spacy_crf_ner.encoders.windowed import Tok2Vec, WindowNetwork, with_windows
from spacy_crf_ner.encoders.windows import Window, batch_by_length
from spacy_crf_ner.errors import import_extra

_MOST_PIECES = 512


class TransformerNetwork(WindowNetwork):
    requirements = ("spacy-transformers>=2.0.3,<3", "transformers>=5.27")

    def __init__(
        self, *, name: str, lstm_width: int, lstm_depth: int, batch_pieces: int, head_lr: float
    ) -> None:
        super().__init__()
        self._name = name
        self._lstm_width, self._lstm_depth = lstm_width, lstm_depth
        self._batch_pieces = batch_pieces
        self._head_lr = head_lr
        self._pieces: PieceTokenizer | None = None

    def initialize(self, docs: Sequence[Doc]) -> None:
        transformer, tokenizer = load_checkpoint(self._name)
        # RoBERTa's positions start after the padding index, and tokenizers may state no limit.
        positions = getattr(transformer.config, "max_position_embeddings", _MOST_PIECES + 2) - 2
        max_pieces = min(positions, tokenizer.model_max_length, _MOST_PIECES)
        self._assemble(transformer, tokenizer.backend_tokenizer.to_str(), max_pieces)

    def describe(self) -> dict[str, Any] | None:
        if self._pieces is None:
            return None
        return {
            "config": self.transformer.config.to_json_string(use_diff=False),
            "tokenizer": self._pieces.serialized,
            "max_pieces": self._pieces.max_pieces,
        }

    def rebuild(self, description: dict[str, Any]) -> None:
        transformers = import_extra("transformers", extra="transformers")
        # Private and attention settings can name code on the Hub, which a load must not fetch.
        saved = json.loads(description["config"])
        settings = {k: v for k, v in saved.items() if k[0] != "_" and "implementation" not in k}
        config = transformers.AutoConfig.for_model(**settings)
        with import_extra("transformers.initialization", extra="transformers").no_init_weights():
            transformer = transformers.AutoModel.from_config(config, trust_remote_code=False)
        self._assemble(transformer.float(), description["tokenizer"], description["max_pieces"])

    def _assemble(self, transformer: Any, tokenizer: str, max_pieces: int) -> None:
        self.transformer = transformer
        transformer.get_input_embeddings().sparse = True  # They can be half of all the weights.
        self._pieces = PieceTokenizer(tokenizer, max_pieces=max_pieces)
        self.width = transformer.config.hidden_size
        self.place_gain = nn.Parameter(torch.zeros(PLACES, self.width))
        self.place_bias = nn.Parameter(torch.zeros(PLACES, self.width))
        if self._lstm_depth:
            self.lstm = WindowBiLstm(
                input_width=self.width, width=self._lstm_width, depth=self._lstm_depth
            )
            self.width = 2 * self._lstm_width

    def lr_scale(self, parameter: str) -> float:
        return 1.0 if parameter.startswith("transformer.") else self._head_lr

    def forward(self, windows: list[Window]) -> Tensor:
        assert self._pieces is not None
        dropout = self.dropout if self.training else 0.0
        device = self.place_gain.device
        pieces = self._pieces(windows)
        states, cells = self._encode(pieces.sequences)
        vectors = states.index_select(0, torch.from_numpy(cells[pieces.rows]).to(device))
        places = torch.from_numpy(pieces.places).to(device)
        vectors = drop(vectors * (1 + self.place_gain[places]) + self.place_bias[places], dropout)
        if self._lstm_depth:
            return drop(self.lstm(vectors, windows, dropout), dropout)
        parts = zip(vectors.split([len(window.texts) for window in windows]), windows, strict=True)
        return torch.cat([part[window.core_start : window.core_end] for part, window in parts])

    def _encode(self, sequences: list[list[int]]) -> tuple[Tensor, np.ndarray]:
        """The states of all padded batches, and where each piece is among them."""
        device = self.place_gain.device
        lengths = [len(sequence) for sequence in sequences]
        padding = getattr(self.transformer.config, "pad_token_id", None) or 0
        first_cells = [0] * len(sequences)
        states = []
        used = 0
        for members in batch_by_length(lengths, self._batch_pieces):
            longest = lengths[members[-1]]
            ids = [sequences[i] + [padding] * (longest - lengths[i]) for i in members]
            mask = torch.arange(longest) < torch.tensor([lengths[i] for i in members])[:, None]
            output = self.transformer(
                input_ids=torch.tensor(ids, device=device), attention_mask=mask.to(device)
            )
            states.append(output.last_hidden_state.flatten(0, 1))
            for index in members:
                first_cells[index] = used
                used += longest
        cells = [np.arange(first, first + n) for first, n in zip(first_cells, lengths, strict=True)]
        return torch.cat(states), np.concatenate(cells)


def build_transformer(
    name: str,
    lstm_depth: int = 0,
    lstm_width: int = 128,
    head_lr_scale: float = 50.0,
    batch_pieces: int = 1024,
    joined: float = 0.0,
    small: float = 0.0,
) -> Tok2Vec:
    """A pretrained transformer, with an optional BiLSTM on top.

    name: A model on the Hugging Face Hub or a folder, read only by `initialize`.
    lstm_depth, lstm_width: Layers of BiLSTM after the transformer, and their width per direction.
    head_lr_scale: The learning rate of the fresh layers, as a multiple of the optimizer's.
    batch_pieces: The most pieces, padding included, that go through the transformer at once.
    joined, small: The shares of batches in which sentences run on, or are cut into small windows.
    """
    network = TransformerNetwork(
        name=name,
        lstm_width=lstm_width,
        lstm_depth=lstm_depth,
        batch_pieces=batch_pieces,
        head_lr=head_lr_scale,
    )
    return with_windows("transformer", network, joined=joined, small=small)
