"""What a run keeps on disk. Every write is atomic, so a kill at any moment loses no model."""

import hashlib
import shutil
import tempfile
from itertools import count
from pathlib import Path
from typing import Any

import safetensors.torch
import srsly
import torch
from spacy.language import Language
from thinc.api import Config, Optimizer, get_current_ops, get_torch_default_device, xp2torch

from spacy_crf_ner.atomic import remove_drafts, replacing
from spacy_crf_ner.errors import InputError

_SIGNATURE = "# Written by `spacy crf train`.\n"
_DATA_FILES = ("shard-*.spacy", "labels.json", "classes.json", ".DS_Store")
_MOMENTS = ("mom1", "mom2", "averages")


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = path / "config.cfg"
        self.data = path / "data"
        self.model_best = path / "model-best"
        self.unfinished = path / "unfinished"
        self.checkpoint = self.unfinished / "checkpoint"
        self._keeps_earlier = self.unfinished / "keeps-earlier-model"

    @property
    def best_so_far(self) -> Path:
        """An earlier run's `model-best` stays in place until this run has finished."""
        return self.unfinished / "model-best" if self._keeps_earlier.exists() else self.model_best

    def check_ownership(self) -> None:
        """Refuse to replace files that no run of ours wrote."""
        if self.path.is_file():
            raise InputError(f"{self.path} is a file. --output takes a folder.")
        if self.config.is_file() and self.config.read_bytes().startswith(_SIGNATURE.encode()):
            files = (path for path in self.data.rglob("*") if path.is_file())
            foreign = [path for path in files if not any(map(path.match, _DATA_FILES))]
        else:
            foreign = [path for path in (self.config, self.data, self.unfinished) if path.exists()]
        if self.model_best.exists() and not (self.model_best / "meta.json").is_file():
            foreign.append(self.model_best)
        if foreign:
            raise InputError(f"Training would replace {foreign[0]}. Give another --output.")

    def was_interrupted_in(self, config: Config, data: Path) -> bool:
        """Whether the folder has a checkpoint of a run with just this config and data."""
        return (
            self.checkpoint.exists()
            and self.config.read_bytes() == _config_bytes(config)
            and _fingerprints(self.data) == _fingerprints(data)
        )

    def set_aside(self) -> Path:
        """Copy the interrupted run to a folder of its own, in which it can be resumed."""
        names = (self.path / f"interrupted-{number}" for number in count(1))
        aside = next(path for path in names if not path.exists())
        with replacing(aside) as draft:
            for folder in filter(Path.exists, (self.data, self.model_best, self.unfinished)):
                shutil.copytree(folder, draft / folder.name)
            shutil.copy(self.config, draft)
        return aside

    def begin(self, config: Config, data: Path) -> None:
        """Take over the folder for a new run, whose corpora are moved in from `data`."""
        self._discard_unfinished()
        with replacing(self.config) as draft:
            draft.write_bytes(_config_bytes(config))
        with replacing(self.data) as draft:
            shutil.move(data, draft)
        with replacing(self.unfinished) as draft:
            draft.mkdir()
            if self.model_best.exists():
                (draft / self._keeps_earlier.name).touch()

    def save_best(self, nlp: Language) -> None:
        with replacing(self.best_so_far) as draft:
            nlp.to_disk(draft)

    def save_checkpoint(self, nlp: Language, optimizer: Optimizer, progress: Any) -> None:
        owners = {owner: index for index, owner in enumerate(_parameter_owners(nlp))}
        tensors = {"random": torch.get_rng_state()}
        if get_torch_default_device().type == "cuda":
            tensors["random on cuda"] = torch.cuda.get_rng_state()
        for kind in _MOMENTS:
            for (owner, name), value in (getattr(optimizer, kind) or {}).items():
                tensors[f"{kind} {owners[owner]} {name}"] = xp2torch(value).contiguous()
        updates = [[owners[owner], name, n] for (owner, name), n in optimizer.nr_update.items()]
        with replacing(self.checkpoint) as draft:
            draft.mkdir()
            nlp.to_disk(draft / "model")
            safetensors.torch.save_file(tensors, draft / "optimizer.safetensors")
            srsly.write_json(draft / "state.json", {"updates": updates, "progress": progress})

    def restore(self, nlp: Language, optimizer: Optimizer) -> Any:
        """Put back the optimizer and torch's generator, and return the saved progress."""
        owners = _parameter_owners(nlp)
        tensors = safetensors.torch.load_file(self.checkpoint / "optimizer.safetensors")
        torch.set_rng_state(tensors.pop("random"))
        on_cuda = tensors.pop("random on cuda", None)
        if on_cuda is not None and get_torch_default_device().type == "cuda":
            torch.cuda.set_rng_state(on_cuda)
        for key, value in tensors.items():
            kind, index, name = key.split(" ", 2)
            array = get_current_ops().xp.array(value.numpy())
            getattr(optimizer, kind)[owners[int(index)], name] = array
        state: Any = srsly.read_json(self.checkpoint / "state.json")
        optimizer.nr_update.update({(owners[at], name): n for at, name, n in state["updates"]})
        return state["progress"]

    def finish(self, meta: dict[str, Any]) -> None:
        """Publish the best model, with `meta` added to its own."""
        path = self.best_so_far / "meta.json"
        saved: Any = srsly.read_json(path)
        with replacing(path) as draft:
            srsly.write_json(draft, saved | meta)
        if self.best_so_far != self.model_best:
            with replacing(self.model_best) as draft:
                shutil.copytree(self.best_so_far, draft)
        self._discard_unfinished()

    def _discard_unfinished(self) -> None:
        if self.unfinished.exists():
            # Removed file by file, a half-deleted checkpoint could be taken for a whole one.
            with tempfile.TemporaryDirectory(prefix=".discarded-", dir=self.path) as bin_folder:
                self.unfinished.rename(Path(bin_folder, "run"))
        for path in (self.config, self.data, self.model_best, self.unfinished):
            remove_drafts(path)


def _config_bytes(config: Config) -> bytes:
    return f"{_SIGNATURE}\n{config.to_str(interpolate=False)}\n".encode()


def _fingerprints(folder: Path) -> dict[Path, bytes]:
    files = filter(Path.is_file, folder.rglob("*"))
    return {path.relative_to(folder): hashlib.sha256(path.read_bytes()).digest() for path in files}


def _parameter_owners(nlp: Language) -> list[int]:
    """The ids that key the optimizer's state. Only their order is the same in each process."""
    models = [component.model for _, component in nlp.pipeline if hasattr(component, "model")]
    nodes = [node for model in models if hasattr(model, "walk") for node in model.walk()]
    return [owner.id for node in nodes for owner in (node, *node.shims)]
