"""Turns each checkpoint format into the tensors that `Network` names, reading the architecture off the shapes."""

import itertools
import math
import pickle
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from faceserver.stylegan.network import FILTER_TAPS, Network
from faceserver.stylegan.sources import CheckpointError
from faceserver.stylegan.unpickling import Record, read_pickle, read_torch_file

Tensors = dict[str, Tensor]
_CONDITIONAL = "it is a conditional generator (it needs class labels), and only unconditional ones are supported"
_MAPPING_RATE = 0.01
_LEGACY_TORCH_MAGIC = b"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46"


def read_network(path: Path) -> Network:
    try:
        network = Network({name: tensor.float().contiguous() for name, tensor in _read(path).items()})
        _check(network)
    except CheckpointError as error:
        raise CheckpointError(f"Cannot use {path}: {error}.") from None
    except (KeyError, IndexError, TypeError, AttributeError, RuntimeError) as error:
        raise CheckpointError(f"Cannot use {path}: it is not a whole StyleGAN2 generator ({error!r}).") from None
    return network


def _read(path: Path) -> Tensors:
    if not path.is_file():
        raise CheckpointError("there is no such file")
    with path.open("rb") as file:
        head = file.read(64)
    if head.startswith(b"version https://git-lfs"):
        raise CheckpointError("it is a Git LFS pointer, not the weights. Run `git lfs pull`, or download the file")
    if head.lstrip().startswith(b"<") and head[8:9] != b"{":
        raise CheckpointError("it is a web page, not the weights. Download the file again")
    try:
        if head[8:9] == b"{":
            return load_file(path)
        content = read_torch_file(path) if head.startswith((b"PK", _LEGACY_TORCH_MAGIC)) else read_pickle(path)
    except CheckpointError:
        raise
    except (EOFError, OSError, RuntimeError, SafetensorError, ValueError, pickle.UnpicklingError) as error:
        if "Unsupported global" in str(error):
            raise CheckpointError("it asks to run code, and a checkpoint may hold only data") from None
        raise CheckpointError("it is truncated, damaged or not a checkpoint. Copy or download it again") from None
    if isinstance(content, tuple | list):
        return _from_tensorflow(content[-1])
    if isinstance(content, dict) and "G_ema" in content:
        return _from_nvidia(content["G_ema"])
    return _from_rosinality(content.get("g_ema", content))


