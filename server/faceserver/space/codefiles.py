"""Finds the latent codes in one file, as projectors and encoders save them."""

import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np
import torch

from facecommon.errors import FacelabError
from faceserver.space.facespace import Codes
from faceserver.space.photos import PHOTO_SUFFIXES
from faceserver.stylegan.sources import CheckpointError
from faceserver.stylegan.unpickling import check_unpacked_size, read_pickled, refusing_damage, unpickle

CODE_KEYS = (
    *("w", "ws", "wp", "w_plus", "wplus", "w_pivot", "projected_w"),
    *("latent", "latents", "latent_in", "latent_code", "latent_codes", "dlatent", "dlatents"),
)
MAX_CODES = 10_000
_MAX_DEPTH = 6
_NO_NUMBERS = "it holds no array of floating-point numbers"


def read_code_file(file: Path, layers: int, w_dim: int) -> list[tuple[str, Codes]]:
    """Each code, (layers, w_dim) or (1, w_dim), with the name of its photo if the file has one."""
    try:
        content = _load(file)
    except CheckpointError as error:
        raise FacelabError(str(error)) from None
    return _Search(layers, w_dim).codes(content, depth=0)


def _load(file: Path) -> Any:
    with refusing_damage():
        if file.suffix.lower() not in (".npy", ".npz"):
            return read_pickled(file)
        if not zipfile.is_zipfile(file) or file.suffix.lower() == ".npy":
            with file.open("rb") as stream:
                return _read_npy(stream)
        with zipfile.ZipFile(file) as archive:
            check_unpacked_size(archive)
            return {name.removesuffix(".npy"): _read_npy(archive.open(name)) for name in archive.namelist()}


def _read_npy(stream: IO[bytes]) -> Any:
    """`np.save` pickles a dictionary, and numpy would run whatever that pickle names."""
    npy: Any = np.lib.format  # it has no type hints
    if npy.read_magic(stream) == (1, 0):
        _, _, dtype = npy.read_array_header_1_0(stream)
    else:
        _, _, dtype = npy.read_array_header_2_0(stream)
    if dtype.hasobject:
        return unpickle(stream)
    stream.seek(0)
    return npy.read_array(stream, allow_pickle=False)


class _Search:
    def __init__(self, layers: int, w_dim: int) -> None:
        self._layers = layers
        self._w_dim = w_dim
        self._seen = 0

    def codes(self, content: Any, depth: int) -> list[tuple[str, Codes]]:
        if depth > _MAX_DEPTH:
            raise FacelabError(_NO_NUMBERS)
        if isinstance(content, np.ndarray) and content.dtype.hasobject:
            content = list(content.flat)
        if isinstance(content, Mapping) and content:
            return list(self._entries(content, depth + 1))
        if isinstance(content, list | tuple) and content:
            return [code for part in content for code in self.codes(part, depth + 1)]
        return [("", code) for code in self._batch(content)]

    def _entries(self, content: Mapping[Any, Any], depth: int) -> Iterator[tuple[str, Codes]]:
        """The codes are under a usual key or the only key, or else there is one entry per photo."""
        if not all(isinstance(key, str | int) for key in content):
            raise FacelabError(_NO_NUMBERS)
        keys = [key for key in content if str(key).lower() in CODE_KEYS]
        unclear = FacelabError(
            f"it is unclear which of its entries ({', '.join(map(str, content)):.80}) holds the codes. "
            "Save them under the key `w`, or under the photos' file names"
        )
        if len(keys) > 1:
            raise unclear
        if keys:
            yield from self.codes(content[keys[0]], depth)
            return
        for key, value in content.items():
            if str(key).lower().endswith(PHOTO_SUFFIXES):
                _, last_step = self.codes(value, depth)[-1]  # ReStyle keeps every step of its refinement
                yield str(key), last_step
            elif len(content) == 1:
                yield from self.codes(value, depth)
            else:
                try:
                    ((_, code),) = self.codes(value, depth)
                except ValueError:
                    raise unclear from None
                except FacelabError as error:
                    raise FacelabError(f"{unclear} ({key!s:.80}: {error})") from None
                yield str(key), code

    def _batch(self, content: Any) -> Codes:
        """(n, layers, w_dim) or (n, 1, w_dim)"""
        is_tensor = isinstance(content, torch.Tensor) and content.is_floating_point()
        is_array = isinstance(content, np.ndarray) and content.dtype.kind == "f"
        if not (is_tensor or is_array):
            raise FacelabError(_NO_NUMBERS)
        shape = self._batch_shape(tuple(content.shape))
        self._seen += shape[0]
        if self._seen > 10 * MAX_CODES or shape[0] > MAX_CODES:  # steps that are dropped count too
            raise FacelabError(f"it holds more than the limit of {MAX_CODES} codes")
        if is_tensor:
            try:
                content = content.detach().float().numpy()
            except TypeError, RuntimeError:  # sparse, or without data
                raise FacelabError(_NO_NUMBERS) from None
        with np.errstate(over="ignore", invalid="ignore"):
            batch = np.asarray(content, np.float32).reshape(shape)
        broken = np.flatnonzero(~np.isfinite(batch).all(axis=(1, 2)))
        if len(broken):
            raise FacelabError(f"code {broken[0] + 1} holds NaN or infinity")
        return batch

    def _batch_shape(self, shape: tuple[int, ...]) -> tuple[int, int, int]:
        layers, w_dim = self._layers, self._w_dim
        if 0 in shape:
            raise FacelabError("it holds an empty array")
        if shape == (w_dim,):
            return 1, 1, w_dim
        if shape in ((layers, w_dim), (layers * w_dim,)):
            return 1, layers, w_dim
        if shape[1:] in ((w_dim,), (1, w_dim), (1, 1, w_dim)):
            return shape[0], 1, w_dim
        if shape[1:] in ((layers, w_dim), (1, layers, w_dim), (layers * w_dim,)):
            return shape[0], layers, w_dim
        raise FacelabError(f"its shape is {shape}, and this generator's codes are ({w_dim},) or ({layers}, {w_dim})")
