"""Reads pickled checkpoints as data. Only what is listed here can be built, and none of it runs code from the file."""

import collections
import io
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy._core import multiarray

from faceserver.stylegan.sources import CheckpointError


class Record:
    """Stands in for an object of someone else's class, and keeps only its state."""

    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        if arguments and isinstance(arguments[0], dict):
            self.state = arguments[0].get("state")  # NVIDIA's persistent objects; their source text is dropped

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Settings(dict[str, Any]):
    """NVIDIA's EasyDict, which may carry attributes."""


def _storage_from_bytes(data: bytes) -> Any:
    return torch.load(io.BytesIO(data), map_location="cpu", weights_only=True)


def _latin1(text: str, _encoding: str) -> bytes:
    return text.encode("latin1")


def _tensor(storage: Any, offset: int, size: tuple[int, ...], stride: tuple[int, ...], *_: Any) -> torch.Tensor:
    if not isinstance(storage, torch.storage.TypedStorage):
        raise pickle.UnpicklingError("a tensor has no storage")
    return torch.empty(0, dtype=storage.dtype).set_(storage._untyped_storage, offset, size, stride)


_ALLOWED: dict[str, Any] = {
    "_codecs.encode": _latin1,
    "argparse.Namespace": Record,
    "builtins.set": set,
    "__builtin__.set": set,
    "collections.OrderedDict": collections.OrderedDict,
    "dnnlib.tflib.network.Network": Record,
    "dnnlib.util.EasyDict": _Settings,
    "numpy.dtype": np.dtype,
    "numpy.ndarray": np.ndarray,
    "numpy.core.multiarray._reconstruct": multiarray._reconstruct,
    "numpy._core.multiarray._reconstruct": multiarray._reconstruct,
    "numpy.core.multiarray.scalar": multiarray.scalar,
    "numpy._core.multiarray.scalar": multiarray.scalar,
    "torch._utils._rebuild_parameter": lambda tensor, *_: tensor,
    "torch._utils._rebuild_tensor_v2": _tensor,
    "torch.storage._load_from_bytes": _storage_from_bytes,
    "torch_utils.persistence._reconstruct_persistent_obj": Record,
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.startswith("torch.nn.modules."):  # plain containers in some discriminators
            return Record
        if f"{module}.{name}" not in _ALLOWED:
            raise CheckpointError(f"it asks to run {module}.{name}, and a checkpoint may hold only data")
        return _ALLOWED[f"{module}.{name}"]


def read_pickle(path: Path) -> Any:
    """NVIDIA's `.pkl` files."""
    with path.open("rb") as file:
        return _Unpickler(file).load()


def read_torch_file(path: Path) -> Any:
    """What `torch.save` wrote. Training snapshots also hold their command line."""
    with torch.serialization.safe_globals([(Record, "argparse.Namespace")]):
        return torch.load(path, map_location="cpu", weights_only=True)
