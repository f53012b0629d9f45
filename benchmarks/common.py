"""What the benchmarks share."""

import os
import platform
import statistics
import sys
import time
from pathlib import Path

import psutil


def machine():
    info = Path("/proc/cpuinfo")
    names = (
        [line.split(":")[1].strip() for line in info.read_text().splitlines() if "model name" in line]
        if info.exists()
        else []
    )
    return (
        f"{names[0] if names else platform.processor()}, {psutil.cpu_count()} cores, Python {platform.python_version()}"
    )


def median_seconds(run, repeats=5):
    """After one untimed run."""
    run()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def table(header, rows):
    print("\n| " + " | ".join(header) + " |\n|" + "---|" * len(header))
    for row in rows:
        print(
            "| " + " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row) + " |",
            flush=True,
        )


def ffhq_sized_checkpoint(path):
    """The 1024 px FFHQ architecture with random weights, in facelab's own format."""
    import torch
    from safetensors.torch import save_file

    torch.manual_seed(0)
    tensors = {"const": torch.randn(512, 4, 4), "clamp": torch.tensor(256.0)}

    def add(name, inputs, outputs, kernel, gain=1.0):
        tensors[f"{name}.style_weight"] = torch.randn(inputs, 512) / 512**0.5
        tensors[f"{name}.style_bias"] = torch.ones(inputs)
        tensors[f"{name}.weight"] = gain * torch.randn(outputs, inputs, kernel, kernel) / (inputs * kernel**2) ** 0.5
        tensors[f"{name}.bias"] = torch.zeros(outputs)

    for index in range(8):
        tensors |= {
            f"mapping.{index}.weight": torch.randn(512, 512) / 512**0.5,
            f"mapping.{index}.bias": torch.zeros(512),
        }
    channels = 512
    for index in range(17):
        size = 4 << ((index + 1) // 2)
        add(f"conv.{index}", channels, channels := min(32768 // size, 512), 3)
        tensors |= {f"conv.{index}.noise": torch.randn(size, size), f"conv.{index}.noise_strength": torch.tensor(0.05)}
        if index % 2 == 0:
            add(f"rgb.{index // 2}", channels, 3, 1, gain=0.1)  # keeps pixels within range, as trained weights do
    save_file(tensors, path)
    return path


def nvidia_generator(checkout, network):
    """NVIDIA's own generator class, from a checkout of stylegan2-ada-pytorch, holding the weights of `network`."""
    import warnings

    warnings.filterwarnings("ignore")
    sys.path.insert(0, os.fspath(checkout))
    from training.networks import Generator

    peer = Generator(
        network.z_dim,
        0,
        network.w_dim,
        network.resolution,
        3,
        mapping_kwargs={"num_layers": len(network.mapping)},
        synthesis_kwargs={
            "conv_clamp": network.clamp,
            "num_fp16_res": 4 if network.const.is_cuda else 0,
            "channel_max": 1,
        },
    )

    def put(module, **tensors):
        for name, tensor in tensors.items():
            getattr(module, name).data = tensor.clone().cpu()

    def fill(module, layer):
        put(module, weight=layer.weight, bias=layer.bias)
        put(module.affine, weight=layer.style_weight, bias=layer.style_bias)
        module.weight_gain = module.affine.weight_gain = 1

    for index, (weight, bias) in enumerate(network.mapping):
        dense = getattr(peer.mapping, f"fc{index}")
        put(dense, weight=weight, bias=bias)
        dense.weight_gain = dense.bias_gain = 1
    put(peer.synthesis.b4, const=network.const)
    for index, conv in enumerate(network.convs):
        block = getattr(peer.synthesis, f"b{len(conv.noise)}")
        module = block.conv0 if index % 2 else block.conv1
        fill(module, conv)
        put(module, noise_const=conv.noise, noise_strength=conv.noise_strength)
        if index % 2 == 0:
            fill(block.torgb, network.rgbs[index // 2])
        else:
            block.in_channels = conv.weight.shape[1]
    return peer.eval().requires_grad_(False).to(network.const.device)


def nvidia_pixels(peer, ws):
    """As NVIDIA's generate.py does it."""
    import torch

    image = peer.synthesis(torch.as_tensor(ws, device=peer.mapping.w_avg.device), noise_mode="const")
    return (image.permute(0, 2, 3, 1) * 127.5 + 128).clamp(0, 255).to(torch.uint8).cpu().numpy()
