"""A face space: the first principal components of a set of latent codes, in SD units."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from facecommon.errors import FacelabError
from facecommon.files import write_whole

Codes = NDArray[np.float32]
Source = Literal["sample", "latents", "photos"]

FORMAT = 1
MAX_DIMS = 32
_ARRAYS = ("mean", "components", "sd", "explained")
_FACTS = ("source", "faces", "generator_sha256", "resolution")


@dataclass(frozen=True, eq=False)
class FaceSpace:
    mean: Codes  # (layers, w_dim)
    components: Codes  # (dims, layers, w_dim), orthonormal
    sd: Codes  # (dims,)
    explained: Codes  # (dims,) shares of the total variance
    source: Source
    faces: int
    generator_sha256: str
    resolution: int

    @classmethod
    def fit(
        cls, codes: Codes, dims: int, *, layers: int, source: Source, generator_sha256: str, resolution: int
    ) -> Self:
        """`codes` is (n, layers, w_dim), or (n, 1, w_dim) where every layer has the same w."""
        count, rows, w_dim = codes.shape
        check_dims(dims)
        mean = codes.mean(0, dtype=np.float64)
        variances, axes = _principal_axes((codes - mean).reshape(count, -1), dims)
        copies = layers // rows
        return cls(
            mean=np.repeat(mean, copies, 0).astype(np.float32),
            components=np.repeat(axes.reshape(dims, rows, w_dim) / np.sqrt(copies), copies, 1).astype(np.float32),
            sd=np.sqrt(variances[:dims] * copies / (count - 1)).astype(np.float32),
            explained=(variances[:dims] / variances.sum()).astype(np.float32),
            source=source,
            faces=count,
            generator_sha256=generator_sha256,
            resolution=resolution,
        )

    @property
    def dims(self) -> int:
        return len(self.sd)

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.mean.tobytes() + self.components.tobytes() + self.sd.tobytes()).hexdigest()

    def code(self, point: ArrayLike) -> Codes:
        """(dims,) -> (layers, w_dim). Summed term by term, so that no BLAS setting can change a bit."""
        terms = (np.asarray(point, np.float64) * self.sd)[:, None, None] * self.components
        return np.asarray(self.mean + terms.sum(0), np.float32)

    def points(self, codes: Codes) -> NDArray[np.float64]:
        """(n, layers, w_dim) or (n, 1, w_dim) -> (n, dims)"""
        lengths = np.tensordot(codes - self.mean, self.components, ((1, 2), (1, 2)))
        return np.asarray(lengths / self.sd, np.float64)

    def write(self, path: Path) -> None:
        facts = {"format": FORMAT} | {name: getattr(self, name) for name in _FACTS}
        arrays = {name: np.ascontiguousarray(getattr(self, name)) for name in _ARRAYS}
        write_whole(path, save(arrays, {"facelab": json.dumps(facts)}))

    @classmethod
    def read(cls, path: Path) -> Self:
        if not path.exists():
            raise FacelabError(f"{path} is missing. Build a face space with `faceserver space build`.")
        try:
            with safe_open(path, "numpy") as file:
                facts = json.loads(file.metadata()["facelab"])
                if facts.pop("format") > FORMAT:
                    raise FacelabError(f"{path} was made by a newer facelab. Upgrade to open it.")
                return cls(**{name: file.get_tensor(name) for name in _ARRAYS}, **facts)
        except SafetensorError, KeyError, TypeError, ValueError:
            raise FacelabError(f"{path} is damaged or not a face space. Restore it from a backup.") from None


def check_dims(dims: int) -> None:
    if not 1 <= dims <= MAX_DIMS:
        raise FacelabError(f"A face space has 1 to {MAX_DIMS} dimensions, not {dims}.")


def _principal_axes(centred: NDArray[np.float64], dims: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """(n, size) -> the sum of squares along every axis, largest first, and the first axes, (dims, size)."""
    count, size = centred.shape
    wide = count < size  # decompose whichever Gram matrix is smaller
    squares, vectors = np.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
    squares = squares[::-1].clip(0)
    rank = int((squares > 1e-9 * squares[0]).sum())
    if rank < dims:
        raise FacelabError(f"These {count} faces differ along only {rank} directions, too few for --dims {dims}.")
    axes = vectors[:, ::-1][:, :dims].T
    if wide:
        axes = axes @ centred / np.sqrt(squares[:dims, None])
    # Each component's largest entry is positive, so the order of the faces cannot flip it.
    largest = axes[np.arange(dims), np.abs(axes).argmax(1)]
    return squares, axes * np.sign(largest)[:, None]