def _check(network: Network) -> None:
    if network.rgbs[0].weight.shape[0] != 3:
        raise CheckpointError("it does not draw RGB images")
    if not all(tensor.sum().isfinite() for tensor in network.tensors.values()):
        raise CheckpointError("its weights hold NaN or infinity")
    if len(network.convs) != 2 * len(network.rgbs) - 1:
        raise CheckpointError("it does not have StyleGAN2's skip architecture")
    channels = network.const.shape[0]
    for index, conv in enumerate(network.convs):
        size = 4 << ((index + 1) // 2)
        shapes = (conv.weight.shape[1:], conv.style_weight.shape, conv.noise.shape)
        if shapes != ((channels, 3, 3), (channels, network.w_dim), (size, size)):
            raise CheckpointError(f"layer {index} does not have StyleGAN2's shape")
        channels = conv.weight.shape[0]


def _require(settings: dict[str, Any], **expected: Any) -> None:
    """Refuses a variant that would load but draw something else."""
    for name, value in expected.items():
        if not np.array_equal(settings.get(name, value), value):
            raise CheckpointError(f"it was built with {name}={settings[name]!r}, and only {value!r} is supported")


def _require_standard_filter(tensors: Tensors, suffix: str) -> None:
    taps = torch.tensor(FILTER_TAPS)
    for name, kernel in tensors.items():
        if name.endswith(suffix) and not (
            kernel.shape == (4, 4) and torch.allclose(4 * kernel.float() / kernel.sum(), torch.outer(taps, taps))
        ):
            raise CheckpointError("it resamples with a filter other than [1, 3, 3, 1]")


def _numbered(present: Callable[[int], bool]) -> Iterator[int]:
    return itertools.takewhile(present, itertools.count())


def _scaled(weight: Tensor, rate: float = 1.0) -> Tensor:
    """Applies the equalised-learning-rate gain to an (out, in, ...) weight."""
    return weight.float() * (rate / math.sqrt(weight[0].numel()))


def _dense(index: int, weight: Tensor, bias: Tensor, rate: float) -> Tensors:
    return {f"mapping.{index}.weight": _scaled(weight, rate), f"mapping.{index}.bias": bias.float() * rate}


def _layer(name: str, style_weight: Tensor, style_bias: Tensor, weight: Tensor, bias: Tensor) -> Tensors:
    return {
        f"{name}.style_weight": _scaled(style_weight),
        f"{name}.style_bias": style_bias,
        f"{name}.weight": _scaled(weight),
        f"{name}.bias": bias.flatten(),
    }


def _noise(index: int, noise: Tensor | None, strength: Tensor) -> Tensors:
    if noise is None:  # the same in every run, so that a point is always the same picture
        size = 4 << ((index + 1) // 2)
        noise = torch.from_numpy(np.random.RandomState(index).standard_normal((size, size)))
    return {f"conv.{index}.noise": noise.squeeze(), f"conv.{index}.noise_strength": strength.squeeze()}


def _from_tensorflow(generator: Record) -> Tensors:
    parts = [*(part.state for part in generator.state["components"].values()), generator.state]
    settings = {name: value for part in parts for name, value in part["static_kwargs"].items()}
    t = {name: torch.tensor(np.array(value)) for part in parts for name, value in part["variables"]}
    if settings.get("label_size") or any(name.startswith(("LabelConcat", "LabelEmbed")) for name in t):
        raise CheckpointError(_CONDITIONAL)
    if "4x4/Conv/mod_weight" not in t:
        raise CheckpointError("it is a StyleGAN (version 1) or other generator, not StyleGAN2")
    _require(settings, architecture="skip", nonlinearity="lrelu", mapping_nonlinearity="lrelu")
    _require(settings, resample_kernel=[1, 3, 3, 1], normalize_latents=True, use_noise=True)

    def layer(name: str, source: str, flip: bool = False) -> Tensors:
        weight = t[f"{source}/weight"].permute(3, 2, 0, 1)
        style = t[f"{source}/mod_weight"].T, t[f"{source}/mod_bias"] + 1
        return _layer(name, *style, weight.flip(2, 3) if flip else weight, t[f"{source}/bias"])

    out = {"const": t["4x4/Const/const"][0]}
    if settings.get("conv_clamp") is not None:
        out["clamp"] = torch.tensor(settings["conv_clamp"])
    for i in _numbered(lambda i: f"Dense{i}/weight" in t):
        out |= _dense(i, t[f"Dense{i}/weight"].T, t[f"Dense{i}/bias"], settings.get("mapping_lrmul", _MAPPING_RATE))
    for i in _numbered(lambda i: f"noise{i}" in t):
        size = 4 << ((i + 1) // 2)
        source = f"{size}x{size}/" + ("Conv" if i == 0 else "Conv0_up" if i % 2 else "Conv1")
        out |= layer(f"conv.{i}", source, flip=i % 2 == 1) | _noise(i, t[f"noise{i}"], t[f"{source}/noise_strength"])
        if i % 2 == 0:
            out |= layer(f"rgb.{i // 2}", f"{size}x{size}/ToRGB")
    return out


def _modules(module: Record, prefix: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    yield prefix, module.state
    for name, child in module.state["_modules"].items():
        if child is not None:
            yield from _modules(child, f"{prefix}{name}.")


def _from_nvidia(generator: Record) -> Tensors:
    modules = dict(_modules(generator))
    if "synthesis.input." in modules:
        raise CheckpointError("it is a StyleGAN3 generator, and only StyleGAN2 is supported")
    if modules[""].get("c_dim"):
        raise CheckpointError(_CONDITIONAL)
    t = {
        prefix + name: tensor
        for prefix, state in modules.items()
        for name, tensor in (state["_parameters"] | state["_buffers"]).items()
    }
    _require_standard_filter(t, "resample_filter")

    def layer(name: str, source: str) -> Tensors:
        return _layer(name, *(t[source + field] for field in ("affine.weight", "affine.bias", "weight", "bias")))

    out = {"const": t["synthesis.b4.const"]}
    if (clamp := modules["synthesis.b4.conv1."].get("conv_clamp")) is not None:
        out["clamp"] = torch.tensor(clamp)
    for i in _numbered(lambda i: f"mapping.fc{i}." in modules):
        _require(modules[f"mapping.fc{i}."], activation="lrelu")
        out |= _dense(i, t[f"mapping.fc{i}.weight"], t[f"mapping.fc{i}.bias"], modules[f"mapping.fc{i}."]["bias_gain"])
    for i in _numbered(lambda i: f"synthesis.b{4 << ((i + 1) // 2)}." in modules):
        block = f"synthesis.b{4 << ((i + 1) // 2)}."
        source = block + ("conv0." if i % 2 else "conv1.")
        _require(modules[block] | modules[source], architecture="skip", activation="lrelu", use_noise=True)
        out |= layer(f"conv.{i}", source) | _noise(i, t[source + "noise_const"], t[source + "noise_strength"])
        if i % 2 == 0:
            out |= layer(f"rgb.{i // 2}", block + "torgb.")
    return out


def _from_rosinality(t: Tensors) -> Tensors:
    if "input.input" not in t:
        raise CheckpointError("it holds no StyleGAN2 generator in a format that facelab reads")
    _require_standard_filter(t, ".kernel")

    def layer(name: str, source: str, bias: str) -> Tensors:
        style = t[f"{source}.conv.modulation.weight"], t[f"{source}.conv.modulation.bias"]
        return _layer(name, *style, t[f"{source}.conv.weight"][0], t[f"{source}.{bias}"])

    out = {"const": t["input.input"][0]}
    for i in _numbered(lambda i: f"style.{i + 1}.weight" in t):
        out |= _dense(i, t[f"style.{i + 1}.weight"], t[f"style.{i + 1}.bias"], _MAPPING_RATE)
    for i in _numbered(lambda i: i == 0 or f"convs.{i - 1}.conv.weight" in t):
        source = f"convs.{i - 1}" if i else "conv1"
        out |= layer(f"conv.{i}", source, "activate.bias")
        out |= _noise(i, t.get(f"noises.noise_{i}"), t[f"{source}.noise.weight"])
        if i % 2 == 0:
            out |= layer(f"rgb.{i // 2}", f"to_rgbs.{i // 2 - 1}" if i else "to_rgb1", "bias")
    return out
