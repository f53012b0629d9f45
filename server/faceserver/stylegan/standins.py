"""Inert stand-ins for the classes and functions that pickled checkpoints and codes name."""

import math
import pickle
import re
from typing import Any

import numpy as np
import torch

_PLAIN_DTYPE = re.compile(r"[biufOSU]\d{1,4}")


class Record:
    """An object of someone else's class, of which only the state is kept."""

    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        if arguments and isinstance(arguments[0], dict):
            self.state = arguments[0].get("state")  # NVIDIA's persistent objects; their source text is dropped

    def __setstate__(self, state: Any) -> None:
        self.state = state


class Dtype:
    """numpy's own dtype takes its flags from the file, which could then pass bytes off as pointers."""

    def __init__(self, code: str, *_: Any) -> None:
        if not _PLAIN_DTYPE.fullmatch(code):
            raise pickle.UnpicklingError(f"arrays of type {code} are not read")
        self.dtype = np.dtype(code)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class Array(np.ndarray[Any, Any]):
    """Starts empty, and takes only contents that match their stated shape and type."""

    def __new__(cls, *_: Any) -> Array:
        return np.empty(0).view(cls)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        version, shape, kind, fortran_order, contents = state
        if self.size:  # numpy would free memory that a view may still use
            raise pickle.UnpicklingError("an array is filled twice")
        if not isinstance(kind, Dtype):
            raise pickle.UnpicklingError("an array has no type")
        per_item = 1 if kind.dtype.hasobject else kind.dtype.itemsize
        if len(contents) != math.prod(shape) * per_item:
            raise pickle.UnpicklingError("an array does not match its shape")
        super().__setstate__((version, shape, kind.dtype, fortran_order, contents))


def array_from_buffer(contents: bytes, kind: Dtype, shape: tuple[int, ...], order: Any) -> Any:
    return np.frombuffer(bytes(memoryview(contents)), kind.dtype).reshape(shape, order=order)


def scalar(kind: Dtype, contents: bytes) -> Any:
    return array_from_buffer(contents, kind, (), "C").item()


def latin1(text: str, _encoding: str) -> bytes:
    return text.encode("latin1")


def tensor(storage: Any, offset: int, size: tuple[int, ...], stride: tuple[int, ...], *_: Any) -> torch.Tensor:
    if isinstance(storage, torch.storage.TypedStorage):
        storage = torch.empty(0, dtype=storage.dtype).set_(storage._untyped_storage)
    if not isinstance(storage, torch.Tensor):
        raise pickle.UnpicklingError("a tensor has no storage")
    return storage.as_strided(size, stride, offset)  # refuses to reach beyond the storage


def parameter(values: torch.Tensor, *_: Any) -> torch.Tensor:
    return values
