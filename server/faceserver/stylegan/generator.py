"""A loaded generator: arrays in, pixels out."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from os import PathLike
from pathlib import Path

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from faceserver.stylegan.cards import card_errors
from faceserver.stylegan.devices import find_device
from faceserver.stylegan.formats import read_network
from faceserver.stylegan.network import Network
from faceserver.stylegan.renderer import Renderer
from faceserver.stylegan.resizing import Resizer
from faceserver.stylegan.sources import DEMO_GENERATOR, CheckpointError

PRECISIONS = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}
MIN_PSNR = 45.0
MIN_SPEED_UP = 1.25
SMALL_PRODUCTS = 1e9  # a face with fewer multiplications than this gains less from threads than they cost


@dataclass(frozen=True)
class PrecisionComparison:
    """A fast precision beside float32."""

    precision: str
    psnr: float  # of the worst face
    speed_up: float

    @property
    def is_faithful(self) -> bool:
        return self.psnr >= MIN_PSNR

    @property
    def is_worth_it(self) -> bool:
        return self.is_faithful and self.speed_up >= MIN_SPEED_UP


class Generator:
    """Safe to share between threads."""

    def __init__(self, network: Network, device: str = "auto", precision: str = "float32") -> None:
        self.device = find_device(device)
        with card_errors():
            self.network = network.to(self.device)
        self.z_dim, self.w_dim = network.z_dim, network.w_dim
        self.layers, self.resolution = network.layers, network.resolution
        products = sum(conv.weight.numel() * conv.noise.numel() for conv in network.convs)
        self.one_core_per_face = self.device.type == "cpu" and products < SMALL_PRODUCTS
        self._lock = threading.Lock()
        self._renderers: dict[str, Renderer] = {}
        self.use_precision(precision)

    def use_precision(self, precision: str) -> None:
        if precision not in PRECISIONS:
            raise CheckpointError(f"Unknown precision {precision!r}: use auto, {', '.join(PRECISIONS)}.")
        self.precision = precision

    @property
    def fast_precision(self) -> str:
        """The narrowest type that this device computes in natively."""
        if self.device.type == "cuda":
            return "float16"
        return "bfloat16" if torch.cpu._is_avx512_bf16_supported() else "float32"

    @torch.no_grad()
    def map(self, z: ArrayLike) -> NDArray[np.float32]:
        """(n, z_dim) -> (n, w_dim)"""
        with card_errors():
            return self.network.map(_tensor(z, "z", self.z_dim).to(self.device)).cpu().numpy()

    @torch.no_grad()
    def render(self, ws: ArrayLike, size: int | None = None) -> NDArray[np.uint8]:
        """(n, layers, w_dim) -> (n, size, size, 3), by default at the generator's own resolution."""
        codes = _tensor(ws, "ws", self.layers, self.w_dim)
        size = size or self.resolution
        pixels = np.empty((len(codes), size, size, 3), np.uint8)
        with card_errors():
            for index, code in enumerate(codes):
                face, is_finite = self._face(code, size, self.precision)
                if not is_finite and self.precision != "float32":  # half precision overflowed on this face
                    face, _ = self._face(code, size, "float32")
                pixels[index] = face.numpy()
        return pixels

    def compare_precisions(self, ws: ArrayLike, precision: str) -> PrecisionComparison:
        """Draws these faces in float32 and in `precision`. Not to be called while other threads draw."""
        previous = self.precision
        self.precision = "float32"
        exact, exact_seconds = self._timed(ws)
        self.precision = precision
        fast, fast_seconds = self._timed(ws)
        self.precision = previous
        return PrecisionComparison(
            precision=precision, psnr=min(map(psnr, exact, fast, strict=True)), speed_up=exact_seconds / fast_seconds
        )

    def tune_precision(self, ws: ArrayLike) -> None:
        """Switches to reduced precision if it is faster, and within 45 dB of float32 on every one of these faces."""
        self.precision = "float32"
        if self.fast_precision != "float32" and self.compare_precisions(ws, self.fast_precision).is_worth_it:
            self.precision = self.fast_precision

    def _face(self, code: Tensor, size: int, precision: str) -> tuple[Tensor, Tensor]:
        """The pixels in the processor's memory, and whether they came from finite numbers."""
        if self.one_core_per_face:  # so several threads may draw at once
            with _one_thread(), torch.inference_mode():
                return self._compute(code, size, precision)
        if self.device.type == "cpu":
            with self._lock:
                return self._compute(code, size, precision)
        # Only the queueing is locked. While this thread sleeps on the event, another queues the card's next face.
        with self._lock, torch.cuda.device(self.device):
            face, is_finite = self._compute(code.pin_memory(), size, precision)
            face, is_finite = face.to("cpu", non_blocking=True), is_finite.to("cpu", non_blocking=True)
            copied = torch.cuda.Event(blocking=True)
            copied.record()
        copied.synchronize()
        return face, is_finite

    def _renderer(self, precision: str) -> Renderer:
        if precision not in self._renderers:
            in_strips = self.device.type == "cpu" and not self.one_core_per_face
            self._renderers[precision] = Renderer(self.network, PRECISIONS[precision], in_strips=in_strips)
        return self._renderers[precision]

    def _compute(self, code: Tensor, size: int, precision: str) -> tuple[Tensor, Tensor]:
        image = self._renderer(precision).draw(code)
        is_finite = image.sum().isfinite()
        levels = image.mul(127.5).add_(128).clamp_(0, 255).floor_()  # NVIDIA's rounding
        if size == self.resolution:
            return levels.permute(1, 2, 0).to(torch.uint8, memory_format=torch.contiguous_format), is_finite
        return _resizer(self.resolution, size, self.device)(levels), is_finite

    def _timed(self, ws: ArrayLike) -> tuple[list[NDArray[np.uint8]], float]:
        faces, fastest = [], math.inf
        for code in np.asarray(ws):
            start = time.perf_counter()
            faces.append(self.render(code[None]))
            fastest = min(fastest, time.perf_counter() - start)
        return faces, fastest


def load_generator(path: str | PathLike[str], device: str = "auto", precision: str = "float32") -> Generator:
    """Reads NVIDIA's or rosinality's checkpoints, or facelab's safetensors. Runs no code from the file."""
    is_demo = Path(path).resolve() == DEMO_GENERATOR.resolve()
    device = str(find_device(device, card_is_optional=is_demo))  # before the file, which takes seconds to read
    generator = Generator(read_network(Path(path)), device, "float32" if precision == "auto" else precision)
    if precision == "auto":
        w = generator.map(np.random.default_rng(0).standard_normal((3, generator.z_dim)))
        generator.tune_precision(np.repeat(w[:, None], generator.layers, axis=1))
    return generator


def psnr(a: NDArray[np.uint8], b: NDArray[np.uint8]) -> float:
    error = float(np.square(a.astype(np.float32) - b).mean())
    return 10 * math.log10(255**2 / error) if error else math.inf


_resizer = lru_cache(maxsize=8)(Resizer)


def _tensor(values: ArrayLike, name: str, *shape: int) -> Tensor:
    array = np.array(values, np.float32)
    if array.shape[1:] != shape:
        raise ValueError(f"{name} must have shape (n, {', '.join(map(str, shape))}), not {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} holds NaN or infinity")
    return torch.from_numpy(array)


@contextmanager
def _one_thread() -> Iterator[None]:
    """torch keeps the number for each calling thread."""
    previous = torch.get_num_threads()
    if previous == 1:
        yield
        return
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(previous)
