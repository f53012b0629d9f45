"""A loaded generator: arrays in, pixels out."""

import math
import threading
import time
from os import PathLike
from pathlib import Path

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from faceserver.stylegan.formats import read_network
from faceserver.stylegan.network import Network
from faceserver.stylegan.renderer import Renderer
from faceserver.stylegan.sources import CheckpointError

PRECISIONS = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}
MIN_PSNR = 45.0
MIN_SPEED_UP = 1.25


class Generator:
    """Safe to share between threads."""

    def __init__(self, network: Network, device: str = "auto", precision: str = "float32") -> None:
        self.device = _find_device(device)
        self.network = network.to(self.device)
        self.z_dim, self.w_dim = network.z_dim, network.w_dim
        self.layers, self.resolution = network.layers, network.resolution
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
        return self.network.map(self._tensor(z, "z", self.z_dim)).cpu().numpy()

    @torch.no_grad()
    def render(self, ws: ArrayLike) -> NDArray[np.uint8]:
        """(n, layers, w_dim) -> (n, H, W, 3)"""
        codes = self._tensor(ws, "ws", self.layers, self.w_dim)
        pixels = np.empty((len(codes), self.resolution, self.resolution, 3), np.uint8)
        for code, face in zip(codes, torch.from_numpy(pixels), strict=True):
            with self._lock:
                image = self._renderer(self.precision).draw(code)
                if not image.sum().isfinite():  # half precision overflowed on this face
                    image = self._renderer("float32").draw(code)
                face.copy_(image.mul_(127.5).add_(128).clamp_(0, 255).to(torch.uint8))
        return pixels

    def tune_precision(self, ws: ArrayLike) -> None:
        """Switches to reduced precision if it is faster, and within 45 dB of float32 on every one of these faces."""
        self.precision = "float32"
        if self.fast_precision != "float32":
            exact, exact_seconds = self._timed(ws)
            self.precision = self.fast_precision
            fast, fast_seconds = self._timed(ws)
            if min(map(psnr, exact, fast)) < MIN_PSNR or exact_seconds < MIN_SPEED_UP * fast_seconds:
                self.precision = "float32"

    def _renderer(self, precision: str) -> Renderer:
        if precision not in self._renderers:
            self._renderers[precision] = Renderer(self.network, PRECISIONS[precision])
        return self._renderers[precision]

    def _timed(self, ws: ArrayLike) -> tuple[list[NDArray[np.uint8]], float]:
        faces, fastest = [], math.inf
        for code in np.asarray(ws):
            start = time.perf_counter()
            faces.append(self.render(code[None]))
            fastest = min(fastest, time.perf_counter() - start)
        return faces, fastest

    def _tensor(self, values: ArrayLike, name: str, *shape: int) -> Tensor:
        array = np.array(values, np.float32)
        if array.shape[1:] != shape:
            raise ValueError(f"{name} must have shape (n, {', '.join(map(str, shape))}), not {array.shape}")
        if not np.isfinite(array).all():
            raise ValueError(f"{name} holds NaN or infinity")
        return torch.from_numpy(array).to(self.device)


def load_generator(path: str | PathLike[str], device: str = "auto", precision: str = "float32") -> Generator:
    """Reads NVIDIA's or rosinality's checkpoints, or facelab's safetensors. Runs no code from the file."""
    generator = Generator(read_network(Path(path)), device, "float32" if precision == "auto" else precision)
    if precision == "auto":
        w = generator.map(np.random.default_rng(0).standard_normal((3, generator.z_dim)))
        generator.tune_precision(np.repeat(w[:, None], generator.layers, axis=1))
    return generator


def psnr(a: NDArray[np.uint8], b: NDArray[np.uint8]) -> float:
    error = float(np.square(a.astype(np.float32) - b).mean())
    return 10 * math.log10(255**2 / error) if error else math.inf


def _find_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    kind, _, index = name.partition(":")
    if kind not in ("cpu", "cuda") or not (index or "0").isdecimal():
        raise CheckpointError(f"Unknown device {name!r}: use auto, cpu, cuda or cuda:N.")
    if kind == "cuda" and int(index or 0) >= torch.cuda.device_count():
        raise CheckpointError(
            f"Device {name} is not available. Check the driver with nvidia-smi, and that torch is a CUDA build; "
            "to do without the GPU, pass --device cpu."
        )
    return torch.device(name)
