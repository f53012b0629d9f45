"""Latent codes that a lab already has, as projectors and encoders save them."""

import pickle
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from facecommon.errors import FacelabError
from faceserver.space.facespace import Codes
from faceserver.space.photos import visible_files

SUFFIXES = (".npy", ".npz", ".pt", ".pth")
CODE_KEYS = ("w", "ws", "w_plus", "latent", "latents", "dlatent", "dlatents")
MAX_CODES = 10_000


def read_latents(path: Path, layers: int, w_dim: int) -> Codes:
    """(n, layers, w_dim), or (n, 1, w_dim) if every code is in W."""
    if not path.exists():
        raise FacelabError(f"{path} does not exist.")
    files = [file for file in visible_files(path) if file.suffix.lower() in SUFFIXES] if path.is_dir() else [path]
    if not files:
        raise FacelabError(f"{path} holds no {', '.join(SUFFIXES)} files.")
    batches, problems = list[Codes](), []
    for file in files:
        try:
            batches += [_shaped(array, layers, w_dim) for array in _arrays(_load(file))]
        except FacelabError as error:
            problems.append(f"\n  {file}: {error}")
        if sum(map(len, batches)) > MAX_CODES:
            raise FacelabError(f"{path} holds more than the limit of {MAX_CODES} codes.")
    if problems:
        raise FacelabError("These codes cannot be used:" + "".join(problems))
    rows = 1 if all((batch == batch[:, :1]).all() for batch in batches) else layers
    return np.concatenate([np.broadcast_to(batch[:, :rows], (len(batch), rows, w_dim)) for batch in batches])


def _load(file: Path) -> Any:
    try:
        if file.suffix.lower() in (".pt", ".pth"):
            from faceserver.stylegan.unpickling import read_torch_file

            return read_torch_file(file)
        with file.open("rb") as stream:
            content = np.load(stream)
            return dict(content) if isinstance(content, Mapping) else content
    except (OSError, ValueError, EOFError, RuntimeError, pickle.UnpicklingError, zipfile.BadZipFile):
        raise FacelabError("it is damaged, or holds more than plain arrays") from None


def _arrays(content: Any) -> Iterator[Any]:
    """The codes in an array, a list of them, a dict with a usual key, or a dict with one entry per photo."""
    if isinstance(content, Mapping):
        named = [value for key, value in content.items() if str(key).lower() in CODE_KEYS]
        shapes = {getattr(value, "shape", None) for value in content.values()}
        if len(named) > 1 or (not named and len(shapes) != 1):
            raise FacelabError(
                f"it is unclear which of its entries ({', '.join(map(str, content)):.80}) holds the codes"
            )
        content = named or list(content.values())
    if isinstance(content, list | tuple) and content:
        for part in content:
            yield from _arrays(part)
    else:
        yield content.detach().float().numpy() if hasattr(content, "detach") else content


def _shaped(array: Any, layers: int, w_dim: int) -> Codes:
    if not isinstance(array, np.ndarray) or array.dtype.kind != "f":
        raise FacelabError("it holds no array of floating-point numbers")
    shape = array.shape
    if array.ndim == 4 and shape[1] == 1:  # projector outputs, stacked
        array = array[:, 0]
    elif shape == (layers, w_dim):  # one W+ code
        array = array[None]
    elif array.ndim in (1, 2):
        array = np.atleast_2d(array)[:, None]
    if array.shape[1:] not in ((1, w_dim), (layers, w_dim)):
        raise FacelabError(f"its shape is {shape}, and this generator's codes are ({w_dim},) or ({layers}, {w_dim})")
    if len(bad := np.flatnonzero(~np.isfinite(array).all((1, 2)))):
        raise FacelabError(f"code {bad[0] + 1} holds NaN or infinity")
    return np.asarray(array, np.float32)
