"""Making a trained pipeline small: fewer rows in its feature tables, and 8 bits for each value."""

from collections.abc import Callable, Iterable

import numpy as np

from spacy_crf_ner.encoders.bilstm.network import BiLstmNetwork
from spacy_crf_ner.nn.network import Network
from spacy_crf_ner.nn.quantized import as_floats, fits_in_four_bits, quantize_table
from spacy_crf_ner.nn.saving import Arrays, Description
from spacy_crf_ner.nn.tables import KEYS

_TABLES = ("table.weight", "vectors.table")
_FEWEST_ROWS = 160_000  # 13 MB at the default width.
_MOST_LOSS = 0.0025  # Of the dev score, which runs from 0 to 1.


def has_table(network: Network) -> bool:
    return "rows" in (network.description or ())


def shrink(networks: Iterable[Network], score: Callable[[], float]) -> None:
    """Prune each BiLSTM as far as the pipeline's dev `score` allows, and quantize every table.

    A classifier keeps all its n-grams, since dropping one would change the weight of the others.
    """
    wanted = None
    for network in filter(has_table, networks):
        description, arrays = network.description or {}, network.arrays()
        # A small dev set cannot show what the ready encoder's features are worth on other text.
        table = as_floats(arrays)["table.weight"]
        unchanged = (fits_in_four_bits(table) & table.any(1)).sum()
        rows = max(_FEWEST_ROWS, int(unchanged) * 5 // 4)
        while isinstance(network, BiLstmNetwork) and rows < description["rows"]:
            wanted = score() - _MOST_LOSS if wanted is None else wanted
            _load_quantized(network, *_pruned(description, as_floats(arrays), rows))
            if score() >= wanted:
                break
            rows = rows * 3 // 2
        else:
            _load_quantized(network, description, arrays)


def shrink_to(network: Network, *, rows: int, bits: int) -> None:
    """Prune a BiLSTM to that many features, and quantize its tables, whatever that costs."""
    pruned = _pruned(network.description or {}, as_floats(network.arrays()), rows)
    _load_quantized(network, *pruned, bits=bits)


def _load_quantized(
    network: Network, description: Description, arrays: Arrays, *, bits: int = 8
) -> None:
    if description.get("vectors"):
        description, arrays = _with_projected_vectors(description, arrays)
    for name in arrays.keys() & _TABLES:
        arrays = quantize_table(arrays, name, bits=bits)
    network.load(description, arrays)


def _with_projected_vectors(description: Description, arrays: Arrays) -> tuple[Description, Arrays]:
    """Vectors wider than the embeddings are stored as the model sees them, which loses nothing."""
    shape, projection = description["vectors"], arrays["vectors.projection.weight"]
    width = len(projection)
    if shape.get("is_spelled") or shape["table_width"] <= width:
        return description, arrays
    arrays = as_floats(arrays)
    table = arrays["vectors.table"].astype(np.float32) @ projection.T
    own = {"vectors.table": table, "vectors.projection.weight": np.eye(width, dtype=np.float32)}
    return description | {"vectors": shape | {"table_width": width}}, arrays | own


def _pruned(description: Description, arrays: Arrays, rows: int) -> tuple[Description, Arrays]:
    """With only the features that weigh most, by their size and how often they occur."""
    weights, sightings = arrays["table.weight"], arrays["table.sightings"]
    importance = np.linalg.norm(weights, axis=1) * np.sqrt(sightings)
    importance[0] = np.inf  # The row of unknown features.
    kept = np.sort(np.argsort(-importance, kind="stable")[:rows])
    table = {"weight": weights[kept], "sightings": sightings[kept]}
    table[KEYS] = arrays[f"table.{KEYS}"][kept[1:] - 1]
    return description | {"rows": len(kept)}, arrays | {f"table.{k}": v for k, v in table.items()}
